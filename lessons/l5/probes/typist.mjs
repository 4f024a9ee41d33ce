import { createAgent, probe, takeTurn } from '../keyless.mjs'

export const inject = ['agents', 'commands']

/**
 * Enters lines as a chat window would: a known command is executed, and the rest go to the model.
 * @param {any} ctx
 * @param {{ lines: string[] }} config
 */
export function apply(ctx, config) {
  probe(ctx, async () => {
    const agent = await createAgent(ctx)
    const answers = []
    for (const line of config.lines) {
      const command = await ctx.commands.execute(agent, line, [], new AbortController().signal)
      if (command) answers.push(command.result)
      else await takeTurn(ctx, agent, line)
      await agent.whenIdle()
    }
    // Shutdown is cut off after five seconds, so the log must not be left for it to write.
    await ctx.get('sessions').flush(agent.session)
    return { answers, session: agent.session.header.id }
  })
}
