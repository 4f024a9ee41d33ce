/**
 * Keeps the `write` tool inside one directory, and asks before it writes a `.env` file there.
 * @param {any} ctx
 * @param {{ root: string }} config The directory, relative to the working directory.
 */
export function apply(ctx, config) {
  ctx.on('tools/pre-execute', (exec, next) => {
    if (exec.name !== 'write') return next()
    // TODO: deny a file_path that is not a string.
    // TODO: deny a path outside config.root.
    // TODO: ask about a path that ends in .env.
    void config
    return next()
  })
}
