// Renders the differences between a request and the previous request of its conversation.
/** @import { Entry, Message } from './types' */
import { renderComparison } from './comparison.js'
import { measureCommonAffixes } from './diff.js'
import { createElement } from './dom.js'
import { formatCount, formatValue } from './format.js'
import { formatToolDefinition } from './transcript.js'

/** @param {Message} message */
const formatMessage = ({ role, text, calls, results }) =>
  [
    `[${role}]`,
    ...results.map((result) => `${result.is_error ? 'error from' : 'result of'} ${result.id}: ${result.text}`),
    text,
    ...calls.map((call) => `calls ${call.name} as ${call.id}: ${formatValue(call.input)}`),
  ]
    .filter(Boolean)
    .join('\n')

/**
 * Returns the length of the common prefix of the two requests' messages.
 * @param {Entry} previous
 * @param {Entry} entry
 */
export const countCommonMessages = (previous, entry) =>
  measureCommonAffixes(previous.messages.map(formatMessage), entry.messages.map(formatMessage)).prefixLength

/**
 * Renders a diff of the system prompt, tools and rewritten messages, or a one-line summary if none changed.
 * @param {Entry} previous
 * @param {Entry} entry
 */
export function renderChanges(previous, entry) {
  const commonCount = countCommonMessages(previous, entry)
  const isRewritten = commonCount < previous.messages.length
  /** @type {[string, (request: Entry) => string][]} */
  const sections = [
    ['The system text changed.', (request) => request.system],
    ['The tools changed.', (request) => request.tools.map((name) => formatToolDefinition(request, name)).join('\n')],
    [
      `The history was rewritten from messages[${commonCount}].`,
      (request) => (isRewritten ? request.messages.slice(commonCount).map(formatMessage).join('\n') : ''),
    ],
  ]
  const diffs = sections.flatMap(([title, getText]) => {
    const [before, after] = [previous, entry].map(getText)
    return before === after
      ? []
      : [createElement('p', title), renderComparison([`Request ${previous.id}`, `Request ${entry.id}`], before, after)]
  })
  if (diffs.length > 0)
    return createElement('section.changes.card.info', createElement('h4', `Since request ${previous.id}`), diffs)

  const addedCount = entry.messages.length - commonCount
  const additionText = addedCount === 0 ? 'the same messages again' : `${formatCount(addedCount, 'message')} added`
  // The mock also compares content that the transcript omits, such as reasoning and images.
  const divergenceText = entry.diverged
    ? `${entry.diverged} differs in a part that only the body shows`
    : 'nothing rewritten'
  return createElement('p.changes.muted', `Since request ${previous.id}: ${additionText}, ${divergenceText}.`)
}
