// The code under test. `mock run` sets the SDK's base URL and API key through environment variables.
import Anthropic from '@anthropic-ai/sdk'

/**
 * Streams a summary of `text`. Retries once if the stream ends before `message_stop`.
 * @param {string} text
 * @returns {Promise<string>}
 */
export async function summarizeText(text) {
  const client = new Anthropic()
  for (let attempt = 0; attempt < 2; attempt++) {
    const messages = [{ role: /** @type {const} */ ('user'), content: `Summarize ${text}` }]
    let summary = ''
    for await (const event of await client.messages.create({ model: 'any', max_tokens: 100, stream: true, messages })) {
      if (event.type === 'content_block_delta' && event.delta.type === 'text_delta') summary += event.delta.text
      if (event.type === 'message_stop') return summary
    }
  }
  throw new Error('the stream ended before `message_stop` in both attempts')
}
