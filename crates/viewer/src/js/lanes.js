// Groups requests into one timeline lane per conversation, and nests subagent lanes under their parents.
/** @import { Row } from './types' */

/** @typedef {{ name: string, rows: Row[], parent: Lane | null, depth: number, isFailing: boolean }} Lane */

/**
 * Returns true for a tape miss, an unscripted request or a rejected request. An injected fault does not count.
 * @param {Row} row
 */
export const isUnanswered = (row) => row.is_miss || row.outcome === 'unscripted' || row.outcome === 'refused'

/**
 * Returns true for a scripted fault, which sets `fault`, or a replayed provider error, which sets only `outcome`.
 * @param {Row} row
 */
export const isFault = (row) => row.fault !== null || row.outcome === 'fault'

/**
 * Returns the lanes in depth-first order. Trees that contain an unanswered request come first, then the oldest.
 * @param {Row[]} rows Sorted by id.
 * @param {Map<string, string | null>} parents Maps a session id to its parent's id, according to the session logs.
 */
export function buildLanes(rows, parents) {
  const lanes = groupRows(rows, parents)
  for (const lane of lanes.toReversed()) {
    if (lane.isFailing && lane.parent) lane.parent.isFailing = true
  }
  const childrenByParent = Map.groupBy(lanes, (lane) => lane.parent)
  const stack = (childrenByParent.get(null) ?? []).sort((a, b) => Number(b.isFailing) - Number(a.isFailing)).reverse()
  const orderedLanes = []
  for (let lane = stack.pop(); lane; lane = stack.pop()) {
    orderedLanes.push(lane)
    childrenByParent
      .get(lane)
      ?.reverse()
      .forEach((child) => stack.push(child))
  }
  return orderedLanes
}

/**
 * Returns the lanes in creation order, so a parent precedes its children.
 * @param {Row[]} rows
 * @param {Map<string, string | null>} parents
 */
function groupRows(rows, parents) {
  /** @type {Map<string, Lane>} */
  const lanes = new Map()
  /** @type {Map<string, Lane>} */
  const laneByCallArgument = new Map()
  for (const row of rows) {
    /** @param {string} kind @param {string | null | undefined} name */
    const buildKey = (kind, name) => `${row.scope}/${kind}/${name}`
    /** @param {string | null | undefined} session */
    const findSessionLane = (session) => (session ? lanes.get(buildKey('session', session)) : null)
    const laneKey = row.session
      ? buildKey('session', row.session)
      : buildKey('conversation', row.side ? null : row.conversation)
    let lane = lanes.get(laneKey)
    if (!lane) {
      const parent =
        row.session && parents.has(row.session)
          ? findSessionLane(parents.get(row.session))
          : row.prompt_previews
              .map((prompt) => !row.side && laneByCallArgument.get(buildKey('task', prompt)))
              .find(Boolean)
      lane = { name: '', rows: [], parent: parent || null, depth: parent ? parent.depth + 1 : 0, isFailing: false }
      lanes.set(laneKey, lane)
    }
    if (!row.side) lane.name ||= row.conversation ?? ''
    lane.rows.push(row)
    lane.isFailing ||= isUnanswered(row)
    for (const argument of row.call_argument_previews) laneByCallArgument.set(buildKey('task', argument), lane)
  }
  return [...lanes.values()]
}
