import { z } from 'zod'

export const name = 'mode-history'
export const inject = ['sessionProjections']

/**
 * Keeps each session's current sandbox mode, and how many times one was set.
 * @param {any} ctx
 */
export function apply(ctx) {
  ctx.sessionProjections.register({
    key: 'modeHistory',
    stateVersion: 1,
    stateSchema: z.object({ mode: z.string().nullable(), changes: z.number() }),
    init: () => ({ mode: null, changes: 0 }),
    // TODO: take `event` as a second parameter, and return a new state for each `sandbox/mode` event.
    apply(state) {
      return state
    },
  })
}
