import { probe } from '../keyless.mjs'

/**
 * Reports each mounted row's fiber state, and the clock that the root can see.
 * @param {any} ctx
 */
export function apply(ctx) {
  probe(ctx, async () => {
    const mounted = [...ctx.get('loader').entries()].filter((entry) => entry.fiber)
    const states = Object.fromEntries(mounted.map((entry) => [entry.options.id, entry.fiber.state]))
    return { states, root_clock: ctx.get('clock') ?? null }
  })
}
