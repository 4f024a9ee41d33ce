import { z } from 'zod'

export const name = 'bookmarks'
export const inject = ['commands', 'sessionProjections']

/**
 * Adds `/bookmark LABEL`, and keeps each session's labels in order.
 * @param {any} ctx
 */
export function apply(ctx) {
  ctx.commands.register({
    name: 'bookmark',
    description: 'Mark this point of the session.',
    handler({ rawInput }) {
      const label = rawInput.trim()
      // TODO: take `agent` too, and append a `plugin:bookmarks/added` record with `{ label }` to its session.
      return { kind: 'success', text: `Bookmarked ${label}` }
    },
  })

  ctx.sessionProjections.register({
    key: 'bookmarks',
    stateVersion: 1,
    stateSchema: z.array(z.string()),
    init: () => [],
    // TODO: fold those records into the list.
    apply: (labels) => labels,
  })
}
