// The detail view of one request: metadata, error or tape miss, transcript, headers and body.
/** @import { Entry, Miss, Row, Usage } from './types' */
import { countCommonMessages, renderChanges } from './changes.js'
import { renderComparison } from './comparison.js'
import { createElement, setAttributes } from './dom.js'
import { formatCount, formatDuration, formatNumber } from './format.js'
import { formatRuleAndTurn, getRowTone, getStatusLabels } from './timeline.js'
import { renderTranscript } from './transcript.js'
import { renderBadge, renderCollapsible, renderDescriptionList, renderText } from './widgets.js'

/** @param {Usage} usage */
function formatUsage({ input, output, cache_read, cache_write }) {
  const cacheCounts = [
    cache_read && `${formatNumber(cache_read)} cache read`,
    cache_write && `${formatNumber(cache_write)} cache write`,
  ]
  return [`${formatNumber(input)} in`, `${formatNumber(output)} out`, ...cacheCounts.filter(Boolean)].join(', ')
}

/** @param {Miss} miss */
function renderTapeMiss({ nearest, summary, recorded, received }) {
  return createElement(
    'section.miss.card.danger',
    createElement('h4', 'No tape entry matched'),
    createElement('pre', summary.join('\n')),
    recorded !== received && renderComparison([`Recorded in ${nearest}`, 'Received'], recorded, received),
  )
}

/**
 * Renders `entry`, with its differences from `previous`, the preceding request of its conversation.
 * @param {Row} row
 * @param {Entry} entry
 * @param {Entry | null} previous
 */
export function renderRequest(row, entry, previous) {
  const { status, usage, ended_ms, error, miss } = entry
  const errorTitle = entry.outcome === 'refused' ? 'Request rejected' : 'No reply matched'
  const view = createElement(
    'article.request',
    createElement(
      'header',
      createElement('h3', `Request ${entry.id}`),
      status !== null && renderBadge(String(status), getRowTone(row)),
      getStatusLabels(row).map(([text, tone]) => renderBadge(text, tone)),
      createElement('code.muted', `${entry.method} ${entry.path}${entry.query && '?'}${entry.query}`),
    ),
    renderDescriptionList(
      [
        ['Answered by', formatRuleAndTurn(entry) || (entry.side && status === 200 && 'the mock, outside the script')],
        ['Model', entry.model],
        ['Dialect', entry.dialect],
        ['Usage', usage && formatUsage(usage)],
        ['Duration', ended_ms !== null && formatDuration(ended_ms - entry.started_ms)],
      ],
      'metadata',
    ),
    miss
      ? renderTapeMiss(miss)
      : error && createElement('section.error-details.card.danger', createElement('h4', errorTitle), renderText(error)),
    previous && renderChanges(previous, entry),
    renderTranscript(entry, previous && countCommonMessages(previous, entry)),
    renderCollapsible('Headers', () => renderDescriptionList(Object.entries(entry.headers), 'values')),
    renderCollapsible(['Body ', createElement('span.muted', formatCount(entry.bytes, 'byte'))], () =>
      createElement('pre', typeof entry.body === 'string' ? entry.body : JSON.stringify(entry.body, null, 2)),
    ),
  )
  return setAttributes(view, { 'data-id': entry.id })
}
