// A side-by-side diff that highlights changes and collapses unchanged lines.
/** @import { LinePair } from './diff.js' */
import { alignLines, measureCommonAffixes } from './diff.js'
import { createElement, setAttributes } from './dom.js'
import { formatCount } from './format.js'
import { renderButton } from './widgets.js'

const CONTEXT_LINE_COUNT = 2

/** @param {LinePair} pair */
function renderDiffRow([left, right]) {
  if (left === right) return createElement('tr', createElement('td', left), createElement('td', right))
  const sides = [left, right].map((line) => [...(line ?? '')])
  const { prefixLength, suffixLength } = measureCommonAffixes(sides[0], sides[1])
  const [removed, added] = sides.map((characters, side) => {
    const suffixStart = characters.length - suffixLength
    const changed = createElement(side === 0 ? 'del' : 'ins', characters.slice(prefixLength, suffixStart).join(''))
    return [characters.slice(0, prefixLength).join(''), changed, characters.slice(suffixStart).join('')]
  })
  return createElement(
    'tr',
    left === null ? createElement('td') : createElement('td.removed', removed),
    right === null ? createElement('td') : createElement('td.added', added),
  )
}

/** @param {LinePair[]} pairs */
function renderCollapsedRows(pairs) {
  const body = createElement('tbody')
  const expandButton = renderButton(formatCount(pairs.length, 'unchanged line'), () => {
    body.replaceChildren()
    pairs.forEach((pair) => body.append(renderDiffRow(pair)))
    setAttributes(body, { tabindex: -1 }).focus({ preventScroll: true })
  })
  body.append(createElement('tr', setAttributes(createElement('td.unchanged', expandButton), { colspan: 2 })))
  return body
}

/**
 * Renders the diff of `before` and `after` as a table with the column headings `titles`.
 * @param {[string, string]} titles
 * @param {string} before
 * @param {string} after
 */
export function renderComparison(titles, before, after) {
  const pairs = alignLines(before, after)
  /** @type {{ isVisible: boolean, pairs: LinePair[] }[]} */
  const hunks = []
  pairs.forEach((pair, index) => {
    const contextPairs = pairs.slice(Math.max(0, index - CONTEXT_LINE_COUNT), index + CONTEXT_LINE_COUNT + 1)
    const isVisible = contextPairs.some(([left, right]) => left !== right)
    if (hunks.at(-1)?.isVisible !== isVisible) hunks.push({ isVisible, pairs: [] })
    hunks.at(-1)?.pairs.push(pair)
  })
  return createElement(
    'table.comparison',
    createElement(
      'thead',
      createElement(
        'tr',
        titles.map((title) => createElement('th', title)),
      ),
    ),
    hunks.map((hunk) =>
      hunk.isVisible ? createElement('tbody', hunk.pairs.map(renderDiffRow)) : renderCollapsedRows(hunk.pairs),
    ),
  )
}
