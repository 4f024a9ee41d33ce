import { appendPluginRecord } from '@deepseek-ai/dsh-session'
import { z } from 'zod'

export const name = 'bookmarks'
export const inject = ['commands', 'sessionProjections']

const ADDED = 'plugin:bookmarks/added'

/**
 * Adds `/bookmark LABEL`, and keeps each session's labels in order.
 * @param {any} ctx
 */
export function apply(ctx) {
  ctx.commands.register({
    name: 'bookmark',
    description: 'Mark this point of the session.',
    handler({ agent, rawInput }) {
      const label = rawInput.trim()
      appendPluginRecord(agent.session, ADDED, { label })
      return { kind: 'success', text: `Bookmarked ${label}` }
    },
  })

  ctx.sessionProjections.register({
    key: 'bookmarks',
    stateVersion: 1,
    stateSchema: z.array(z.string()),
    init: () => [],
    apply: (labels, event) => (event.type === ADDED ? [...labels, event.data.label] : labels),
  })
}
