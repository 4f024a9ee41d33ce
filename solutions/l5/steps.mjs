/**
 * Prints a line before each step.
 * @param {any} ctx
 */
export function apply(ctx) {
  ctx.on('agent/pre-step', ({ turn, step }, next) => {
    console.error(`pre-step: turn ${turn} step ${step}`)
    return next()
  })
}
