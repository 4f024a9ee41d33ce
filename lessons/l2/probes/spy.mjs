import * as wordCount from '../word-count.mjs'

export const Config = wordCount.Config

/**
 * Stands behind the tool's own schema, and says which config got as far as `apply`.
 * @param {any} ctx
 * @param {{ defaultUnit: string }} config
 */
export function apply(ctx, config) {
  console.error(`applied: ${config.defaultUnit}`)
}
