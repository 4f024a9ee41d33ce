// Polls the mock's journal and caches its rows. Fetches only rows that are new or still pending.
/** @import { JournalIndex, EntryLoader, Row } from './types' */

const ROW_BATCH_SIZE = 1000

/** @param {string} path Relative to the page's URL, which includes the scope. */
async function fetchJson(path) {
  const token = new URLSearchParams(location.search).get('token')
  const url = new URL(path, location.href)
  if (token !== null) url.searchParams.set('token', token)
  const response = await fetch(url, { cache: 'no-store' })
  if (!response.ok) throw new Error(`the mock returned HTTP ${response.status}`)
  return response.json()
}

/** @type {EntryLoader} */
export async function fetchEntry(id) {
  const [entry] = (await fetchJson(`requests?after=${id - 1}&limit=1`)).requests
  return entry?.id === id ? entry : null
}

/** A client-side cache of the journal's rows. */
export class JournalPoller {
  /** @type {Map<number, Row>} */
  #rows = new Map()
  #lastIndexJson = ''

  /**
   * Returns the journal index and its rows sorted by id, or null if the index is unchanged.
   * @returns {Promise<{ index: JournalIndex, rows: Row[] } | null>}
   */
  async poll() {
    /** @type {JournalIndex} */
    const index = await fetchJson('page/index')
    const indexJson = JSON.stringify(index)
    if (indexJson === this.#lastIndexJson) return null

    const ids = index.ranges.flatMap(([first, last]) =>
      Array.from({ length: last - first + 1 }, (_, offset) => first + offset),
    )
    // A restarted mock reuses request ids.
    if (this.#rows.get(ids[0])?.started_ms !== index.first_started_ms) this.#rows.clear()
    const staleIds = ids.filter((id) => (this.#rows.get(id)?.outcome ?? 'pending') === 'pending')
    for (let offset = 0; offset < staleIds.length; offset += ROW_BATCH_SIZE) {
      /** @type {Row[]} */
      const fetchedRows = await fetchJson(`page/rows/${staleIds.slice(offset, offset + ROW_BATCH_SIZE).join(',')}`)
      // An unchanged row keeps its object identity, which prevents a re-render of its detail view.
      const changedRows = fetchedRows.filter((row) => JSON.stringify(row) !== JSON.stringify(this.#rows.get(row.id)))
      changedRows.forEach((row) => this.#rows.set(row.id, row))
    }
    const rows = ids.flatMap((id) => this.#rows.get(id) ?? [])
    this.#rows = new Map(rows.map((row) => [row.id, row]))
    this.#lastIndexJson = indexJson
    return { index, rows }
  }
}
