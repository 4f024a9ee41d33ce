// TODO: declare that this plugin needs the `clock` service.
export const inject = []

/**
 * Says which clock this desk can see.
 * @param {any} ctx
 * @param {{ label: string }} config
 */
export function apply(ctx, config) {
  // TODO: print the clock's zone in place of `no clock`.
  console.error(`desk ${config.label}: no clock`)
}
