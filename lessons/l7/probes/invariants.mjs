// Takes a turn, then breaks a session rule on purpose: silence means something only if the checks are live.
import { attempt, createAgent, probe, takeTurn } from '../keyless.mjs'

export const inject = ['agents', 'loader', 'sessions']

/** @param {any} ctx */
export function apply(ctx) {
  probe(ctx, async () => {
    await takeTurn(ctx, await createAgent(ctx, { sessionId: 'sound' }), 'Say hello.')
    const { session } = await createAgent(ctx, { sessionId: 'unsound' })
    return {
      rows: [...ctx.loader.entries()].map((entry) => ({ name: entry.options.name, state: entry.fiber?.state ?? null })),
      step_outside_turn: await attempt(() => session.append('step/start', { turn: 1, step: 1 })),
    }
  })
}
