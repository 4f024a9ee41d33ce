import { readFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { defineTool } from '@deepseek-ai/dsh-tools'
import Schema from '@deepseek-ai/schemastery'

const counters = {
  words: (text) => text.match(/\S+/g)?.length ?? 0,
  lines: (text) => text.match(/[^\n]*\n|[^\n]+/g)?.length ?? 0,
  chars: (text) => [...text].length,
}
const units = Object.keys(counters)

export const inject = ['tools']

export const Config = Schema.object({
  defaultUnit: Schema.union(units).default('words'),
})

/**
 * Registers the `word_count` tool.
 * @param {any} ctx
 * @param {{ defaultUnit: 'words' | 'lines' | 'chars' }} config
 */
export function apply(ctx, config) {
  ctx.tools.register(
    defineTool({
      name: 'word_count',
      description: 'Count the words, lines or characters of a text file.',
      parameters: {
        path: { type: 'string', required: true, description: 'The file to measure.' },
        unit: { type: 'string', enum: units, description: `What to count; ${config.defaultUnit} by default.` },
      },
      output: {
        schema: {
          type: 'object',
          additionalProperties: false,
          properties: {
            unit: { type: 'string', required: true },
            count: { type: 'integer', required: true },
          },
        },
        render: (args, value) => [{ type: 'text', text: `${value.count} ${value.unit}` }],
      },
      async execute(args, exec) {
        const unit = args.unit ?? config.defaultUnit
        const directory = exec.agent?.session.header.cwd ?? process.cwd()
        const text = await readFile(resolve(directory, args.path), 'utf8')
        return { unit, count: counters[unit](text) }
      },
    }),
  )
}
