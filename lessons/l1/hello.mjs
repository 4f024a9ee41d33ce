/**
 * Announces its own activation and disposal.
 * @param {any} ctx
 */
export function apply(ctx) {
  ctx.effect(() => {
    // TODO: print `hello: active` on stderr.
    return () => {
      // TODO: print `hello: disposed` on stderr.
    }
  })
}
