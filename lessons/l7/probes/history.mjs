// Gives the home a past: three sessions to search and read, and a fourth that is compacted.
import { mkdirSync } from 'node:fs'
import { createAgent, probe, takeTurn } from '../keyless.mjs'

export const inject = ['agents', 'commands', 'sessionQuery']

async function converse(ctx, sessionId, cwd, prompts) {
  mkdirSync(cwd, { recursive: true })
  const agent = await createAgent(ctx, { sessionId, meta: { cwd } })
  for (const prompt of prompts) await takeTurn(ctx, agent, prompt)
  return agent
}

/**
 * @param {any} ctx
 * @param {{
 *   sessions: Record<string, { cwd: string, prompt: string }>,
 *   filter: { session: string, structural: string, message: string },
 *   story: string,
 * }} config
 */
export function apply(ctx, { sessions, filter, story }) {
  probe(ctx, async () => {
    for (const [id, { cwd, prompt }] of Object.entries(sessions)) await converse(ctx, id, cwd, [prompt])

    const find = (filters) => ctx.sessionQuery.filterEvents(filter.session, filters)
    const found = {
      unfiltered: await find([]),
      structural: await find([{ kind: 'type', values: [filter.structural] }]),
      message: await find([{ kind: 'type', values: [filter.message] }]),
    }

    const long = await converse(ctx, 'long', process.cwd(), [story, 'Before the command.'])
    const { result } = await ctx.commands.execute(long, '/compact', [], new AbortController().signal)
    await takeTurn(ctx, long, 'After the command.')

    return { found, compact: result }
  })
}
