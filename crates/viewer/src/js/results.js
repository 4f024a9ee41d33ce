// A filterable list of results, sorted by severity, and a detail pane for the selected result.
/** @import { Child, Tone } from './types' */
import { createElement, setAttributes, setChildren } from './dom.js'
import { VirtualList } from './list.js'
import { renderBadge, renderFilterInput } from './widgets.js'

/**
 * @typedef {object} Result
 * @property {string} id
 * @property {string} [title] Displayed instead of `id`.
 * @property {string} [harness]
 * @property {string} outcome
 * @property {string} subtitle
 * @property {() => Child} render Renders the content of the detail pane.
 */

/**
 * The tone of each outcome, in descending order of severity.
 * @type {Record<string, Tone>}
 */
const TONE_BY_OUTCOME = {
  fail: 'danger',
  error: 'danger',
  missed: 'danger',
  stale: 'danger',
  unviable: 'danger',
  'no mutant': 'warning',
  skip: 'warning',
  pass: 'success',
  caught: 'success',
}

/**
 * Returns the sort key of an outcome. The most severe is 0.
 * @param {{ outcome: string }} result
 */
export const getOutcomeRank = ({ outcome }) => Object.keys(TONE_BY_OUTCOME).indexOf(outcome)

/** @param {{ outcome: string }} result */
export const isFailure = ({ outcome }) => TONE_BY_OUTCOME[outcome] === 'danger'

/** @param {{ outcome: string }} result */
export const renderOutcomeBadge = ({ outcome }, label = outcome) => renderBadge(label, TONE_BY_OUTCOME[outcome])

/**
 * Returns the URL fragment of `view`, or of `result` in that view.
 * @param {string} view
 * @param {{ id: string, harness?: string }} [result]
 */
export function buildFragment(view, result) {
  const parameters = new URLSearchParams({ view })
  if (result) parameters.set('id', result.id)
  if (result?.harness) parameters.set('harness', result.harness)
  return `#${parameters}`
}

/**
 * Renders the list and the detail pane, and selects the result that the URL fragment identifies.
 * @param {string} view
 * @param {Result[]} unsortedResults
 */
export function renderResults(view, unsortedResults) {
  const results = unsortedResults.toSorted((a, b) => getOutcomeRank(a) - getOutcomeRank(b))
  const pane = setAttributes(createElement('div.pane'), {
    tabindex: 0,
    role: 'region',
    'aria-label': 'Selected result',
  })
  let selected = results.find((result) => buildFragment(view, result) === location.hash) ?? results[0]
  /** @type {VirtualList<Result>} */
  const list = new VirtualList({
    label: view,
    rowHeight: 50,
    render: (result) =>
      createElement(
        'div.entry',
        createElement(
          'span.label',
          renderOutcomeBadge(result),
          createElement('b.truncated', result.title ?? result.id),
        ),
        createElement('span.truncated.muted', result.subtitle),
      ),
    onSelect: (result) => {
      selected = result
      setChildren(pane, result.render()).scrollTop = 0
      history.replaceState(null, '', buildFragment(view, result))
    },
  })
  /** @param {Result[]} visibleResults */
  const showResults = (visibleResults) => list.setItems(visibleResults, (result) => result === selected)
  const filter = renderFilterInput(`Filter ${view}`, (matches) =>
    showResults(results.filter(({ outcome, id, subtitle }) => matches(`${outcome} ${id} ${subtitle}`))),
  )
  showResults(results)
  setChildren(pane, selected ? selected.render() : createElement('p.empty', `There are no ${view}.`))
  return createElement(
    'div.results',
    createElement('div.sidebar', createElement('div.toolbar', filter), list.element),
    pane,
  )
}
