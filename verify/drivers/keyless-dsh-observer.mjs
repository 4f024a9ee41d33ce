// A dsh plugin that reports what dsh does not print: readiness, its rows, and MCP servers that failed to connect.
import { appendFileSync } from 'node:fs'

/** @param {Record<string, unknown>} diagnostic */
const reportDiagnostic = (diagnostic) => appendFileSync(`${process.env.KEYLESS_FACTS}.diagnostics`, `${JSON.stringify(diagnostic)}\n`)

/**
 * Returns a row and, if it is a group, every row under it.
 * @param {any} row
 * @returns {{ id: string, name: string, group: boolean }[]}
 */
const flattenRow = ({ id, name, group, config }) => [
  { id, name, group: Boolean(group) },
  ...(group && Array.isArray(config) ? config.flatMap(flattenRow) : []),
]

/** @param {any} ctx */
export function apply(ctx) {
  /** @param {{ args: unknown[] }} message */
  const readLogMessage = ({ args }) => {
    const failure = /^mcp-client\((.+?)\): ((?:connection attempt|tool registration) failed.*)/.exec(String(args[0]))
    if (failure) reportDiagnostic({ unloaded: failure[1], reason: failure[2] })
  }
  ctx.logger.buffer.forEach(readLogMessage)
  ctx.logger.exporter({ levels: { default: 0, 'mcp-client': 2 }, export: readLogMessage })
  ctx.get('appReady')?.onReady(() => {
    reportDiagnostic({ ready: true, rows: [...ctx.get('loader').entries()].flatMap((entry) => flattenRow(entry.options)) })
  })
}
