import type { Message, Model, Usage } from "../abi.gen.ts"

/** Token counts, as both hosts give them. */
export interface Tokens {
  input: number
  output: number
  reasoning: number
  cache: { read: number; write: number }
}

/** Something that has consumed tokens and dollars. */
export interface Spent {
  tokens: Tokens
  cost: number
}

/** A session's model, as both hosts give it. */
export interface ModelRef {
  providerID: string
  id: string
  variant?: string
}

export function toUsage(items: Iterable<Spent>): Usage {
  const usage = { input: 0, output: 0, reasoning: 0, cacheRead: 0, cacheWrite: 0, nanoUSD: 0 }
  for (const { tokens, cost } of items) {
    usage.input += Math.round(tokens.input)
    usage.output += Math.round(tokens.output)
    usage.reasoning += Math.round(tokens.reasoning)
    usage.cacheRead += Math.round(tokens.cache.read)
    usage.cacheWrite += Math.round(tokens.cache.write)
    usage.nanoUSD += Math.round(cost * 1e9)
  }
  return usage
}

/** What has been consumed since `before`. */
export function since(before: Usage | undefined, usage: Usage): Usage {
  const rest = { ...usage }
  for (const key of Object.keys(rest) as (keyof Usage)[]) rest[key] = Math.max(0, rest[key] - (before?.[key] ?? 0))
  return rest
}

/** The size of a model's context after a step with these tokens. */
export function sizeOf({ input, output, reasoning, cache }: Tokens): number {
  return input + output + reasoning + cache.read + cache.write
}

/** Both hosts write "default" where a session has no variant. */
export function toModel({ providerID, id, variant }: ModelRef): Model {
  return { provider: providerID, id, ...(variant && variant !== "default" ? { variant } : {}) }
}

export function toModelRef({ provider, id, variant }: Model): ModelRef {
  return { providerID: provider, id, ...(variant ? { variant } : {}) }
}

/** A part of a message. `phase` is how a model marks its commentary. */
export interface TextPart {
  type: string
  text?: string
  phase?: unknown
}

/** The text of a message's parts. */
export function textOf(parts: TextPart[]): string {
  return parts.flatMap((part) => (part.type === "text" && part.text ? [part.text] : [])).join("\n")
}

/** What a model has written in one message. */
export function written(parts: TextPart[]): Pick<Message, "text" | "commentary" | "reasoned"> {
  return {
    text: textOf(parts.filter(({ phase }) => phase !== "commentary")),
    commentary: textOf(parts.filter(({ phase }) => phase === "commentary")),
    reasoned: parts.some(({ type }) => type === "reasoning"),
  }
}

export function toHeaders(headers: Record<string, string | number | undefined> = {}): string {
  return Object.entries(headers)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}: ${value}\n`))
    .join("")
}

export function isUnpriced(prices: { input?: number; output?: number }[]): boolean {
  return !prices.some(({ input, output }) => input || output)
}
