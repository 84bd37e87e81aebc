// OpenAI Chat Completions, as the compatible servers speak it.
import { argumentsOf, textOf } from "./content.mjs"
import { ALL_RULES } from "./schemas.mjs"

export const path = /\/chat\/completions$/
// Any provider may stand behind it.
export const rules = ALL_RULES

const FINISH = { length: "length", filter: "content_filter", error: "error" }

export function read({ messages, tools = [] }) {
  const all = messages.map(({ role, content }) => ({ role, text: textOf(content) }))
  return {
    system: all.flatMap(({ role, text }) => (role === "system" ? text : [])).join("\n"),
    messages: all.filter(({ role }) => role !== "system"),
    schemas: Object.fromEntries(tools.map((tool) => [tool.function.name, tool.function.parameters])),
  }
}

/** A request as its provider's prompt cache reads it. */
export const blocks = ({ tools = [], messages }) => [...tools, ...messages]

export const refusal = (_status, error) => ({ error })

const chunk = (delta, finish_reason = null) => ({ id: "c", choices: [{ index: 0, delta, finish_reason }] })

export function* opening({ reasoning, text }) {
  yield chunk({ role: "assistant" })
  if (reasoning) yield chunk({ reasoning_content: reasoning })
  for (const content of text) yield chunk({ content })
}

export function* closing(reply, id, { input, cached, output }) {
  if (reply.tool) {
    const call = { name: reply.tool, arguments: argumentsOf(reply) }
    yield chunk({ tool_calls: [{ index: 0, id, type: "function", function: call }] })
  }
  yield chunk({}, FINISH[reply.finish] ?? reply.finish ?? (reply.tool ? "tool_calls" : "stop"))
  const usage = { prompt_tokens: input, completion_tokens: output, prompt_tokens_details: { cached_tokens: cached } }
  yield { id: "c", choices: [], usage }
  yield "[DONE]"
}
