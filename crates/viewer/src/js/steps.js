// Renders a scenario's steps: the exit status, output and requests of each process.
/** @import { Entry, ProcessEvidence, Step, ValueResolver } from './types' */
import { createElement, setAttributes } from './dom.js'
import { Explorer } from './explorer.js'
import { formatCount, formatValue } from './format.js'
import { isUnanswered } from './lanes.js'
import { renderArguments, renderBadge, renderCollapsible, renderDescriptionList, renderText } from './widgets.js'

/** A longer table of tool calls starts collapsed, so that the timeline stays in the viewport. */
const MAX_EXPANDED_CALL_COUNT = 8

/** @param {ProcessEvidence['tool_calls']} calls */
function renderCallTable(calls) {
  const rows = calls.map(({ name, input, result, is_error }) =>
    createElement(
      'tr',
      createElement('td', createElement('code', name)),
      createElement('td', renderArguments(input)),
      createElement(
        is_error ? 'td.danger' : 'td',
        is_error && renderBadge('error', 'danger'),
        result === null ? createElement('span.muted', 'no result') : renderText(result),
      ),
    ),
  )
  return createElement(
    'table.calls',
    createElement(
      'thead',
      createElement(
        'tr',
        ['Tool', 'Input', 'Result'].map((title) => createElement('th', title)),
      ),
    ),
    createElement('tbody', rows),
  )
}

/** @param {object} evidence */
const renderEvidenceFields = (evidence) =>
  Object.entries(evidence).map(([name, value]) =>
    renderCollapsible(createElement('code', name), () => renderText(formatValue(value))),
  )

/**
 * @param {ProcessEvidence} evidence
 * @param {NonNullable<Step['requests']>} requests
 * @param {ValueResolver} resolveValue
 */
function renderProcessEvidence(evidence, requests, resolveValue) {
  const { text, error, stderr, tool_calls, sessions = [] } = evidence
  const explorer = new Explorer(async (id) => {
    const request = requests.find(({ row }) => row.id === id)
    return request ? /** @type {Entry} */ (resolveValue(request.entry)) : null
  })
  explorer.setRows(
    requests.map(({ row }) => row),
    new Map(sessions.map(({ id, parent }) => [id, parent])),
  )
  return [
    renderDescriptionList([
      ['Error', error && renderText(error)],
      ['Stderr', stderr.trim() && renderText(stderr.trimEnd(), 'headAndTail')],
      ['Answer', text && renderText(text)],
    ]),
    tool_calls.length > MAX_EXPANDED_CALL_COUNT
      ? renderCollapsible(formatCount(tool_calls.length, 'tool call'), () => renderCallTable(tool_calls))
      : tool_calls.length > 0 && renderCallTable(tool_calls),
    requests.length > 0 && explorer.element,
    renderCollapsible('All evidence', () => renderEvidenceFields(evidence)),
  ]
}

/**
 * @param {Step} step
 * @param {ValueResolver} resolveValue
 * @param {boolean} isExpanded
 */
function renderStep({ id, evidence: evidenceIndex, requests }, resolveValue, isExpanded) {
  const name = createElement('b', 'Step ', createElement('code', id))
  if (!requests) return renderCollapsible(name, () => renderText(formatValue(resolveValue(evidenceIndex))), isExpanded)
  const evidence = /** @type {ProcessEvidence} */ (resolveValue(evidenceIndex))
  const unansweredCount = requests.filter(({ row }) => isUnanswered(row)).length
  const label = [
    name,
    renderBadge(
      evidence.exit === null ? 'still running' : `exit ${evidence.exit}`,
      evidence.exit === 0 ? 'success' : 'warning',
    ),
    evidence.outcome && renderBadge(evidence.outcome, evidence.outcome === 'completed' ? 'neutral' : 'warning'),
    unansweredCount > 0 && renderBadge(`${unansweredCount} unanswered`, 'danger'),
    createElement('span.muted', formatCount(requests.length, 'request')),
  ]
  return renderCollapsible(
    label,
    () => renderProcessEvidence(evidence, requests, resolveValue),
    isExpanded || unansweredCount > 0,
  )
}

/**
 * Renders `steps`, and expands those whose id occurs in `failureText`. If none of those ran a process, also expands
 * the last step that did.
 * @param {Step[]} steps
 * @param {ValueResolver} resolveValue
 * @param {string} failureText
 */
export function renderSteps(steps, resolveValue, failureText) {
  const identifiers = new Set(failureText.match(/\w+/g))
  const referencedSteps = steps.filter((step) => identifiers.has(step.id))
  const expandedSteps = referencedSteps.some((step) => step.requests)
    ? referencedSteps
    : [...referencedSteps, steps.findLast((step) => step.requests)]
  return steps.map((step) =>
    setAttributes(createElement('section.step', renderStep(step, resolveValue, expandedSteps.includes(step))), {
      'data-id': step.id,
    }),
  )
}
