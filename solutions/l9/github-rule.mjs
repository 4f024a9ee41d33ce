// For dsh 0.1.5-rc.1, behind the makers' GitHub adapter.
export const name = 'github-rule'
export const inject = ['webhookRuntime']

/**
 * Turns each verified delivery into a request for a session.
 * @param {any} ctx
 */
export function apply(ctx) {
  ctx.webhookRuntime.register({
    id: 'triage',
    kind: 'github',
    run(delivery) {
      const { title } = delivery.event.payload.issue
      return {
        workspacePath: process.cwd(),
        title: 'Triage',
        prompt: `Triage this issue: ${title}`,
        agentPreset: 'standard',
        permissionPreset: 'read-only',
      }
    },
  })
}
