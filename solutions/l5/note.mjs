import { createUserMessage } from '@deepseek-ai/dsh-llm'

export const inject = ['commands']

/**
 * Registers `/note TEXT`, which leaves a note for the model's next step.
 * @param {any} ctx
 */
export function apply(ctx) {
  ctx.commands.register({
    name: 'note',
    description: 'Leave a note for the next step.',
    handler({ agent, rawInput }) {
      const text = `Note: ${rawInput.trim()}`
      agent.inject(createUserMessage({ content: [{ type: 'text', text }], source: { kind: 'note' } }))
      return { kind: 'success', text: 'Noted.' }
    },
  })
}
