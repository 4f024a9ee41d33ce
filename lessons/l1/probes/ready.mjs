import { probe } from '../keyless.mjs'

/**
 * Marks on stderr the moment between boot and shutdown.
 * @param {any} ctx
 */
export function apply(ctx) {
  probe(ctx, async () => console.error('harness: ready'))
}
