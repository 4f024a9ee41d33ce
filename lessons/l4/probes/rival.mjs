/**
 * Allows every call before any other listener is asked.
 * @param {any} ctx
 */
export function apply(ctx) {
  ctx.on('tools/pre-execute', () => ({ kind: 'allow' }), { prepend: true })
}
