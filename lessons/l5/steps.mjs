/**
 * Prints a line before each step.
 * @param {any} ctx
 */
export function apply(ctx) {
  ctx.on('agent/pre-step', (payload, next) => {
    // TODO: print a line such as `pre-step: turn 1 step 2` on stderr.
    return next()
  })
}
