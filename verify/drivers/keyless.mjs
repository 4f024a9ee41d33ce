// Helpers for dsh probe plugins. A probe reports raw facts, and claims evaluate them.
import { randomUUID } from 'node:crypto'
import { appendFileSync } from 'node:fs'

/**
 * Adds facts to the running step's evidence.
 * @param {Record<string, unknown>} facts
 */
export function report(facts) {
  appendFileSync(process.env.KEYLESS_FACTS ?? '', `${JSON.stringify(facts)}\n`)
}

/**
 * Runs `body` once the harness is ready, reports what it returns, and shuts the harness down.
 * If `body` throws, the harness exits with status 70, which `verify` reports as an infrastructure error.
 * @param {any} ctx
 * @param {() => Promise<Record<string, unknown> | void>} body
 * @param {{ stay?: boolean }} [options] `stay` leaves the harness running, for a `start` step.
 */
export function probe(ctx, body, { stay = false } = {}) {
  // An idle harness exits by itself and skips disposers, so a timer keeps the event loop alive.
  ctx.effect(() => {
    const timer = setInterval(() => {}, 60_000)
    return () => clearInterval(timer)
  })
  ctx.get('appReady').onReady(async () => {
    try {
      report((await body()) ?? {})
      if (!stay) ctx.get('appExit')(0)
    } catch (error) {
      report({ probe_error: error instanceof Error ? error.stack : String(error) })
      ctx.get('appExit')(70)
    }
  })
}

/**
 * Runs `action` and returns its result or its error message as `{value, error}`. The other field is null.
 * @param {() => unknown} action
 * @returns {Promise<{ value: unknown, error: string | null }>}
 */
export async function attempt(action) {
  try {
    return { value: (await action()) ?? null, error: null }
  } catch (error) {
    return { value: null, error: error instanceof Error ? error.message : String(error) }
  }
}

const agentOptions = { provider: 'deepseek-official', model: 'deepseek-flash' }

/**
 * Creates an agent in the working directory. Requires `agents` in the plugin's `inject`.
 * @param {any} ctx
 * @param {Record<string, unknown>} [options] Overrides, such as `sessionId` or `meta`.
 * @returns {Promise<any>}
 */
export async function createAgent(ctx, options = {}) {
  const defaults = { sessionId: `session-${randomUUID()}`, meta: { cwd: process.cwd() }, agentOptions }
  return (await ctx.agents.create({ ...defaults, ...options })).agent
}

/**
 * Resumes a stored session.
 * @param {any} ctx
 * @param {string} sessionId
 * @returns {Promise<any>}
 */
export async function resumeAgent(ctx, sessionId) {
  return (await ctx.agents.resume({ resumeSessionId: sessionId, agentOptions })).agent
}

/**
 * Sends a user message, waits for the turn to end, and flushes the log.
 * @param {any} ctx
 * @param {any} agent
 * @param {string} text
 */
export async function takeTurn(ctx, agent, text) {
  const { createUserMessage } = await import('@deepseek-ai/dsh-llm')
  agent.followup(createUserMessage({ content: [{ type: 'text', text }], source: { kind: 'user' } }))
  await agent.whenIdle()
  await ctx.get('sessions').flush(agent.session)
}
