// Creates a session with one task that is not due for a day.
import { probe } from '../keyless.mjs'

export const inject = ['loader', 'schedule', 'sessionController', 'sessions']

/**
 * @param {any} ctx
 * @param {{ session: string }} config
 */
export function apply(ctx, { session: sessionId }) {
  probe(ctx, async () => {
    await ctx.sessionController.create({ sessionId, cwd: process.cwd() })
    const task = await ctx.schedule.create(sessionId, { title: 'Tomorrow', prompt: 'Check the build.', after_seconds: 86_400 })
    await ctx.sessions.flush(ctx.sessions.get(sessionId))
    const rows = [...ctx.loader.entries()].filter((entry) => entry.options.name === '@deepseek-ai/dsh-schedule')
    return { task, row_states: rows.map((entry) => entry.fiber?.state ?? null) }
  })
}
