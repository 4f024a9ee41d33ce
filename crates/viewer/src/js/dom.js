// DOM construction. Strings always become text nodes, so request content is never parsed as HTML.
/** @import { Child } from './types' */

/**
 * Creates an element with `children`.
 * @param {string} selector A tag name with optional classes, such as `div.card.danger`.
 * @param {Child[]} children
 */
export function createElement(selector, ...children) {
  const [tag, ...classes] = selector.split('.')
  const element = document.createElement(tag)
  if (classes.length > 0) element.className = classes.join(' ')
  return setChildren(element, children)
}

/**
 * Replaces the children of `element` and returns it. Flattens nested arrays and skips falsy values.
 * @param {HTMLElement} element
 * @param {Child[]} children
 */
export function setChildren(element, ...children) {
  /** @param {Child} child */
  const appendChild = (child) => {
    if (Array.isArray(child)) child.forEach(appendChild)
    else if (child) element.append(child)
  }
  element.replaceChildren()
  appendChild(children)
  return element
}

/**
 * Sets `attributes` on `element` and returns it.
 * @param {HTMLElement} element
 * @param {Record<string, string | number | boolean>} attributes
 */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value))
  return element
}
