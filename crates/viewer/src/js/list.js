// A virtualized list box, which renders only the visible rows.
import { createElement, setAttributes, setChildren } from './dom.js'

const OVERSCAN_ROW_COUNT = 8
let listCount = 0

/**
 * A single-selection list with fixed-height rows and keyboard navigation.
 * @template Item
 */
export class VirtualList {
  /** @type {Item[]} */
  #items = []
  #selectedIndex = -1
  #id = `list-${++listCount}`
  #canvas = createElement('div.canvas')
  #options

  /**
   * @param {object} options
   * @param {string} options.label
   * @param {number} options.rowHeight In pixels.
   * @param {(item: Item) => HTMLElement} options.render
   * @param {(item: Item) => void} options.onSelect
   * @param {(item: Item) => boolean} [options.isHeading] Headings cannot be selected.
   */
  constructor(options) {
    this.#options = options
    this.element = setAttributes(createElement('div.list', this.#canvas), {
      role: 'listbox',
      tabindex: 0,
      'aria-label': options.label,
    })
    this.element.addEventListener('scroll', () => this.#renderRows())
    this.element.addEventListener('keydown', (event) => this.#handleKeyDown(event))
    // `click` would not fire if the rows were re-rendered between `mousedown` and `mouseup`.
    this.#canvas.addEventListener('mousedown', (event) => {
      event.preventDefault()
      this.element.focus({ preventScroll: true })
      this.#selectIndex(Math.floor((event.clientY - this.#canvas.getBoundingClientRect().top) / options.rowHeight), 1)
    })
    new ResizeObserver(() => this.scrollToSelection()).observe(this.element)
  }

  /**
   * @param {Item[]} items
   * @param {(item: Item) => boolean} isSelected
   */
  setItems(items, isSelected) {
    this.#items = items
    this.#selectedIndex = items.findIndex(isSelected)
    this.#canvas.style.height = `${items.length * this.#options.rowHeight}px`
    this.#renderRows()
  }

  /** Scrolls the selected row and its predecessor into view. */
  scrollToSelection() {
    const { element } = this
    const { rowHeight } = this.#options
    if (this.#selectedIndex >= 0) {
      const top = this.#selectedIndex * rowHeight
      element.scrollTop = Math.max(Math.min(element.scrollTop, top - rowHeight), top + rowHeight - element.clientHeight)
    }
    this.#renderRows()
  }

  /** @param {KeyboardEvent} event */
  #handleKeyDown(event) {
    const pageRowCount = Math.floor(this.element.clientHeight / this.#options.rowHeight)
    /** @type {Record<string, number>} */
    const stepByKey = {
      ArrowDown: 1,
      j: 1,
      ArrowUp: -1,
      k: -1,
      PageDown: pageRowCount,
      PageUp: -pageRowCount,
      End: Infinity,
      Home: -Infinity,
    }
    const step = stepByKey[event.key]
    if (!step || event.ctrlKey || event.metaKey || event.altKey) return
    event.preventDefault()
    const targetIndex = Math.max(0, Math.min(this.#items.length - 1, this.#selectedIndex + step))
    this.#selectIndex(targetIndex, targetIndex === 0 ? 1 : Math.sign(step))
  }

  /**
   * @param {number} index
   * @param {number} direction The step (1 or -1) to take if the item at `index` is a heading.
   */
  #selectIndex(index, direction) {
    const item = this.#items[index]
    if (item === undefined) return
    if (this.#options.isHeading?.(item)) {
      this.#selectIndex(index + direction, index + direction === 0 ? 1 : direction)
    } else if (index !== this.#selectedIndex) {
      this.#selectedIndex = index
      this.scrollToSelection()
      this.#options.onSelect(item)
    }
  }

  #renderRows() {
    const { rowHeight, render, isHeading } = this.#options
    const firstIndex = Math.max(0, Math.floor(this.element.scrollTop / rowHeight) - OVERSCAN_ROW_COUNT)
    const rowCount = Math.ceil(this.element.clientHeight / rowHeight) + 2 * OVERSCAN_ROW_COUNT
    const rows = this.#items.slice(firstIndex, firstIndex + rowCount).map((item, offset) => {
      const index = firstIndex + offset
      const row = render(item)
      row.style.top = `${index * rowHeight}px`
      row.style.height = `${rowHeight}px`
      return setAttributes(row, {
        id: `${this.#id}-${index}`,
        role: 'option',
        'aria-posinset': index + 1,
        'aria-setsize': this.#items.length,
        ...(isHeading?.(item) ? { 'aria-disabled': true } : { 'aria-selected': index === this.#selectedIndex }),
      })
    })
    setChildren(this.#canvas, rows)
    setAttributes(this.element, {
      'aria-activedescendant': this.#selectedIndex < 0 ? '' : `${this.#id}-${this.#selectedIndex}`,
    })
  }
}
