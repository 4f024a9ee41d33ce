/**
 * Says which row mounted it.
 * @param {any} ctx
 * @param {{ row: string }} config
 */
export function apply(ctx, config) {
  console.error(`mounted: ${config.row}`)
}
