// UI components that the views share.
/** @import { Child, Tone } from './types' */
import { createElement, setAttributes, setChildren } from './dom.js'
import { formatCount, formatValue } from './format.js'

/** For each excerpt mode, the number of leading and trailing lines that a collapsed text displays. */
const EXCERPT_LINE_COUNTS = { head: [14, 0], headAndTail: [8, 6], firstLine: [1, 0] }
const MAX_LINE_CHARS = 160

/**
 * Renders `label` in the color of `tone`.
 * @param {string} label
 * @param {Tone} tone
 */
export const renderBadge = (label, tone = 'neutral') => createElement(`span.badge.${tone}`, label)

/**
 * Renders a button that calls `onClick`.
 * @param {string} label
 * @param {() => void} onClick
 */
export function renderButton(label, onClick) {
  const element = setAttributes(createElement('button', label), { type: 'button' })
  element.addEventListener('click', onClick)
  return element
}

/**
 * Renders a `<details>` element that calls `renderContent` when it is first opened.
 * @param {Child} label
 * @param {() => Child} renderContent
 */
export function renderCollapsible(label, renderContent, isOpen = false) {
  const details = createElement('details', createElement('summary', label))
  const populateDetails = () =>
    details.childElementCount === 1 && details.append(createElement('div.details-body', renderContent()))
  details.addEventListener('toggle', populateDetails)
  details.toggleAttribute('open', isOpen)
  if (isOpen) populateDetails()
  return details
}

/**
 * Renders `text` preformatted. A long text is collapsed to an excerpt, with a button that expands it.
 * @param {string} text
 * @param {keyof typeof EXCERPT_LINE_COUNTS} excerptMode
 */
export function renderText(text, excerptMode = 'head') {
  const [headLineCount, tailLineCount] = EXCERPT_LINE_COUNTS[excerptMode]
  const head = text
    .slice(0, headLineCount * MAX_LINE_CHARS)
    .split('\n')
    .slice(0, headLineCount)
    .join('\n')
  const tail =
    tailLineCount > 0
      ? text
          .slice(-tailLineCount * MAX_LINE_CHARS)
          .split('\n')
          .slice(-tailLineCount)
          .join('\n')
      : ''
  if (text.length - head.length - tail.length < MAX_LINE_CHARS)
    return createElement('div.text', createElement('pre', text))
  const block = createElement('div.text')
  const expandButton = renderButton(`Show all ${formatCount(text.length, 'character')}`, () => {
    setAttributes(setChildren(block, createElement('pre', text)), { tabindex: -1 }).focus({ preventScroll: true })
  })
  return setChildren(block, createElement('pre', head, ' …'), expandButton, tail && createElement('pre', '… ', tail))
}

/**
 * Renders `pairs` as a description list, and omits those with a falsy value.
 * @param {[string, Child][]} pairs
 * @param {'metadata' | 'pairs' | 'values'} className
 */
export function renderDescriptionList(pairs, className = 'pairs') {
  const items = pairs
    .filter(([, value]) => value)
    .map(([name, value]) => createElement('div', createElement('dt', name), createElement('dd', value)))
  return items.length > 0 && createElement(`dl.${className}`, items)
}

/**
 * Renders a tool call's arguments by name, which preserves the line breaks in string arguments.
 * @param {unknown} input
 */
export function renderArguments(input) {
  const fields = typeof input === 'object' && input !== null && !Array.isArray(input) ? Object.entries(input) : []
  return (
    renderDescriptionList(
      fields.map(([name, value]) => [name, renderText(formatValue(value))]),
      'values',
    ) || renderText(formatValue(input))
  )
}

/**
 * Renders a search input that passes a predicate to `onChange`. The `/` key focuses the first input on the page.
 * @param {string} label
 * @param {(matches: (text: string) => boolean) => void} onChange
 */
export function renderFilterInput(label, onChange) {
  const input = document.createElement('input')
  input.addEventListener('input', () => {
    const words = input.value.toLowerCase().split(/\s+/)
    onChange((text) => words.every((word) => text.toLowerCase().includes(word)))
  })
  return setAttributes(input, { type: 'search', placeholder: label, 'aria-label': label })
}

/**
 * Renders the page header with `children` after the title.
 * @param {Child[]} children
 */
export const renderTopBar = (...children) => createElement('header.top-bar', createElement('h1', 'Keyless'), children)
