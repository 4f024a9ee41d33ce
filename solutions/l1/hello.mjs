/**
 * Announces its own activation and disposal.
 * @param {any} ctx
 */
export function apply(ctx) {
  ctx.effect(() => {
    console.error('hello: active')
    return () => console.error('hello: disposed')
  })
}
