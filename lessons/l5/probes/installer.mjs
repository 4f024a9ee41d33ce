import { rename } from 'node:fs/promises'
import { createAgent, probe, takeTurn } from '../keyless.mjs'

export const inject = ['agents', 'skills']

/**
 * Takes a turn, moves a skill into the watched directory, and takes another once the harness has seen it.
 * @param {any} ctx
 */
export function apply(ctx) {
  probe(ctx, async () => {
    const agent = await createAgent(ctx)
    await takeTurn(ctx, agent, 'First turn.')
    const noticed = new Promise((resolve) => {
      ctx.on('skills/change', async () => {
        if ((await ctx.skills.list({})).some((skill) => skill.name === 'triage')) resolve(undefined)
      })
    })
    await rename('drafts/triage', 'skills/triage')
    await noticed
    await takeTurn(ctx, agent, 'Second turn.')
  })
}
