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
    apply(state, event) {
      if (event.type !== 'sandbox/mode') return state
      return { mode: event.data.mode, changes: state.changes + 1 }
    },
  })
}
