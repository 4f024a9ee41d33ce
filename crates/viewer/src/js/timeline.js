// The request list, with one bar per request on a shared time axis.
/** @import { Row, Entry, Tone } from './types' */
/** @import { Lane } from './lanes.js' */
import { createElement, setAttributes } from './dom.js'
import { formatDuration, formatSnakeCase } from './format.js'
import { isFault, isUnanswered } from './lanes.js'
import { VirtualList } from './list.js'
import { renderBadge } from './widgets.js'

/** @typedef {{ lane: Lane, row: Row | null }} TimelineItem A null `row` denotes the lane's heading. */
/** @typedef {{ start: number, end: number }} TimeSpan */

const MAX_INDENT_DEPTH = 6

/**
 * Returns the tone of the bar and the status badge of `row`.
 * @param {Row} row
 * @returns {Tone}
 */
export function getRowTone(row) {
  if (isUnanswered(row)) return 'danger'
  if (isFault(row) || row.outcome === 'hung_up') return 'warning'
  if (row.outcome === 'pending') return 'info'
  return row.side ? 'neutral' : 'success'
}

/**
 * Returns the status labels of `row`. A completed first attempt has none.
 * @param {Row} row
 * @returns {[string, Tone][]}
 */
export function getStatusLabels(row) {
  const isExpectedOutcome = row.outcome === 'completed' || row.outcome === 'fault'
  /** @type {[string | null | false, Tone][]} */
  const labels = [
    [row.is_miss ? 'tape miss' : !isExpectedOutcome && formatSnakeCase(row.outcome), getRowTone(row)],
    [isFault(row) && (row.fault ?? 'fault'), 'warning'],
    [(row.attempt ?? 1) > 1 && `attempt ${row.attempt}`, 'neutral'],
    [row.side, 'neutral'],
    [row.diverged && 'diverged', 'info'],
  ]
  return labels.flatMap(([label, tone]) => (label ? [[label, tone]] : []))
}

/**
 * Formats the rule and turn that served a request, or returns '' if no rule did.
 * @param {Row | Entry} request
 */
export const formatRuleAndTurn = ({ rule, turn }) =>
  rule ? [rule, turn && `turn ${turn}`].filter(Boolean).join(' · ') : ''

/** @param {Row[]} rows */
function computeTimeSpan(rows) {
  const span = { start: Infinity, end: -Infinity }
  for (const row of rows) {
    span.start = Math.min(span.start, row.started_ms)
    span.end = Math.max(span.end, row.ended_ms ?? row.started_ms)
  }
  return span
}

/** Displays lanes of requests, and calls `onSelect` when the user selects a request. */
export class Timeline {
  /** @type {TimeSpan} */
  #axis = { start: 0, end: 0 }
  #hasMultipleScopes = false
  scale = createElement('span.scale')

  /** @param {(row: Row) => void} onSelect */
  constructor(onSelect) {
    /** @type {VirtualList<TimelineItem>} */
    this.list = new VirtualList({
      label: 'Requests',
      rowHeight: 28,
      render: ({ lane, row }) => {
        const element = row ? this.#renderRow(row) : this.#renderHeading(lane)
        element.style.setProperty('--depth', String(Math.min(lane.depth, MAX_INDENT_DEPTH)))
        return element
      },
      onSelect: ({ row }) => row && onSelect(row),
      isHeading: ({ row }) => !row,
    })
  }

  /**
   * @param {Lane[]} lanes
   * @param {number | undefined} selectedId The id of the selected request.
   */
  setLanes(lanes, selectedId) {
    const rows = lanes.flatMap((lane) => lane.rows)
    this.#axis = computeTimeSpan(rows)
    this.#hasMultipleScopes = rows.some((row) => row.scope !== rows[0].scope)
    this.scale.textContent = rows.length > 0 ? formatDuration(this.#axis.end - this.#axis.start) : ''
    const items = lanes.flatMap((lane) => [null, ...lane.rows].map((row) => ({ lane, row })))
    this.list.setItems(items, ({ row }) => row !== null && row.id === selectedId)
  }

  /** @param {Lane} lane */
  #renderHeading({ name, rows, parent }) {
    const firstRow = rows.find((row) => !row.side)
    const label = createElement(
      'span.label',
      createElement('b', name || 'Other requests'),
      parent && renderBadge(`child of ${parent.name}`),
      this.#hasMultipleScopes && rows[0].scope && renderBadge(rows[0].scope),
      createElement('span.truncated', firstRow?.prompt_previews[0]),
    )
    return createElement('div.lane', label, this.#renderBar(computeTimeSpan(rows), 'neutral'))
  }

  /** @param {Row} row */
  #renderRow(row) {
    const label = createElement(
      'span.label',
      createElement('span.request-id', String(row.id)),
      getStatusLabels(row).map(([text, tone]) => renderBadge(text, tone)),
      createElement('span.truncated', row.summary),
      createElement('span.rule', formatRuleAndTurn(row)),
    )
    const span = { start: row.started_ms, end: row.ended_ms ?? this.#axis.end }
    return setAttributes(
      createElement(row.side ? 'div.row.side' : 'div.row', label, this.#renderBar(span, getRowTone(row))),
      { 'data-id': row.id },
    )
  }

  /**
   * @param {TimeSpan} span
   * @param {Tone} tone
   */
  #renderBar({ start, end }, tone) {
    const percentPerMs = 100 / (this.#axis.end - this.#axis.start || 1)
    const bar = createElement(`span.bar.${tone}`)
    bar.style.left = `${(start - this.#axis.start) * percentPerMs}%`
    bar.style.width = `${(end - start) * percentPerMs}%`
    return createElement('span.track', bar)
  }
}
