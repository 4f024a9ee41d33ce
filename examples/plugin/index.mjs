import { basename } from 'node:path'

export const inject = ['tools']

const WRITING_TOOLS = ['write', 'edit']

/**
 * Stops the `write` and `edit` tools from changing files with a protected name.
 * @param {any} ctx
 * @param {{ names: string[] }} config
 */
export function apply(ctx, config) {
  // A guard, unlike a `tools/pre-execute` listener, cannot be overruled by another plugin.
  ctx.tools.guard((/** @type {any} */ exec) => {
    const name = basename(String(exec.arguments?.file_path))
    return WRITING_TOOLS.includes(exec.name) && config.names.includes(name) ? `${name} is protected` : undefined
  })
}
