import { createHmac, randomUUID, timingSafeEqual } from 'node:crypto'
import { buffer } from 'node:stream/consumers'

export const name = 'webhook'
export const inject = ['webServer', 'sessionController']

const MAX_BODY_BYTES = 65_536

function isSigned(body, signature, secret) {
  const expected = Buffer.from(`sha256=${createHmac('sha256', secret).update(body).digest('hex')}`)
  const given = Buffer.from(signature)
  return given.length === expected.length && timingSafeEqual(given, expected)
}

function issueTitle(body) {
  try {
    return JSON.parse(body.toString()).issue.title
  } catch {
    return undefined
  }
}

async function startSession(ctx, text) {
  const sessionId = `webhook-${randomUUID()}`
  await ctx.sessionController.create({ sessionId, cwd: process.cwd() })
  const request = { requestId: randomUUID(), sessionId, mode: 'queue', content: [{ type: 'text', text }] }
  await ctx.sessionController.prompt(request, new AbortController().signal)
}

/** Handles one delivery and gives the status to answer with. */
async function receive(ctx, request, secret) {
  const signature = request.headers['x-hub-signature-256']
  if (!signature) return 400
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) return 413
  const body = await buffer(request)
  if (!isSigned(body, signature, secret)) return 401
  const title = issueTitle(body)
  if (typeof title !== 'string') return 400
  await startSession(ctx, `Triage this issue: ${title}`)
  return 202
}

/**
 * Starts a session for each GitHub delivery to `/hook` that is signed with `HOOK_SECRET`.
 * @param {any} ctx
 */
export function apply(ctx) {
  const secret = process.env.HOOK_SECRET
  if (!secret) throw new Error('HOOK_SECRET is not set')
  const handler = async (request, response) => {
    response.writeHead(await receive(ctx, request, secret)).end()
  }
  ctx.effect(() => ctx.webServer.register({ kind: 'exact', path: '/hook', handler }))
}
