import { readFile, writeFile } from 'node:fs/promises'
import { probe } from '../keyless.mjs'

/**
 * Edits a running plugin's file, and waits for the reload if anything is watching.
 * @param {any} ctx
 */
export function apply(ctx) {
  probe(ctx, async () => {
    const reloaded = new Promise((resolve) => ctx.on('hmr/reload', resolve))
    const file = new URL('./edition.mjs', import.meta.url)
    await writeFile(file, (await readFile(file, 'utf8')).replace("'first'", "'second'"))
    if (ctx.get('hmr')) await reloaded
  })
}
