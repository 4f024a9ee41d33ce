// Playwright helpers. Each test file shares one headless Chromium; a page error or cross-origin request fails the test.
import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { delimiter, join } from 'node:path'
import { env } from 'node:process'
import { after } from 'node:test'

// `require` searches NODE_PATH; `import` does not.
const { chromium } = createRequire(import.meta.url)('playwright-core')

const TIMEOUT_MS = 180_000
const EXECUTABLE_NAMES = ['chromium', 'chromium-browser', 'google-chrome']

/** Text that would run a script or end the data element if the viewer parsed it as HTML. */
export const MARKUP =
  '</script><!-- <script>window.ran = 1</script> <img src=x onerror="window.ran = 1"> &amp; \u2028 {data}'

const candidatePaths = EXECUTABLE_NAMES.flatMap((name) =>
  env.PATH.split(delimiter).map((directory) => join(directory, name)),
)
const executablePath = env.CHROMIUM || candidatePaths.find(existsSync)
assert.ok(executablePath, 'these tests need Chromium: add it to PATH, or set CHROMIUM to its executable')
const browser = await chromium.launch({
  executablePath,
  timeout: TIMEOUT_MS,
  args: [
    '--disable-gpu',
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
  ],
})
after(() => browser.close())

/** Opens `url` in a page that closes after `test`. `requestedUrls` and `errors` accumulate while it is open. */
export async function openPage(test, url) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } })
  page.setDefaultTimeout(TIMEOUT_MS)
  const [requestedUrls, errors] = [[], []]
  page.on('request', (request) => requestedUrls.push(new URL(request.url())))
  page.on('pageerror', (error) => errors.push(error.message))
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()))
  test.after(async () => {
    await page.close()
    assert.deepEqual(errors, [])
    assert.deepEqual(
      requestedUrls.filter(({ origin }) => origin !== new URL(url).origin),
      [],
    )
  })
  await page.goto(url)
  return { page, requestedUrls, errors }
}

/** Waits for `selector` to match in `container`, and returns the text of each match. */
export async function getTexts(container, selector) {
  await container.locator(selector).first().waitFor({ state: 'attached' })
  return container.locator(selector).allTextContents()
}

/** Returns, for each match of `selector`, the texts of its descendants that match `cellSelector`. */
export async function getTable(container, selector, cellSelector) {
  await container.locator(selector).first().waitFor({ state: 'attached' })
  return container
    .locator(selector)
    .evaluateAll(
      (rows, cellSelector) =>
        rows.map((row) => [...row.querySelectorAll(cellSelector)].map((cell) => cell.textContent)),
      cellSelector,
    )
}

/** Returns the terms and descriptions of the `<dl>` elements that match `selector`, as an object. */
export const getDescriptionList = async (container, selector) =>
  Object.fromEntries(await getTable(container, `${selector} > div`, 'dt, dd'))

/** Clicks request `id` in the timeline, and returns the locator of its detail view. */
export async function selectRequest(page, id) {
  await page.click(`.row[data-id="${id}"]`)
  const view = page.locator(`.request[data-id="${id}"]`)
  await view.waitFor()
  return view
}

/** Asserts that no part of `MARKUP` was parsed as HTML. */
export async function assertMarkupIsEscaped(page) {
  assert.equal(await page.locator('img').count(), 0)
  assert.equal(await page.locator('script').count(), 2)
  assert.equal(await page.evaluate(() => globalThis.ran), undefined)
}
