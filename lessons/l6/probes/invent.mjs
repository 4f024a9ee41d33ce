// Makes the mistake on purpose: one sound session, and one in another workspace with an invented event.
import { mkdirSync } from 'node:fs'
import { attempt, createAgent, probe, takeTurn } from '../keyless.mjs'

export const inject = ['agents', 'sessionQuery', 'sessions']

/**
 * @param {any} ctx
 * @param {{ marker: string, elsewhere: string }} config
 */
export function apply(ctx, { marker, elsewhere }) {
  probe(ctx, async () => {
    await takeTurn(ctx, await createAgent(ctx, { sessionId: 'sound' }), marker)

    mkdirSync(elsewhere, { recursive: true })
    const agent = await createAgent(ctx, { sessionId: 'invented', meta: { cwd: elsewhere } })
    await takeTurn(ctx, agent, 'Say hello.')
    const { session } = agent
    session.append('bookmarks/added', { label: 'first' })
    await ctx.sessions.flush(session)

    return { search: await attempt(() => ctx.sessionQuery.searchSessions({ query: marker })) }
  })
}
