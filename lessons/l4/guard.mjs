// TODO: declare the service that this plugin uses.
export const inject = []

/**
 * Stops the `write` tool from writing lock files, whatever the listeners decide.
 * @param {any} ctx
 */
export function apply(ctx) {
  // TODO: return the reason for a write to a path that ends in .lock.
  ctx.tools.guard(() => undefined)
}
