// Formats numbers, durations and JSON values for display.

/**
 * Formats `number` with thousands separators.
 * @param {number} number
 */
export const formatNumber = (number) => number.toLocaleString('en')

/**
 * Formats `count` with the singular or plural of `noun`.
 * @param {number} count
 * @param {string} noun
 */
export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`

/**
 * Formats `ms` in milliseconds, seconds or minutes.
 * @param {number} ms
 */
export function formatDuration(ms) {
  if (ms < 1000) return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${formatNumber(Math.round(ms / 60_000))} min`
}

/**
 * Returns a string unchanged and any other value as JSON, indented if it exceeds 100 characters.
 * @param {unknown} value
 */
export function formatValue(value) {
  if (typeof value === 'string') return value
  const compactJson = JSON.stringify(value) ?? ''
  return compactJson.length <= 100 ? compactJson : JSON.stringify(value, null, 2)
}

/**
 * Converts the snake_case `name` to space-separated words.
 * @param {string} name
 */
export const formatSnakeCase = (name) => name.replaceAll('_', ' ')
