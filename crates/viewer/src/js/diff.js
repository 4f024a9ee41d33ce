// Aligns the lines of two texts by their longest common subsequence (LCS).

/** @typedef {[string | null, string | null]} LinePair An added or removed line is paired with null. */

/** If the LCS table would be larger, the changed lines are paired by position. */
const MAX_LCS_CELL_COUNT = 4_000_000

/**
 * Returns the lengths of the common prefix and the common suffix of `left` and `right`. They do not overlap.
 * @param {string[]} left
 * @param {string[]} right
 */
export function measureCommonAffixes(left, right) {
  const maxLength = Math.min(left.length, right.length)
  let prefixLength = 0
  let suffixLength = 0
  while (prefixLength < maxLength && left[prefixLength] === right[prefixLength]) prefixLength++
  while (prefixLength + suffixLength < maxLength && left.at(-1 - suffixLength) === right.at(-1 - suffixLength))
    suffixLength++
  return { prefixLength, suffixLength }
}

/**
 * Returns the index pairs of a longest common subsequence of `left` and `right`.
 * @param {string[]} left
 * @param {string[]} right
 */
function findCommonLines(left, right) {
  /** @type {[number, number][]} */
  const matches = []
  if (left.length * right.length > MAX_LCS_CELL_COUNT) return matches
  const width = right.length + 1
  const lcsLengths = new Uint16Array((left.length + 1) * width)
  for (let leftIndex = left.length - 1; leftIndex >= 0; leftIndex--) {
    for (let rightIndex = right.length - 1; rightIndex >= 0; rightIndex--) {
      const cellIndex = leftIndex * width + rightIndex
      lcsLengths[cellIndex] =
        left[leftIndex] === right[rightIndex]
          ? lcsLengths[cellIndex + width + 1] + 1
          : Math.max(lcsLengths[cellIndex + width], lcsLengths[cellIndex + 1])
    }
  }
  for (let leftIndex = 0, rightIndex = 0; leftIndex < left.length && rightIndex < right.length;) {
    if (left[leftIndex] === right[rightIndex]) matches.push([leftIndex++, rightIndex++])
    else if (lcsLengths[(leftIndex + 1) * width + rightIndex] >= lcsLengths[leftIndex * width + rightIndex + 1])
      leftIndex++
    else rightIndex++
  }
  return matches
}

/**
 * Returns the aligned line pairs of `before` and `after`.
 * @param {string} before
 * @param {string} after
 */
export function alignLines(before, after) {
  const [left, right] = [before, after].map((text) => (text === '' ? [] : text.split('\n')))
  const { prefixLength, suffixLength } = measureCommonAffixes(left, right)
  const changedLines = [left, right].map((lines) => lines.slice(prefixLength, lines.length - suffixLength))
  const anchors = findCommonLines(changedLines[0], changedLines[1]).map(([leftIndex, rightIndex]) => [
    prefixLength + leftIndex,
    prefixLength + rightIndex,
  ])
  anchors.push([left.length - suffixLength, right.length - suffixLength], [left.length, right.length])
  /** @type {LinePair[]} */
  const pairs = []
  let [leftIndex, rightIndex] = [0, 0]
  for (const [leftEnd, rightEnd] of anchors) {
    while (leftIndex < leftEnd || rightIndex < rightEnd)
      pairs.push([leftIndex < leftEnd ? left[leftIndex++] : null, rightIndex < rightEnd ? right[rightIndex++] : null])
  }
  return pairs
}
