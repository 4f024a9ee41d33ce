import { report } from '../keyless.mjs'

/**
 * Reports each tool result as plugins see it, and the config of the row `word-count`.
 * @param {any} ctx
 */
export function apply(ctx) {
  const results = []
  ctx.on('tools/result', (exec, { value, content, error }) => {
    results.push({ value: value ?? null, content, code: error?.info?.code ?? null })
    const row = [...ctx.get('loader').entries()].find((entry) => entry.options.id === 'word-count')
    report({ results, config: row?.options.config ?? null })
  })
}
