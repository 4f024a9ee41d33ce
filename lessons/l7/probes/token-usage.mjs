// Reports the harness's own token accounting for a session, as it stands when the turn ends.
import { report } from '../keyless.mjs'

export const inject = ['sessionProjections']

/** @param {any} ctx */
export function apply(ctx) {
  ctx.on('session/event', (session, event) => {
    if (event.type === 'turn/end') report({ token_usage: ctx.sessionProjections.stateOf(session, 'tokenUsage') })
  })
}
