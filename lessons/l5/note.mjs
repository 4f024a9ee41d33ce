export const inject = ['commands']

/**
 * Registers `/note TEXT`, which leaves a note for the model's next step.
 * @param {any} ctx
 */
export function apply(ctx) {
  ctx.commands.register({
    name: 'note',
    description: 'Leave a note for the next step.',
    handler() {
      // TODO: inject `Note: TEXT` into the agent, then succeed with the text `Noted.`
      return { kind: 'error', text: 'Nothing was noted.' }
    },
  })
}
