/**
 * Provides a service, so that others can tell whether this plugin is running.
 * @param {any} ctx
 */
export function apply(ctx) {
  ctx.provide('lamp', 'lit')
}
