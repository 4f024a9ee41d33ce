import { defineTool } from '@deepseek-ai/dsh-tools'

/**
 * Says what it got from one of the harness's packages.
 * @param {any} ctx
 * @param {{ place: string }} config
 */
export function apply(ctx, config) {
  console.error(`imported: a ${typeof defineTool} from ${config.place}`)
}
