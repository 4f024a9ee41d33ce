/**
 * Provides the `clock` service.
 * @param {any} ctx
 * @param {{ zone: string }} config
 */
export function apply(ctx, config) {
  // TODO: provide an object under the name `clock`, whose `zone` is the configured one.
  void [ctx, config]
}
