// Browser tests of the live viewer. `main.rs` starts the mocks and passes their URLs in the environment.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { connect } from 'node:net'
import { env } from 'node:process'
import { test } from 'node:test'
import {
  MARKUP,
  assertMarkupIsEscaped,
  getDescriptionList,
  getTable,
  getTexts,
  openPage,
  selectRequest,
} from './browser.mjs'

const API_KEY = 'sk-never-shown'
const createUserMessage = (content) => ({ role: 'user', content })
const createTool = (name) => ({
  type: 'function',
  function: { name, description: `Does ${name}.`, parameters: { type: 'object' } },
})

/** Creates the scope `name` on the mock and sets its script. */
async function createScope(name, script) {
  const url = `${env.MOCK}/scopes/${name}`
  const scriptResponse = await fetch(`${url}/_mock/script`, { method: 'PUT', body: JSON.stringify(script) })
  assert.equal(scriptResponse.status, 204, await scriptResponse.text())
  const sendChat = async (messages, extraFields) => {
    const body = JSON.stringify({ model: 'm', messages, ...extraFields })
    const response = await fetch(`${url}/v1/chat/completions`, {
      method: 'POST',
      body,
      headers: { authorization: `Bearer ${API_KEY}` },
    })
    return (await response.json()).choices?.[0].message
  }
  const fetchRequestIds = async () => (await (await fetch(`${url}/_mock/requests`)).json()).requests.map(({ id }) => id)
  return { url, sendChat, fetchRequestIds }
}

test('lists subagents, retries and side requests, with unanswered requests first', async (t) => {
  const { url, sendChat, fetchRequestIds } = await createScope('subagents', {
    rules: [
      { name: 'child', when: { prompt: 'Audit' }, turns: [{ think: 'Hm.', say: 'Clean.' }] },
      {
        name: 'parent',
        when: { prompt: 'Delegate' },
        turns: [{ attempts: ['rate_limit'], call: { name: 'task', args: { prompt: 'Audit it.' } } }, { say: 'Done.' }],
      },
    ],
  })
  const tools = [createTool('task')]
  await sendChat([createUserMessage('Delegate.')], { tools })
  const callMessage = await sendChat([createUserMessage('Delegate.')], { tools })
  await sendChat([createUserMessage('Audit it.\nAnd report back.')])
  await sendChat(
    [
      createUserMessage('Delegate.'),
      callMessage,
      { role: 'tool', tool_call_id: callMessage.tool_calls[0].id, content: 'Clean.' },
    ],
    {
      tools,
    },
  )
  await fetch(`${url}/v1/models`, { headers: { authorization: `Bearer ${API_KEY}` } })
  await sendChat([createUserMessage('Delegat.')])
  const [rateLimitedId, retryId, childId, finalId, modelsId, unscriptedId] = await fetchRequestIds()

  const { page } = await openPage(t, url)
  assert.equal(page.url(), `${url}/_mock/`)
  const [errorText] = await getTexts(page, `.request[data-id="${unscriptedId}"] .error-details pre`)
  assert.match(errorText, /The nearest rule is `parent`/)
  const lanes = await getTable(page, '.lane', 'b, .badge, .truncated')
  const [unscriptedLane, parentLane, childLane] = lanes.map(([name]) => name)
  assert.deepEqual(lanes, [
    [unscriptedLane, 'Delegat.'],
    [parentLane, 'Delegate.'],
    [childLane, `child of ${parentLane}`, 'Audit it.'],
    ['Other requests', ''],
  ])
  assert.deepEqual(await getTable(page, '.row', '.request-id, .badge, .rule'), [
    [`${unscriptedId}`, 'unscripted', ''],
    [`${rateLimitedId}`, 'rate_limit', 'parent · turn 1'],
    [`${retryId}`, 'attempt 2', 'parent · turn 1'],
    [`${finalId}`, 'parent · turn 2'],
    [`${childId}`, 'child · turn 1'],
    [`${modelsId}`, 'models', ''],
  ])

  const view = await selectRequest(page, finalId)
  assert.deepEqual(await getTable(view, '.message', '.role b, .badge, .caption, pre'), [
    ['user', 'Delegate.'],
    ['assistant', 'new', 'calls task', 'Audit it.'],
    ['tool', 'new', 'result of task', 'Clean.'],
    ['reply', 'Done.'],
  ])
  assert.deepEqual(await getTexts(view, '.changes'), [`Since request ${retryId}: 2 messages added, nothing rewritten.`])
  assert.equal((await getDescriptionList(view, '.metadata')).Usage, '3 in, 5 out')
  await view.getByText('1 tool').click()
  await view.locator('.details-body summary', { hasText: 'task' }).click()
  assert.deepEqual(
    JSON.parse((await getTexts(view, '.details-body .details-body pre'))[0]),
    createTool('task').function,
  )
  await view.getByText('Headers').click()
  assert.equal((await getDescriptionList(view, '.details-body > .values')).authorization, '[redacted]')
  assert.ok(!(await page.content()).includes(API_KEY))

  await t.test('supports keyboard navigation', async () => {
    const getSelectedId = () => page.locator('[aria-selected="true"]').getAttribute('data-id')
    await page.keyboard.press('/')
    await page.keyboard.type('PARENT attempt')
    assert.deepEqual(await getTexts(page, '.row .request-id'), [`${retryId}`])
    await page.keyboard.press('ControlOrMeta+a')
    await page.keyboard.press('Backspace')
    await page.keyboard.press('Tab')
    for (const [key, id] of [
      ['Home', unscriptedId],
      ['ArrowUp', unscriptedId],
      ['ArrowDown', rateLimitedId],
      ['k', unscriptedId],
      ['End', modelsId],
      ['ArrowUp', childId],
    ]) {
      await page.keyboard.press(key)
      assert.equal(await getSelectedId(), `${id}`, key)
    }
    assert.deepEqual(await getTexts(page, `.request[data-id="${childId}"] .reply pre`), ['Hm.', 'Clean.'])
    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key)
    assert.equal((await getDescriptionList(page, '.details-body > .values')).authorization, '[redacted]')
  })

  await t.test('supports both color schemes and a narrow viewport', async () => {
    const classifyColors = async (colorScheme) => {
      await page.emulateMedia({ colorScheme })
      const colors = await page.evaluate(() => {
        const { color, backgroundColor } = globalThis.getComputedStyle(globalThis.document.body)
        return [color, backgroundColor]
      })
      return colors.map((color) => (Number(color.match(/\d+/)[0]) > 128 ? 'light' : 'dark'))
    }
    assert.deepEqual(
      [await classifyColors('light'), await classifyColors('dark')],
      [
        ['dark', 'light'],
        ['light', 'dark'],
      ],
    )
    await page.setViewportSize({ width: 380, height: 700 })
    const [timeline, detail] = await Promise.all(
      ['.timeline', '.detail'].map((selector) => page.locator(selector).boundingBox()),
    )
    assert.ok(detail.y >= timeline.y + timeline.height && detail.height > 200)
    assert.equal(await page.locator('html').evaluate((root) => root.scrollWidth), 380)
  })
})

test('shows a diff of a rewritten request and escapes markup', async (t) => {
  const { url, sendChat } = await createScope('rewrite', { rules: [{ repeat_last: true, turns: [{ say: MARKUP }] }] })
  const rules = Array.from({ length: 20 }, (_, index) => `Rule ${index}.`)
  const createSystemMessage = (lines) => ({ role: 'system', content: lines.join('\n') })
  const reply = await sendChat([
    createSystemMessage([...rules, 'It is Monday.', 'Be brief.', 'Gone.']),
    createUserMessage(MARKUP),
  ])
  await sendChat([
    createSystemMessage([...rules, 'It is Friday.', 'Be brief.']),
    createUserMessage(MARKUP),
    reply,
    createUserMessage('More.'),
  ])

  const { page, errors } = await openPage(t, `${url}/_mock`)
  assert.deepEqual(await getTable(page, '.comparison tbody tr', 'td'), [
    ['18 unchanged lines'],
    ['Rule 18.', 'Rule 18.'],
    ['Rule 19.', 'Rule 19.'],
    ['It is Monday.', 'It is Friday.'],
    ['Be brief.', 'Be brief.'],
    ['Gone.', ''],
  ])
  assert.deepEqual(await getTexts(page, '.comparison :is(del, ins)'), ['Mon', 'Fri', 'Gone.'])
  assert.deepEqual(await getTexts(page, '.row .badge'), ['diverged'])
  assert.deepEqual(await getTexts(page, '.message pre'), [MARKUP, MARKUP, 'More.', MARKUP])
  await assertMarkupIsEscaped(page)

  // The Trusted Types policy rejects any assignment to `innerHTML`.
  await assert.rejects(
    page.locator('main').evaluate((main) => (main.innerHTML = '<b></b>')),
    /TrustedHTML/,
  )
  errors.length = 0
})

test('updates when a held request completes and when the journal is reset', async (t) => {
  const { url, sendChat } = await createScope('held', { rules: [{ turns: [{ hold: 'go', say: 'At last.' }] }] })
  const { page } = await openPage(t, `${url}/`)
  await page.locator('.empty').waitFor()
  assert.deepEqual(await getTexts(page, '.empty code'), [`${url}/v1`])
  assert.deepEqual(await getTexts(page, '.problems .badge'), ['unused turn'])

  const pendingReply = sendChat([createUserMessage('Wait.')])
  assert.deepEqual(await getTexts(page, '.row .badge'), ['pending'])
  await fetch(`${url}/_mock/release/go`, { method: 'POST' })
  await pendingReply
  await page.locator('.row .badge').waitFor({ state: 'detached' })
  assert.deepEqual(await getTexts(page, '.reply pre'), ['At last.'])

  await fetch(`${url}/_mock/reset`, { method: 'POST' })
  await page.locator('.row').waitFor({ state: 'detached' })
})

test('renders only the visible rows of 10,000 requests and fetches only new rows', async (t) => {
  const { url, sendChat } = await createScope('many', 'success')
  // The requests are pipelined, because 10,000 `fetch` calls would dominate the run time.
  const socket = connect(new URL(url).port, '127.0.0.1').resume()
  for (let index = 1; index <= 10_000; index++) {
    const body = JSON.stringify({ model: 'm', messages: [createUserMessage(`Question ${index}.`)] })
    const headerLines = `content-length: ${body.length}\r\nconnection: ${index === 10_000 ? 'close' : 'keep-alive'}`
    socket.write(
      `POST /scopes/many/v1/chat/completions HTTP/1.1\r\nhost: mock\r\nauthorization: Bearer k\r\n${headerLines}\r\n\r\n${body}`,
    )
  }
  await once(socket, 'close')

  const { page, requestedUrls } = await openPage(t, url)
  const filterRequestedUrls = (kind) => requestedUrls.filter(({ pathname }) => pathname.includes(`/_mock/${kind}`))
  const waitForPrompt = (prompt) => page.locator('.message.user pre', { hasText: prompt }).waitFor()
  await waitForPrompt('Question 10000.')
  assert.deepEqual(await getTexts(page, '.totals .badge'), ['scope many', '10,000 requests'])
  assert.ok((await page.locator('[role="option"]').count()) < 60)
  assert.equal(filterRequestedUrls('requests').length, 1)

  requestedUrls.length = 0
  await sendChat([createUserMessage('One more.')])
  await waitForPrompt('One more.')
  const id = await page.locator('.request').getAttribute('data-id')
  assert.deepEqual(
    new Set(filterRequestedUrls('page/rows').map(({ pathname }) => pathname.split('/').at(-1))),
    new Set([id]),
  )

  await page.locator('.list').press('Home')
  await waitForPrompt('Question 1.')
  await page.fill('input', 'question 7777.')
  assert.deepEqual(await getTexts(page, '.lane .truncated'), ['Question 7777.'])
})

test('requires the same authorization as the control API', async (t) => {
  for (const path of ['/_mock/', '/_mock/page/index', '/_mock/page/rows/1']) {
    const fetchStatus = async (url, headers) => (await fetch(url + path, { method: 'HEAD', headers })).status
    assert.equal(await fetchStatus(env.MOCK), 200)
    assert.equal(await fetchStatus(env.MOCK, { origin: 'http://example.test' }), 403)
    assert.equal(await fetchStatus(env.AUTHENTICATED_MOCK), 401)
  }
  await fetch(`${env.AUTHENTICATED_MOCK}/v1/models`, { headers: { authorization: `Bearer ${API_KEY}` } })
  const { page } = await openPage(t, `${env.AUTHENTICATED_MOCK}/?${new URLSearchParams({ token: env.TOKEN })}`)
  assert.deepEqual(await getTexts(page, '.request header code'), ['GET /v1/models'])
  assert.equal(await page.locator('.row').count(), 1, 'the journal must not record requests from the viewer')
})

test('shows a diff for a tape miss', async (t) => {
  const body = JSON.stringify({ model: 'm', messages: [createUserMessage('List the files.\nThen count them.')] })
  const headers = { authorization: `Bearer ${API_KEY}` }
  await (await fetch(`${env.REPLAYING_MOCK}/v1/chat/completions`, { method: 'POST', body, headers })).text()
  const { page } = await openPage(t, env.REPLAYING_MOCK)
  assert.deepEqual(await getTexts(page, '.row .badge'), ['tape miss'])
  assert.deepEqual(await getTable(page, '.miss tbody tr', 'td'), [
    ['List the files.', 'List the files.'],
    ['Then sort them.', 'Then count them.'],
  ])
  assert.deepEqual(await getTexts(page, '.miss :is(del, ins)'), ['sor', 'coun'])
})
