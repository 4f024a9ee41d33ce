// The matrix view: one row per claim and one column per harness.
/** @import { Claim } from './types' */
import { createElement, setAttributes } from './dom.js'
import { buildFragment, getOutcomeRank, renderOutcomeBadge } from './results.js'

/** @param {Claim} claim */
function renderMatrixCell(claim) {
  const observed = Object.entries(claim.observed ?? {}).map(([name, value]) =>
    createElement('div.truncated.muted', `${name}: ${JSON.stringify(value)}`),
  )
  const linkAttributes = {
    href: buildFragment('claims', claim),
    'aria-label': `${claim.outcome}: ${claim.id} on ${claim.harness}`,
  }
  return createElement('div', setAttributes(createElement('a', renderOutcomeBadge(claim)), linkAttributes), observed)
}

/**
 * Renders `claims` as a table, with the most severe outcomes first.
 * @param {Claim[]} claims
 */
export function renderMatrixView(claims) {
  const harnesses = [...new Set(claims.map((claim) => claim.harness))]
  /** @param {Claim[]} results */
  const getMinRank = (results) => Math.min(...results.map(getOutcomeRank))
  const resultsByClaim = [...Map.groupBy(claims, (claim) => claim.id).values()].sort(
    (a, b) => getMinRank(a) - getMinRank(b),
  )
  const rows = resultsByClaim.map((results) =>
    createElement(
      'tr',
      setAttributes(
        createElement('th', createElement('b', results[0].id), createElement('div.muted', results[0].says)),
        { scope: 'row' },
      ),
      harnesses.map((harness) =>
        createElement('td', results.filter((claim) => claim.harness === harness).map(renderMatrixCell)),
      ),
    ),
  )
  const headerRow = createElement(
    'tr',
    ['Claim', ...harnesses].map((title) => setAttributes(createElement('th', title), { scope: 'col' })),
  )
  return createElement(
    'div.pane',
    createElement('table.matrix', createElement('thead', headerRow), createElement('tbody', rows)),
  )
}
