/**
 * Answers approval requests from a list, in order.
 * @param {any} ctx
 * @param {{ answers: Array<'allowed-once' | 'rejected'> }} config
 */
export function apply(ctx, config) {
  const answers = [...config.answers]
  ctx.on('approval/request', (request, next) => answers.shift() ?? next())
}
