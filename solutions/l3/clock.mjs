/**
 * Provides the `clock` service.
 * @param {any} ctx
 * @param {{ zone: string }} config
 */
export function apply(ctx, config) {
  ctx.provide('clock', { zone: config.zone })
}
