export const name = 'webhook'
export const inject = ['webServer', 'sessionController']

/**
 * Starts a session for each GitHub delivery to `/hook` that is signed with `HOOK_SECRET`.
 * @param {any} ctx
 */
export function apply(ctx) {
  const secret = process.env.HOOK_SECRET
  if (!secret) throw new Error('HOOK_SECRET is not set')
  const handler = async (request, response) => {
    // TODO: answer 400 if there is no signature, and 401 if it does not match the body.
    // TODO: otherwise create a session and queue a prompt that holds the title, before answering.
    response.writeHead(202).end()
  }
  ctx.effect(() => ctx.webServer.register({ kind: 'exact', path: '/hook', handler }))
}
