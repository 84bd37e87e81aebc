// Gemini's streamGenerateContent.
import { textOf } from "./content.mjs"
import { GEMINI_RULES } from "./schemas.mjs"

export const path = /:streamGenerateContent/
export const rules = GEMINI_RULES

const FINISH = { length: "MAX_TOKENS", filter: "SAFETY", error: "MALFORMED_FUNCTION_CALL" }

function split({ role, parts }) {
  const results = parts.flatMap((part) => part.functionResponse ?? [])
  const said =
    results.length < parts.length ? [{ role: role === "model" ? "assistant" : role, text: textOf(parts) }] : []
  return [
    ...results.map(({ response }) => ({ role: "tool", text: textOf(response.content ?? response.error) })),
    ...said,
  ]
}

export function read({ systemInstruction, contents, tools = [] }) {
  const declared = tools.flatMap((tool) => tool.functionDeclarations ?? [])
  return {
    system: textOf(systemInstruction?.parts),
    messages: contents.flatMap(split),
    schemas: Object.fromEntries(
      declared.map((tool) => [tool.name, tool.parameters ?? tool.parametersJsonSchema ?? {}]),
    ),
  }
}

export const refusal = (status, { code = "INVALID_ARGUMENT", message, details }) => ({
  error: { code: status, status: code, message, details },
})

const chunk = (parts, more) => ({ candidates: [{ index: 0, content: { role: "model", parts }, ...more }] })

export function* opening({ reasoning, text }) {
  if (reasoning) yield chunk([{ text: reasoning, thought: true }])
  for (const piece of text) yield chunk([{ text: piece }])
}

export function* closing(reply, _id, { input, cached, output }) {
  const parts = reply.tool ? [{ functionCall: { name: reply.tool, args: reply.input ?? {} } }] : []
  const usageMetadata = { promptTokenCount: input, cachedContentTokenCount: cached, candidatesTokenCount: output }
  yield { ...chunk(parts, { finishReason: FINISH[reply.finish] ?? "STOP" }), usageMetadata }
}
