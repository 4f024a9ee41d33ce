import { expect, test } from 'vitest'
import { summarizeText } from './summarize.mjs'

async function fetchFaultsByRule(rule) {
  const response = await fetch(`${process.env.MOCK_URL}/_mock/requests?rule=${rule}`)
  return (await response.json()).requests.map((request) => request.fault)
}

test('concatenates the text deltas', async () => {
  expect(await summarizeText('a short story')).toBe('Once upon a time, é🦀.')
  expect(await fetchFaultsByRule('complete')).toEqual([null])
})

test('retries a truncated stream', async () => {
  expect(await summarizeText('a flaky story')).toBe('The whole story.')
  expect(await fetchFaultsByRule('truncated-once')).toEqual(['partial_eof', null])
})
