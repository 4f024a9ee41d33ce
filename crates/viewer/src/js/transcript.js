// Renders a request's system prompt, tools, messages and reply as a transcript.
/** @import { Call, Child, Entry, Message, Reply } from './types' */
import { createElement } from './dom.js'
import { formatCount, formatSnakeCase } from './format.js'
import { renderArguments, renderBadge, renderCollapsible, renderText } from './widgets.js'

const MAX_EXPANDED_MESSAGE_COUNT = 8

/**
 * Returns the first object in `value` whose `name` matches, which locates a tool definition in any dialect.
 * @param {unknown} value
 * @param {string} name
 * @returns {object | undefined}
 */
function findToolDefinition(value, name) {
  if (typeof value !== 'object' || value === null) return undefined
  if ('name' in value && value.name === name) return value
  return Object.values(value)
    .map((child) => findToolDefinition(child, name))
    .find(Boolean)
}

/**
 * Formats the definition of the tool `name` in the request body as JSON.
 * @param {Entry} entry
 * @param {string} name
 */
export const formatToolDefinition = (entry, name) =>
  JSON.stringify(findToolDefinition(Object(entry.body).tools, name) ?? { name }, null, 2)

/**
 * @param {string} role
 * @param {Child} annotation
 * @param {Child[]} content
 */
const renderMessageFrame = (role, annotation, ...content) =>
  createElement(
    `div.message.${role}`,
    createElement('div.role', createElement('b', role), annotation),
    createElement('div.message-content', content),
  )

/** @param {Call} call */
const renderToolCall = (call) =>
  createElement(
    'div.call',
    createElement('div.caption', 'calls ', createElement('code', call.name)),
    renderArguments(call.input),
  )

/**
 * @param {Message} message
 * @param {Map<string, string>} toolNameByCallId Maps a call id to its tool name.
 * @param {'old' | 'new' | null} age 'old' if the previous request included it; null if there is no previous request.
 */
function renderMessage({ role, text, calls, results }, toolNameByCallId, age) {
  const excerptMode = age === 'old' ? 'firstLine' : 'head'
  const resultBlocks = results.map((result) => {
    const caption = createElement(
      'div.caption',
      result.is_error ? 'error from ' : 'result of ',
      createElement('code', toolNameByCallId.get(result.id) ?? result.id),
    )
    return createElement(
      result.is_error ? 'div.result.danger' : 'div.result',
      caption,
      renderText(result.text, excerptMode),
    )
  })
  return renderMessageFrame(
    role,
    age === 'new' && renderBadge('new', 'info'),
    resultBlocks,
    text && renderText(text, excerptMode),
    calls.map(renderToolCall),
  )
}

/** @param {Reply} reply */
function renderReply({ reasoning, text, calls, stop }) {
  const reasoningBlock =
    reasoning && createElement('div.reasoning', createElement('div.caption', 'thinks'), renderText(reasoning))
  return renderMessageFrame(
    'reply',
    createElement('span', stop ? formatSnakeCase(stop) : 'unfinished'),
    reasoningBlock,
    text && renderText(text),
    calls.map(renderToolCall),
  )
}

/**
 * Renders the transcript of `entry`.
 * @param {Entry} entry
 * @param {number | null} commonCount The number of messages shared with the previous request, if there is one.
 */
export function renderTranscript(entry, commonCount) {
  const { system, tools, messages, reply } = entry
  const toolNameByCallId = new Map(messages.flatMap((message) => message.calls).map((call) => [call.id, call.name]))
  /** @param {number} index */
  const getMessageAge = (index) => (commonCount === null ? null : index < commonCount ? 'old' : 'new')
  /** @param {number} start @param {number} end */
  const renderMessages = (start, end) =>
    messages
      .slice(start, end)
      .map((message, index) => renderMessage(message, toolNameByCallId, getMessageAge(start + index)))
  const collapsedCount = Math.max(0, messages.length - MAX_EXPANDED_MESSAGE_COUNT)
  return createElement(
    'div.transcript',
    system &&
      renderCollapsible(['System ', createElement('span.muted', formatCount(system.length, 'character'))], () =>
        createElement('pre', system),
      ),
    tools.length > 0 &&
      renderCollapsible([formatCount(tools.length, 'tool'), ' ', createElement('span.muted', tools.join(', '))], () =>
        tools.map((name) =>
          renderCollapsible(createElement('code', name), () => createElement('pre', formatToolDefinition(entry, name))),
        ),
      ),
    collapsedCount > 0 &&
      renderCollapsible(formatCount(collapsedCount, 'earlier message'), () => renderMessages(0, collapsedCount)),
    renderMessages(collapsedCount, messages.length),
    reply && renderReply(reply),
  )
}
