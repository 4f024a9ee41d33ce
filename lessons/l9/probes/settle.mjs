// Serves /settle, which answers with the ids of all live sessions once nothing is left to do.
// A 202 comes before the work, so only this makes "no session" a fact and not a race.
export const inject = ['agents', 'sessions', 'webServer']

async function settle(ctx) {
  // The makers' runtime has no public way to wait for its rules.
  const rules = [...(ctx.get('webhookRuntime')?.rules.values() ?? [])]
  await Promise.all(rules.flatMap((rule) => [...rule.active]))
  for (const agent of ctx.agents.list()) {
    await agent.whenIdle()
    await ctx.sessions.flush(agent.session)
  }
  return ctx.sessions.list().map((session) => session.id)
}

/** @param {any} ctx */
export function apply(ctx) {
  const handler = async (request, response) => response.end(JSON.stringify(await settle(ctx)))
  ctx.effect(() => ctx.webServer.register({ kind: 'exact', path: '/settle', handler }))
}
