import { resolve } from 'node:path'

export const inject = ['tools']

/**
 * Stops the `write` tool from writing lock files, whatever the listeners decide.
 * @param {any} ctx
 */
export function apply(ctx) {
  ctx.tools.guard((exec) => {
    const path = exec.arguments?.file_path
    const isLock = exec.name === 'write' && typeof path === 'string' && resolve(path).endsWith('.lock')
    return isLock ? 'guard: lock files are read-only' : undefined
  })
}
