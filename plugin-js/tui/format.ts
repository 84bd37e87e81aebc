// The same figures as wasm/internal/view/format.go, except that a ticking clock shows no milliseconds.
import type { AgentView, Counts, PhaseView, Spend } from "../abi.gen.ts"

export function tokens(n: number): string {
  if (n < 1000) return String(n)
  return n < 999_950 ? `${(n / 1e3).toFixed(1)}k` : `${(n / 1e6).toFixed(1)}M`
}

export const cost = (dollars: number) => `$${dollars.toFixed(dollars > 0 && dollars < 0.01 ? 4 : 2)}`

export const spent = (spend: Spend) => `${tokens(spend.tokens)} tokens · ${cost(spend.cost)}`

export function elapsed(span: { startedAt?: number; endedAt?: number }, now: number): string {
  if (!span.startedAt) return ""
  const s = Math.max(0, Math.floor(((span.endedAt || now) - span.startedAt) / 1000))
  const two = (n: number) => String(Math.floor(n)).padStart(2, "0")
  if (s < 60) return `${s}s`
  return s < 3600 ? `${Math.floor(s / 60)}m${two(s % 60)}s` : `${Math.floor(s / 3600)}h${two((s / 60) % 60)}m`
}

/** Gives "2 running, 5 queued" for those of the kinds that occur. */
export const tally = (counts: Counts, ...kinds: (keyof Counts)[]) =>
  kinds
    .filter((kind) => counts[kind] > 0)
    .map((kind) => `${counts[kind]} ${kind}`)
    .join(", ")

export const agentName = (agent: AgentView) => `#${agent.index} ${agent.label}`

export const phaseName = (phase: PhaseView) => phase.title || "(no phase)"

export const messageOf = (error: unknown): string =>
  typeof error === "object" && error !== null && "message" in error ? String(error.message) : String(error)
