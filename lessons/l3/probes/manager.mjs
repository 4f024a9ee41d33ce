import { probe } from '../keyless.mjs'

export const inject = ['pluginManager']

/**
 * Switches the lamp's row by its row id and by its entry id, and reports what each did.
 * @param {any} ctx
 */
export function apply(ctx) {
  const toggle = async (id, enabled) => {
    const result = await ctx.pluginManager.setPluginEnabled(id, enabled)
    return { result, lamp: ctx.get('lamp') ?? null }
  }
  probe(ctx, async () => ({
    listed: await ctx.pluginManager.listPlugins(),
    bare: await toggle('lamp', false),
    off: await toggle('include:lamp', false),
    on: await toggle('include:lamp', true),
  }))
}
