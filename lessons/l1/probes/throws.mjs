/** Fails to activate. */
export function apply() {
  throw new Error('boom')
}
