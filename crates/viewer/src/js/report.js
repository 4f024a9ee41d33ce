// The HTML report: outcome totals and one tab per view.
/** @import { Report, ValueResolver } from './types' */
import { renderClaimsView } from './claims.js'
import { createElement, setAttributes, setChildren } from './dom.js'
import { renderMatrixView } from './matrix.js'
import { renderMutantsView } from './mutants.js'
import { buildFragment, getOutcomeRank, isFailure, renderOutcomeBadge } from './results.js'
import { renderTopBar } from './widgets.js'

/** @param {{ outcome: string }[]} results */
function renderOutcomeCounts(results) {
  const groups = Map.groupBy(
    results.toSorted((a, b) => getOutcomeRank(a) - getOutcomeRank(b)),
    (result) => result.outcome,
  )
  return [...groups].map(([outcome, group]) => renderOutcomeBadge({ outcome }, `${group.length} ${outcome}`))
}

/**
 * Mounts `report`, and selects its view from the URL fragment.
 * @param {Report} report
 * @param {ValueResolver} resolveValue
 */
export function mountReport(report, resolveValue) {
  const { qualified, is_matrix } = report
  const claims = report.scenarios.flatMap((scenario) => scenario.claims)
  /** @type {Map<string, () => HTMLElement>} */
  const views = new Map()
  if (is_matrix) views.set('matrix', () => renderMatrixView(claims))
  views.set('claims', () => renderClaimsView(report, resolveValue))
  if (qualified) views.set('mutants', () => renderMutantsView(qualified))
  // A claim that fails without a mutation takes priority over the mutants.
  const defaultView = qualified && !claims.some(isFailure) ? 'mutants' : [...views.keys()][0]

  const tabs = new Map(
    [...views.keys()].map((name) => [name, setAttributes(createElement('a', name), { href: buildFragment(name) })]),
  )
  const totals = renderOutcomeCounts([
    ...claims,
    ...(qualified?.mutants ?? []),
    ...(qualified?.uncovered.map(() => ({ outcome: 'no mutant' })) ?? []),
  ])
  const main = createElement('main')
  document.title = `Keyless: ${totals.map((total) => total.textContent).join(', ')}`
  document.body.append(
    renderTopBar(views.size > 1 && createElement('nav', [...tabs.values()]), createElement('div.totals', totals)),
    main,
  )

  const renderRoute = () => {
    const requestedView = new URLSearchParams(location.hash.slice(1)).get('view') ?? ''
    const currentView = views.has(requestedView) ? requestedView : defaultView
    tabs.forEach((tab, name) => setAttributes(tab, { 'aria-current': name === currentView && 'page' }))
    setChildren(main, views.get(currentView)?.())
  }
  addEventListener('hashchange', renderRoute)
  renderRoute()
}
