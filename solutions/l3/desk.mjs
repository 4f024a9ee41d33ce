export const inject = ['clock']

/**
 * Says which clock this desk can see.
 * @param {any} ctx
 * @param {{ label: string }} config
 */
export function apply(ctx, config) {
  console.error(`desk ${config.label}: ${ctx.clock.zone}`)
}
