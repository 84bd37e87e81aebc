// Reads and shapes a child's model request.

import { type Child, children } from "../adapter/children.ts"
import { textOf } from "../adapter/convert.ts"
import type { ModelRequest, Outgoing } from "./api.ts"

/** At an agent's step limit, opencode ends the request with this message in the model's name. */
export function isLastStep({ messages }: ModelRequest): boolean {
  const last = messages.at(-1)
  return last?.role === "assistant" && textOf(last.content).startsWith("CRITICAL - MAXIMUM STEPS REACHED")
}

export function shape(request: ModelRequest, { spec, shared, compacted, requests }: Child): void {
  if (compacted && spec.standing) request.system.push({ type: "text", text: spec.standing })
  const first = request.messages[0]
  const [part, ...others] = first?.content ?? []
  if (!shared || !first || !part?.text?.startsWith(shared)) return
  // A request has four breakpoints. Later ones need the last for their own end, and find this prefix from there.
  const cache = requests === 1 ? { cache: { type: "ephemeral" as const } } : {}
  const split = [
    { type: "text", text: shared, ...cache },
    { type: "text", text: part.text.slice(shared.length) },
  ]
  request.messages[0] = { ...first, content: [...split, ...others] }
}

/**
 * opencode keys the prompt cache of a nested child by its parent, and that of any other by the child
 * itself. Only the finished request can be changed, and a signed one not at all.
 */
export async function shareCacheKey(outgoing: Outgoing): Promise<void> {
  const { sessionID, request } = outgoing
  const key = children.get(sessionID)?.spec.cacheKey
  if (!key || request.headers.has("x-amz-date")) return
  const field = (value: string) => `"prompt_cache_key":${JSON.stringify(value)}`
  const body = await request.clone().text()
  if (body.includes(field(sessionID)))
    outgoing.request = new Request(request, { body: body.replace(field(sessionID), field(key)) })
}
