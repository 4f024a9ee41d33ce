// Tries to list, search, read and resume the sessions that invent.mjs left behind.
import { attempt, probe, resumeAgent } from '../keyless.mjs'

export const inject = ['agents', 'sessionQuery']

/**
 * @param {any} ctx
 * @param {{ marker: string }} config
 */
export function apply(ctx, { marker }) {
  const open = async (id) => ({
    read: await attempt(async () => (await ctx.sessionQuery.readSession(id)).session.id),
    resume: await attempt(async () => (await resumeAgent(ctx, id)).session.id),
  })
  probe(ctx, async () => ({
    listed: (await ctx.sessionQuery.listSessions()).map((record) => record.header.id),
    search: await attempt(() => ctx.sessionQuery.searchSessions({ query: marker })),
    sound: await open('sound'),
    invented: await open('invented'),
  }))
}
