// Changes a session's permissions, then adds unrelated events, and reports the folded state on the way.
import { createAgent, probe, takeTurn } from '../keyless.mjs'

export const inject = ['agents', 'commands', 'permissionPresets', 'sessionProjections', 'sessions']

/**
 * @param {any} ctx
 * @param {{ session: string, presets: string[], commands: string[] }} config
 */
export function apply(ctx, { session, presets, commands }) {
  probe(ctx, async () => {
    const agent = await createAgent(ctx, { sessionId: session })
    const state = () => ctx.sessionProjections.stateOf(agent.session, 'modeHistory') ?? null

    const states = [state()]
    for (const preset of presets) {
      ctx.permissionPresets.set(agent.session, preset)
      states.push(state())
    }

    await takeTurn(ctx, agent, 'Say hello.')
    for (const line of commands) await ctx.commands.execute(agent, line, [], new AbortController().signal)
    await ctx.sessions.flush(agent.session)
    return { states, after_other_events: state(), same_object: state() === states.at(-1) }
  })
}
