// An opencode plugin that reports the plugins that opencode could not import. opencode neither prints nor logs them.
import { appendFileSync, globSync } from 'node:fs'

/** @param {Record<string, unknown>} diagnostic */
const reportDiagnostic = (diagnostic) => appendFileSync(`${process.env.KEYLESS_FACTS}.diagnostics`, `${JSON.stringify(diagnostic)}\n`)

/**
 * Throws if opencode could not load `specifier`. A module that did load is cached, so it does not run again.
 * @param {string} specifier
 */
async function checkPlugin(specifier) {
  if (specifier.startsWith('file:')) {
    await import(specifier)
    return
  }
  const name = specifier.replace(/(?<!^)@.*/, '')
  const [directory] = globSync(`${process.env.HOME}/.cache/opencode/packages/${name}*/node_modules/${name}`)
  if (!directory) throw new Error('the package is not installed, and npm is offline')
  await import(directory)
}

export const KeylessObserver = async () => ({
  /** @param {{ plugin?: (string | [string, unknown])[] }} config */
  async config({ plugin = [] }) {
    for (const specifier of plugin.map((item) => (Array.isArray(item) ? item[0] : item))) {
      await checkPlugin(specifier).catch((error) => reportDiagnostic({ unloaded: specifier, reason: String(error) }))
    }
  },
})
