// Reports lesson 6's projection for each session, as it stands when a turn ends.
import { report } from '../keyless.mjs'

export const inject = ['sessionProjections']

/** @param {any} ctx */
export function apply(ctx) {
  const modes = {}
  ctx.on('session/event', (session, event) => {
    if (event.type !== 'turn/end') return
    modes[session.id] = ctx.sessionProjections.stateOf(session, 'modeHistory')
    report({ modes })
  })
}
