// Lists and deletes the stored tasks, then lets a new one fall due in a session that is not loaded.
import { probe } from '../keyless.mjs'

export const inject = ['schedule', 'sessions']

/**
 * @param {any} ctx
 * @param {{ session: string, remove: string, prompt: string }} config
 */
export function apply(ctx, { session: sessionId, remove, prompt }) {
  probe(ctx, async () => {
    const stored = await ctx.schedule.list({ sessionId })
    await ctx.schedule.delete({ sessionId, id: remove })
    const after_delete = await ctx.schedule.list({ sessionId })

    const turnEnded = new Promise((resolve) => {
      ctx.on('session/event', (session, event) => event.type === 'turn/end' && resolve(session))
    })
    const loaded = ctx.sessions.list().map((session) => session.id)
    const { id } = await ctx.schedule.create(sessionId, { title: 'Now', prompt, after_seconds: 1 })
    // The receipt is stored while the turn runs, so neither of the two implies the other.
    const receiptStored = new Promise((resolve) => ctx.on('schedule/changed', resolve))
    const [session] = await Promise.all([turnEnded, receiptStored])
    await ctx.sessions.flush(session)
    return { stored, after_delete, loaded, history: await ctx.schedule.history({ sessionId, id, limit: 10 }) }
  })
}
