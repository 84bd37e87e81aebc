// Anthropic Messages.
import { argumentsOf, signatureOf, textOf } from "./content.mjs"
import { ANTHROPIC_RULES } from "./schemas.mjs"

export const path = /\/messages$/
export const rules = ANTHROPIC_RULES

const FINISH = { length: "max_tokens", filter: "refusal" }

const asBlock = (block) => (typeof block === "string" ? { type: "text", text: block } : block)

function split({ role, content }) {
  const blocks = [content].flat().map(asBlock)
  const results = blocks.filter(({ type }) => type === "tool_result")
  const said = results.length < blocks.length ? [{ role, text: textOf(blocks) }] : []
  return [...results.map((result) => ({ role: "tool", text: textOf(result.content) })), ...said]
}

export const read = ({ system, messages, tools = [] }) => ({
  system: textOf(system),
  messages: messages.flatMap(split),
  schemas: Object.fromEntries(tools.map((tool) => [tool.name, tool.input_schema])),
})

/** A request as its provider's prompt cache reads it. */
export const blocks = ({ tools = [], system = [], messages }) => [
  ...tools,
  ...system,
  ...messages.flatMap(({ role, content }) => [content].flat().map((block) => ({ role, ...asBlock(block) }))),
]

export const refusal = (_status, { code = "invalid_request_error", message }) => ({
  type: "error",
  error: { type: code, message },
})

function* think(thinking) {
  yield { type: "content_block_start", index: 0, content_block: { type: "thinking", thinking: "" } }
  yield { type: "content_block_delta", index: 0, delta: { type: "thinking_delta", thinking } }
  yield { type: "content_block_delta", index: 0, delta: { type: "signature_delta", signature: signatureOf(thinking) } }
  yield { type: "content_block_stop", index: 0 }
}

export function* opening({ reasoning, text }, { input, cached }) {
  const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: 0 }
  yield { type: "message_start", message: { id: "msg", type: "message", role: "assistant", content: [], usage } }
  if (reasoning) yield* think(reasoning)
  const index = reasoning ? 1 : 0
  if (text.length > 0) yield { type: "content_block_start", index, content_block: { type: "text", text: "" } }
  for (const piece of text) yield { type: "content_block_delta", index, delta: { type: "text_delta", text: piece } }
}

export function* closing(reply, id, { output }) {
  let index = reply.reasoning ? 1 : 0
  if (reply.text.length > 0) yield { type: "content_block_stop", index: index++ }
  if (reply.tool) {
    yield { type: "content_block_start", index, content_block: { type: "tool_use", id, name: reply.tool, input: {} } }
    yield { type: "content_block_delta", index, delta: { type: "input_json_delta", partial_json: argumentsOf(reply) } }
    yield { type: "content_block_stop", index }
  }
  const stop_reason = FINISH[reply.finish] ?? (reply.tool ? "tool_use" : "end_turn")
  yield { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: output } }
  yield { type: "message_stop" }
}
