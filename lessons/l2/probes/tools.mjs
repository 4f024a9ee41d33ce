import { probe } from '../keyless.mjs'

export const inject = ['tools']

/**
 * Reports the names of the registered tools.
 * @param {any} ctx
 */
export function apply(ctx) {
  probe(ctx, async () => ({ tools: ctx.tools.schemas().map((tool) => tool.name) }))
}
