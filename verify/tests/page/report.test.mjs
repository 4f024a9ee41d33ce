// Browser tests of the reports that `verify --html` writes. `main.rs` passes the executable's path in `VERIFY`.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { env, execPath } from 'node:process'
import { after, test } from 'node:test'
import { pathToFileURL } from 'node:url'
import {
  MARKUP,
  assertMarkupIsEscaped,
  getDescriptionList,
  getTable,
  getTexts,
  openPage,
  selectRequest,
} from './browser.mjs'

const projectDirectory = mkdtempSync(join(tmpdir(), 'keyless-page-'))
after(() => rmSync(projectDirectory, { recursive: true }))
cpSync(new URL('fixtures', import.meta.url), projectDirectory, { recursive: true })

const writeProjectFile = (name, content) =>
  writeFileSync(join(projectDirectory, name), typeof content === 'string' ? content : JSON.stringify(content))
const readProjectFile = (name) => readFileSync(join(projectDirectory, name), 'utf8')
const openReport = (t, name) => openPage(t, pathToFileURL(join(projectDirectory, name)).href)

function runVerify(expectedExitCode, ...args) {
  const { status, stdout, stderr } = spawnSync(env.VERIFY, args, {
    cwd: projectDirectory,
    env: { ...env, TMPDIR: projectDirectory },
    encoding: 'utf8',
  })
  assert.equal(status, expectedExitCode, stdout + stderr)
  return stdout
}

/** Writes a driver that runs its `args` in a shell. */
function writeDriver(name) {
  const variables = { MOCK: '{{ mock }}', NAME: name, NODE: execPath }
  writeProjectFile(`${name}.yaml`, {
    name,
    decoder: 'text',
    program: 'sh',
    env: variables,
    modes: { turn: { args: ['-c', '$args'] } },
  })
  return `${name}.yaml`
}

const createShellStep = (command, overrides) => ({ run: { id: 'turn', args: [command], ...overrides } })
const createChatStep = (turns, prompt, overrides) =>
  createShellStep('"$NODE" "{{ src }}/chat-client.mjs"', {
    env: { TURNS: `${turns}`, PROMPT: prompt },
    script: 'success',
    ...overrides,
  })
const createClaim = (expression, overrides) => ({ says: 'It passes.', expect: [expression], ...overrides })
const writeCheckFile = (name, scenarios) =>
  writeProjectFile(name, { harness: writeDriver('one'), fixtures: ['chat-client.mjs'], scenarios })

test('initially shows the failed claim of a faulty plugin on the real harness', async (t) => {
  runVerify(1, 'words.yaml', '--html', 'words.html')
  const { page, requestedUrls } = await openReport(t, 'words.html')
  assert.deepEqual(await getTexts(page, '.entry .badge'), ['fail', 'pass', 'pass', 'pass'])
  assert.deepEqual(await getTexts(page, '.cause .expression'), ['turn.tool_calls[1].result == "4 words"'])
  assert.deepEqual(await getDescriptionList(page, '.cause .values'), { 'turn.tool_calls[1].result': '"3 words"' })
  assert.deepEqual(await getTexts(page, '.hint'), ['Hint Split on any white space, not only on spaces.'])
  assert.deepEqual(await getTexts(page, '.step > details > summary .badge'), ['exit 0', 'completed'])
  assert.equal(
    (await getDescriptionList(page, '.step .pairs')).Stderr,
    'word-count: split notes.txt into ["one","two\\nthree","four"]',
  )
  assert.deepEqual((await getTable(page, '.calls tbody tr', 'code, pre'))[1], ['word_count', 'notes.txt', '3 words'])
  assert.deepEqual(await getTable(page, '.lane', 'b, .badge'), [['c1'], ['c2', 'child of c1']])
  assert.deepEqual(
    (await getTexts(page, '.row .badge')).filter((label) => label !== 'title'),
    ['rate_limit', 'attempt 2'],
  )
  assert.ok((await getTexts(page, '.result pre')).includes('3 words'))
  assert.equal(requestedUrls.length, 1, 'the report must load no other resource')

  await page.getByRole('listbox', { name: 'claims' }).press('ArrowDown')
  assert.deepEqual(await getTexts(page, 'h2'), ['words/tool-is-offered'])
  await page.reload()
  assert.deepEqual(await getTexts(page, 'h2'), ['words/tool-is-offered'])
})

test('explains an unscripted request, escapes markup and redacts API keys', async (t) => {
  const script = { rules: [{ name: 'once', turns: [{ say: MARKUP }] }] }
  const steps = [createShellStep('true', { id: 'before' }), createChatStep(2, MARKUP, { script })]
  writeCheckFile('markup.yaml', {
    s: { steps, claims: { c: createClaim('turn.exit == 0', { says: MARKUP, hint: MARKUP }) } },
  })
  runVerify(1, 'markup.yaml', '--html', 'markup.html')
  const { page } = await openReport(t, 'markup.html')
  assert.deepEqual(await getTexts(page, '.description'), [MARKUP])
  assert.deepEqual(await getTexts(page, '.step > details[open] > summary :is(code, .badge)'), [
    'turn',
    'exit 7',
    '1 unanswered',
  ])
  assert.deepEqual(await getDescriptionList(page, '.step .pairs'), { Stderr: `request failed for ${MARKUP}` })
  assert.match((await getTexts(page, '.request .error-details pre'))[0], /the request is for turn 2, but the rule ends at turn 1/)
  assert.deepEqual(await getTexts(page, '.message pre'), [`1: ${MARKUP}`, MARKUP, `2: ${MARKUP}`])
  await assertMarkupIsEscaped(page)
  await page.getByText('Headers').click()
  assert.equal((await getDescriptionList(page, '.details-body > .values')).authorization, '[redacted]')
  assert.ok(!readProjectFile('markup.html').includes('sk-never-shown'))
})

test('report size is linear in the turn count, and request bodies are complete', async (t) => {
  const prompt = 'Tell me more. '.repeat(20)
  const sizes = [1, 41, 81].map((turns) => {
    writeCheckFile('long.yaml', {
      s: { steps: [createChatStep(turns, prompt)], claims: { c: createClaim(`size(turn.requests) == ${turns}`) } },
    })
    runVerify(0, 'long.yaml', '--html', 'long.html')
    return readProjectFile('long.html').length
  })
  const [firstGrowth, secondGrowth] = [sizes[1] - sizes[0], sizes[2] - sizes[1]]
  assert.ok(secondGrowth < firstGrowth * 1.05 && secondGrowth < 40 * 2000, `sizes: ${sizes}`)

  const { page } = await openReport(t, 'long.html')
  const view = await selectRequest(page, 80)
  await view.getByText('Body').click()
  const turns = Array.from({ length: 80 }, (_, turn) => [`${turn + 1}: ${prompt}`, 'mock response recovered'])
  const { messages } = JSON.parse((await getTexts(view, '.details-body > pre'))[0])
  assert.deepEqual(
    messages.map(({ content }) => content),
    ['Be thorough. '.repeat(1000), ...turns.flat().slice(0, -1)],
  )
})

test('qualify report lists missed mutants first', async (t) => {
  const createMutant = (command) => ({ step: 'turn', set: 'args.0', to: command, breaks: ['greets'] })
  const claims = { greets: createClaim('turn.text == "hello"'), exits: createClaim('turn.exit == 0') }
  writeCheckFile('q.yaml', {
    s: {
      steps: [createShellStep('echo hello')],
      claims,
      mutants: { changed: createMutant('echo bye'), equivalent: createMutant('echo  hello') },
    },
  })
  runVerify(1, 'qualify', 'q.yaml', '--html', 'q.html')
  const { page } = await openReport(t, 'q.html')
  assert.deepEqual(await getTable(page, '.entry', '.badge, b'), [
    ['missed', 'equivalent'],
    ['no mutant', 'q/exits'],
    ['caught', 'changed'],
  ])
  assert.deepEqual(await getTexts(page, '.error-details pre'), ['still true: q/greets'])
  await page.locator('.list').press('End')
  assert.deepEqual(await getDescriptionList(page, '.cause .values'), { 'turn.text': '"bye"' })
  await page.getByRole('link', { name: 'claims' }).press('Enter')
  assert.deepEqual(await getTexts(page, '.claim h2'), ['q/greets'])
})

test('merge report shows the evidence of shards, or a notice if it is unavailable', async (t) => {
  const createScenario = (name, command) => ({
    steps: [createShellStep(command)],
    claims: { [name]: createClaim('turn.exit == 0') },
  })
  writeCheckFile('m.yaml', {
    a: createScenario('passing', 'true'),
    b: createScenario('failing', 'seq 200 >&2; exit 3'),
  })
  writeProjectFile('1.jsonl', runVerify(0, 'm.yaml', '--json', '--shard', '1/2'))
  writeProjectFile('2.jsonl', runVerify(1, 'm.yaml', '--json', '--shard', '2/2'))
  runVerify(1, 'merge', '1.jsonl', '2.jsonl', '--html', 'm.html')
  const { page } = await openReport(t, 'm.html')
  assert.deepEqual(await getTexts(page, '.entry b'), ['m/failing', 'm/passing'])
  const lines = Array.from({ length: 200 }, (_, line) => line + 1)
  assert.deepEqual(await getTexts(page, '.step .pairs pre'), [
    `${lines.slice(0, 8).join('\n')} …`,
    `… ${lines.slice(-6).join('\n')}`,
  ])
  await page.getByRole('button', { name: 'Show all' }).press('Enter')
  assert.deepEqual(await getTexts(page, '.step .pairs pre'), [lines.join('\n')])
  await page.locator('.entry', { hasText: 'm/passing' }).click()
  assert.deepEqual(await getTexts(page, '.claim > p.muted'), ['This report has no evidence of the scenario.'])

  rmSync(JSON.parse(readProjectFile('2.jsonl').split('\n')[0]).evidence)
  runVerify(1, 'merge', '1.jsonl', '2.jsonl', '--html', 'no-evidence.html')
  await page.goto(pathToFileURL(join(projectDirectory, 'no-evidence.html')).href)
  assert.match((await getDescriptionList(page, '.claim > .pairs'))['Stderr of turn'], /199\n200$/)
})

test('matrix report has one column per harness, and each cell links to its claim', async (t) => {
  const claims = {
    exits: createClaim('turn.exit == 0'),
    named: createClaim('turn.text == "one"', { observe: { name: 'turn.text' } }),
  }
  writeCheckFile('x.yaml', { s: { steps: [createShellStep('echo $NAME')], claims } })
  writeProjectFile('one.jsonl', runVerify(0, 'x.yaml', '--json'))
  writeProjectFile('two.jsonl', runVerify(1, 'x.yaml', '--json', '--harness', writeDriver('two')))
  runVerify(0, 'matrix', 'one.jsonl', 'two.jsonl', '--html', 'x.html')
  const { page } = await openReport(t, 'x.html')
  assert.deepEqual(await getTexts(page, '.matrix thead th'), ['Claim', 'one@local', 'two@local'])
  assert.deepEqual(await getTable(page, '.matrix tbody tr', 'b, .badge, .truncated'), [
    ['x/named', 'pass', 'name: "one"', 'fail', 'name: "two"'],
    ['x/exits', 'pass', 'pass'],
  ])
  await page.getByRole('link', { name: 'fail: x/named on two@local' }).press('Enter')
  assert.deepEqual(await getDescriptionList(page, '.cause .values'), { 'turn.text': '"two"' })
  await page.goBack()
  await page.getByRole('link', { name: 'pass: x/exits on two@local' }).click()
  assert.deepEqual(
    [await getTexts(page, '.claim h2'), (await getDescriptionList(page, '.claim > .metadata')).Harness],
    [['x/exits'], 'two@local'],
  )
})
