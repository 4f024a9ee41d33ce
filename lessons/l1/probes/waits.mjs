export const inject = ['teleporter']

/** Runs only once every service in `inject` exists. */
export function apply() {
  console.error('waits: active')
}
