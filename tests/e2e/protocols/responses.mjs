// OpenAI Responses.
import { argumentsOf, signatureOf, textOf } from "./content.mjs"
import { OPENAI_RULES } from "./schemas.mjs"

export const path = /\/responses$/
export const rules = OPENAI_RULES

const INCOMPLETE = { length: "max_output_tokens", filter: "content_filter" }

function toMessage({ type, role, content, output }) {
  if (type === "function_call") return { role: "assistant", text: "" }
  if (type === "function_call_output") return { role: "tool", text: textOf(output) }
  return { role: role === "developer" ? "system" : role, text: textOf(content) }
}

export function read({ instructions = "", input, tools = [] }) {
  const all = input.filter(({ type }) => type !== "reasoning").map(toMessage)
  return {
    system: [instructions, ...all.flatMap(({ role, text }) => (role === "system" ? text : []))].join("\n"),
    messages: all.filter(({ role }) => role !== "system"),
    schemas: Object.fromEntries(tools.map((tool) => [tool.name, tool.parameters])),
  }
}

/** A request as its provider's prompt cache reads it. */
export const blocks = ({ tools = [], instructions = "", input }) => [...tools, { instructions }, ...input]

export const refusal = (_status, { code, message }) => ({ error: { message, type: code, code } })

const item = (phase) => ({ type: "message", id: `msg_${phase}`, role: "assistant", phase })

function* begin(output_index, phase, pieces) {
  yield { type: "response.output_item.added", output_index, item: { ...item(phase), content: [] } }
  for (const delta of pieces)
    yield { type: "response.output_text.delta", output_index, content_index: 0, item_id: item(phase).id, delta }
}

function end(output_index, phase, pieces) {
  const content = [{ type: "output_text", text: pieces.join(""), annotations: [] }]
  return { type: "response.output_item.done", output_index, item: { ...item(phase), status: "completed", content } }
}

function* think(thought) {
  const reasoning = { type: "reasoning", id: `rs_${signatureOf(thought)}`, encrypted_content: signatureOf(thought) }
  yield { type: "response.output_item.added", output_index: 0, item: { ...reasoning, summary: [] } }
  yield { type: "response.output_item.done", output_index: 0, item: { ...reasoning, summary: [] } }
}

export function* opening({ reasoning, commentary, text }) {
  yield { type: "response.created", response: { id: "resp", created_at: 0, model: "scripted" } }
  if (reasoning) yield* think(reasoning)
  if (commentary) {
    yield* begin(0, "commentary", [commentary])
    yield end(0, "commentary", [commentary])
  }
  if (text.length > 0) yield* begin(1, "final_answer", text)
}

export function* closing(reply, id, { input, cached, output }) {
  if (reply.text.length > 0) yield end(1, "final_answer", reply.text)
  if (reply.tool) {
    const call = { type: "function_call", id: `fc_${id}`, call_id: id, name: reply.tool }
    const delta = argumentsOf(reply)
    yield { type: "response.output_item.added", output_index: 2, item: { ...call, arguments: "" } }
    yield { type: "response.function_call_arguments.delta", output_index: 2, item_id: call.id, delta }
    yield {
      type: "response.output_item.done",
      output_index: 2,
      item: { ...call, arguments: delta, status: "completed" },
    }
  }
  const reason = INCOMPLETE[reply.finish]
  const usage = { input_tokens: input, input_tokens_details: { cached_tokens: cached }, output_tokens: output }
  const response = { id: "resp", usage, ...(reason && { incomplete_details: { reason } }) }
  yield { type: reason ? "response.incomplete" : "response.completed", response }
}
