import css from '@eslint/css'
import js from '@eslint/js'
import globals from 'globals'

const scripts = ['**/*.js', '**/*.mjs']

export default [
  { ignores: ['target', '**/node_modules', 'verify/kit'] },
  { files: scripts, ...js.configs.recommended },
  { files: scripts, ignores: ['crates/viewer/src/**'], languageOptions: { globals: globals.node } },
  { files: ['crates/viewer/src/**/*.js', 'verify/tests/page/**/*.mjs'], languageOptions: { globals: globals.browser } },
  { files: ['**/*.css'], language: 'css/css', ...css.configs.recommended },
]
