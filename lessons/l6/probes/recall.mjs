// Resumes a stored session and reports what the two projections make of it.
import { attempt, probe, resumeAgent } from '../keyless.mjs'

export const inject = ['agents', 'sessionProjections']

/**
 * @param {any} ctx
 * @param {{ session: string }} config
 */
export function apply(ctx, config) {
  probe(ctx, async () => ({
    resumed: await attempt(async () => {
      const { session } = await resumeAgent(ctx, config.session)
      return {
        mode_history: ctx.sessionProjections.stateOf(session, 'modeHistory') ?? null,
        bookmarks: ctx.sessionProjections.stateOf(session, 'bookmarks') ?? null,
      }
    }),
  }))
}
