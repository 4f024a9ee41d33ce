// A pi extension that reports what headless pi does not print: MCP failures, and project files that it did not trust.
import { appendFileSync } from 'node:fs'

/** @param {Record<string, unknown>} diagnostic */
const reportDiagnostic = (diagnostic) => appendFileSync(`${process.env.KEYLESS_FACTS}.diagnostics`, `${JSON.stringify(diagnostic)}\n`)

/** @param {any} pi */
export default function registerObserver(pi) {
  let hasProjectResources = false
  pi.on('project_trust', () => {
    hasProjectResources = true
    return { trusted: 'undecided' }
  })
  pi.on('session_start', (/** @type {unknown} */ _event, /** @type {any} */ ctx) => {
    if (hasProjectResources && !ctx.isProjectTrusted()) {
      reportDiagnostic({ unloaded: '.pi', reason: 'pi ignores the extensions, skills and settings of a project without --approve' })
    }
    const notify = ctx.ui.notify
    ctx.ui.notify = (/** @type {string} */ message, /** @type {string} */ level) => {
      if (message.startsWith('MCP failed to load')) reportDiagnostic({ unloaded: 'mcp', reason: message })
      if (message.startsWith('MCP servers need attention')) {
        for (const [, unloaded, reason] of message.matchAll(/^ {2}(.+?): (.*)$/gm)) reportDiagnostic({ unloaded, reason })
      }
      notify(message, level)
    }
  })
}
