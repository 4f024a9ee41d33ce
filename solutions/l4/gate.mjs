import { resolve, sep } from 'node:path'

/**
 * Keeps the `write` tool inside one directory, and asks before it writes a `.env` file there.
 * @param {any} ctx
 * @param {{ root: string }} config The directory, relative to the working directory.
 */
export function apply(ctx, config) {
  ctx.on('tools/pre-execute', (exec, next) => {
    if (exec.name !== 'write') return next()
    const path = exec.arguments?.file_path
    if (typeof path !== 'string') return { kind: 'deny', reason: 'gate: file_path must be a string' }
    const target = resolve(path)
    if (!target.startsWith(resolve(config.root) + sep)) {
      return { kind: 'deny', reason: `gate: writes must stay inside ${config.root}` }
    }
    if (target.endsWith('.env')) return { kind: 'ask' }
    return next()
  })
}
