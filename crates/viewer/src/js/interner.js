// Reads values from a report's interned JSON nodes. `interner.rs` documents the format.
/** @import { ValueResolver } from './types' */

/**
 * Returns a function that reconstructs the value at an index of `nodes`.
 * @param {unknown[]} nodes
 * @returns {ValueResolver}
 */
export function createValueResolver(nodes) {
  /** @type {ValueResolver} */
  function resolveValue(index) {
    let node = nodes[index]
    if (typeof node !== 'object' || node === null) return node
    if (!Array.isArray(node))
      return Object.fromEntries(Object.entries(node).map(([name, valueIndex]) => [name, resolveValue(valueIndex)]))
    const items = []
    for (; Array.isArray(node) && node.length > 0; node = nodes[node[0]]) items.push(resolveValue(node[1]))
    return items.reverse()
  }
  return resolveValue
}
