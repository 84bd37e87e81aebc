// Reads and shapes a child's model request.

import { type Child, children } from "../adapter/children.ts"
import { textOf } from "../adapter/convert.ts"
import { inheritance, type Threads } from "../adapter/threads.ts"
import type { Context, ModelRequest, Outgoing, RequestMessage } from "./api.ts"

const EPHEMERAL = { type: "ephemeral" } as const
/** The least output that opencode leaves room for. */
const MIN_OUTPUT = 1024
/** On the safe side for the text that a model has not counted yet. */
const CHARACTERS_PER_TOKEN = 3

/** At an agent's step limit, opencode ends the request with this message in the model's name. */
export function isLastStep({ messages }: ModelRequest): boolean {
  const last = messages.at(-1)
  return last?.role === "assistant" && textOf(last.content).startsWith("CRITICAL - MAXIMUM STEPS REACHED")
}

/** Puts the history that a copy starts from before its own messages. */
export async function inherit(ctx: Context, threads: Threads, request: ModelRequest, child: Child): Promise<void> {
  const inherited = await inheritance<RequestMessage>(threads, child)
  const own = request.messages
  request.messages = [...inherited, ...own]
  if (inherited.length === 0 || own.some(({ role }) => role === "assistant")) return
  // Claude caches only up to a breakpoint, and the history's last answer is the same in every copy.
  const last = inherited.at(-1)?.content.at(-1)
  if (last && last.type !== "reasoning" && /claude/i.test(child.spec.model.id)) last.cache = EPHEMERAL
  // Until a response has told it the size of the context, opencode counts only the session's own messages.
  const { provider, id } = child.spec.model
  const limit = (await ctx.model.list()).data.find((m) => m.providerID === provider && m.id === id)?.limit?.context
  const used = (child.past?.stored?.history.tokens ?? 0) + JSON.stringify(own).length / CHARACTERS_PER_TOKEN
  const { maxTokens } = request.options
  if (limit && maxTokens)
    request.options.maxTokens = Math.min(maxTokens, Math.max(MIN_OUTPUT, Math.floor(limit - used)))
}

export function shape(request: ModelRequest, { spec, shared, compacted, requests, past }: Child): void {
  if (compacted && spec.standing) request.system.push({ type: "text", text: spec.standing })
  const first = request.messages[0]
  const [part, ...others] = first?.content ?? []
  if (!shared || !first || !part?.text?.startsWith(shared)) return
  // A request has four breakpoints. Later ones need the last for their own end, and find this prefix from there.
  const cache = requests === 1 && !past ? { cache: EPHEMERAL } : {}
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
