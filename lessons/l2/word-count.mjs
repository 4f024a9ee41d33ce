import { defineTool } from '@deepseek-ai/dsh-tools'
import Schema from '@deepseek-ai/schemastery'

export const inject = ['tools']

export const Config = Schema.object({
  // TODO: allow only words, lines and chars, with words as the default.
  defaultUnit: Schema.string(),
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
        // TODO: allow only the three units.
        unit: { type: 'string', description: `What to count; ${config.defaultUnit} by default.` },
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
        // TODO: render the count, a space and the unit, as in `3 lines`.
        render: (args, value) => [{ type: 'text', text: JSON.stringify(value) }],
      },
      async execute(args) {
        // TODO: read args.path, and count in args.unit or else the configured default.
        return { unit: args.unit ?? 'words', count: 0 }
      },
    }),
  )
}
