// The live viewer of a running mock.
/** @import { JournalIndex, Row } from './types' */
import { createElement, setAttributes, setChildren } from './dom.js'
import { Explorer } from './explorer.js'
import { formatCount, formatNumber, formatSnakeCase } from './format.js'
import { isFault, isUnanswered } from './lanes.js'
import { JournalPoller, fetchEntry } from './poller.js'
import { renderBadge, renderTopBar } from './widgets.js'

const POLL_INTERVAL_MS = 500

/**
 * @param {JournalIndex} index
 * @param {Row[]} rows
 */
function renderJournalTotals({ scope, dropped }, rows) {
  const unansweredCount = rows.filter(isUnanswered).length
  const faultCount = rows.filter(isFault).length
  /** @param {'input' | 'output'} kind */
  const formatTokenTotal = (kind) => formatNumber(rows.reduce((sum, row) => sum + (row.usage?.[kind] ?? 0), 0))
  return [
    scope && renderBadge(`scope ${scope}`, 'info'),
    unansweredCount > 0 && renderBadge(`${formatNumber(unansweredCount)} unanswered`, 'danger'),
    faultCount > 0 && renderBadge(formatCount(faultCount, 'fault'), 'warning'),
    renderBadge(formatCount(rows.length, 'request')),
    dropped > 0 && renderBadge(`${formatNumber(dropped)} older dropped`),
    createElement('span.muted', `${formatTokenTotal('input')} tokens in, ${formatTokenTotal('output')} out`),
  ]
}

/** @param {JournalIndex} index */
function renderProblems({ problems, problem_count }) {
  const items = problems.map(({ kind, message }) =>
    createElement(
      'li',
      renderBadge(formatSnakeCase(kind), kind === 'unused_turn' ? 'neutral' : 'danger'),
      ' ',
      message,
    ),
  )
  return [
    items,
    problem_count > items.length && createElement('li', `and ${formatNumber(problem_count - items.length)} more`),
  ]
}

/** Mounts the live viewer and polls the journal until the page is closed. */
export async function mountLiveViewer() {
  const [poller, explorer] = [new JournalPoller(), new Explorer(fetchEntry)]
  const totals = createElement('div.totals')
  const connection = setAttributes(createElement('span.connection'), { role: 'status' })
  const [problemCount, problemList] = [createElement('summary'), createElement('ul')]
  const problems = setAttributes(createElement('details.problems', problemCount, problemList), { hidden: '' })
  const baseUrl = new URL('..', location.href).href
  const emptyState = createElement(
    'p.empty',
    'No requests yet. Use the base URL ',
    createElement('code', `${baseUrl}v1`),
    '.',
  )
  explorer.element.hidden = emptyState.hidden = true
  document.body.append(
    renderTopBar(totals, connection),
    createElement('main.live', problems, emptyState, explorer.element),
  )

  for (;;) {
    const update = await poller.poll().catch(() => undefined)
    const state = update === undefined ? 'not connected' : 'live'
    if (connection.textContent !== state)
      setChildren(connection, renderBadge(state, update === undefined ? 'danger' : 'success'))
    if (update) {
      const { index, rows } = update
      setChildren(totals, renderJournalTotals(index, rows))
      setChildren(problemCount, `${formatCount(index.problem_count, 'problem')} from the mock`)
      setChildren(problemList, renderProblems(index))
      problems.hidden = index.problem_count === 0
      explorer.element.hidden = rows.length === 0
      emptyState.hidden = rows.length > 0
      explorer.setRows(rows)
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS))
  }
}
