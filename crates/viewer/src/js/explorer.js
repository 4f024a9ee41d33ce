// The request explorer: a filterable timeline and a detail pane for the selected request.
/** @import { EntryLoader, Row } from './types' */
/** @import { Lane } from './lanes.js' */
import { createElement, setAttributes, setChildren } from './dom.js'
import { buildLanes, isUnanswered } from './lanes.js'
import { renderRequest } from './request.js'
import { Timeline, formatRuleAndTurn, getStatusLabels } from './timeline.js'
import { renderFilterInput } from './widgets.js'

/**
 * @param {Lane} lane
 * @param {Row} row
 */
const buildSearchText = (lane, row) =>
  [
    row.id,
    lane.name,
    row.scope,
    row.session,
    row.status,
    row.summary,
    formatRuleAndTurn(row),
    lane.rows[0].prompt_previews,
  ]
    .concat(getStatusLabels(row).map(([text]) => text))
    .join(' ')

/** Lists requests in a timeline, and loads the selected one with `loadEntry`. */
export class Explorer {
  /** @type {Lane[]} */
  #lanes = []
  /** @type {Row | undefined} */
  #selectedRow
  /** False until the user interacts. Until then, `setRows` selects the first unanswered request or the latest. */
  #isPinned = false
  /** @type {((text: string) => boolean) | undefined} */
  #matchesFilter
  #timeline = new Timeline((row) => this.#selectRow(row))
  #detail = setAttributes(createElement('div.detail'), {
    tabindex: 0,
    role: 'region',
    'aria-label': 'Selected request',
  })
  #loadEntry

  /** @param {EntryLoader} loadEntry */
  constructor(loadEntry) {
    this.#loadEntry = loadEntry
    const filter = renderFilterInput('Filter requests', (matchesFilter) => {
      this.#matchesFilter = matchesFilter
      this.#updateTimeline()
    })
    const timeline = createElement(
      'div.timeline',
      createElement('div.toolbar', filter, this.#timeline.scale),
      this.#timeline.list.element,
    )
    this.element = createElement('div.explorer', createElement('div.panes', timeline, this.#detail))
    for (const event of ['pointerdown', 'keydown', 'wheel']) {
      this.element.addEventListener(event, () => (this.#isPinned = true), { passive: true })
    }
  }

  /**
   * Replaces the displayed rows and updates the selection.
   * @param {Row[]} rows Sorted by id.
   * @param {Map<string, string | null>} parents Maps a session id to its parent's id.
   */
  setRows(rows, parents = new Map()) {
    this.#lanes = buildLanes(rows, parents)
    const pinnedRow = this.#isPinned ? rows.find((row) => row.id === this.#selectedRow?.id) : undefined
    const row = pinnedRow ?? rows.find(isUnanswered) ?? rows.findLast((row) => !row.side) ?? rows.at(-1)
    if (row !== this.#selectedRow) this.#selectRow(row)
    this.#updateTimeline()
    if (!pinnedRow) this.#timeline.list.scrollToSelection()
  }

  #updateTimeline() {
    const matchesFilter = this.#matchesFilter
    const lanes = matchesFilter
      ? this.#lanes.map((lane) => ({
          ...lane,
          rows: lane.rows.filter((row) => matchesFilter(buildSearchText(lane, row))),
        }))
      : this.#lanes
    this.#timeline.setLanes(
      lanes.filter((lane) => lane.rows.length > 0),
      this.#selectedRow?.id,
    )
  }

  /** @param {Row | undefined} row */
  async #selectRow(row) {
    this.#selectedRow = row
    const view =
      row &&
      (await this.#renderDetail(row).catch((error) => createElement('p.empty', `Request ${row.id}: ${error.message}`)))
    if (row !== this.#selectedRow) return
    setChildren(this.#detail, view).scrollTop = 0
  }

  /** @param {Row} row */
  async #renderDetail(row) {
    const [entry, previous] = await Promise.all(
      [row.id, row.previous].map((id) => (id === null ? null : this.#loadEntry(id))),
    )
    return entry
      ? renderRequest(row, entry, previous)
      : createElement('p.empty', `The journal no longer has request ${row.id}.`)
  }
}
