// The guard's own code, without its `inject`.
export { apply } from '../guard.mjs'
