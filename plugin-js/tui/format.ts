// The TUIs' side of wasm/internal/view/figures.go, to which tests/tui/vectors.test.mjs holds it.
import type { AgentView, Counts, PhaseView, Spend } from "../abi.gen.ts"
import { FIGURES } from "./engine.gen.ts"
import { clean, clipMiddle } from "./fit.ts"

/** Rounds an exact half to the even digit, as Go does and `toFixed` does not. */
function fixed(x: number, decimals: number): string {
  const half = (x * 2 ** (decimals + 1)) % 2 === 1
  const step = 2 / 10 ** decimals
  return (half ? Math.round(x / step) * step : x).toFixed(decimals)
}

export function tokens(n: number): string {
  const unit = FIGURES.tokenUnits.find(({ from }) => n >= from)
  return unit ? fixed(n / unit.size, FIGURES.tokenDecimals) + unit.suffix : String(n)
}

export function cost(dollars: number): string {
  const small = dollars > 0 && dollars < FIGURES.smallCost
  return FIGURES.currency + fixed(dollars, small ? FIGURES.smallCostDecimals : FIGURES.costDecimals)
}

export const spent = (spend: Spend) => tokens(spend.tokens) + FIGURES.tokensThenCost + cost(spend.cost)

/** Unlike the engine's text, a ticking clock shows no milliseconds. */
export function duration(ms: number): string {
  const s = Math.max(0, Math.floor(ms / 1000))
  const [unit, next] = FIGURES.timeUnits.filter(({ from }) => s >= from)
  if (!unit || !next) return `${s}${FIGURES.timeUnits.at(-1)?.suffix}`
  const rest = String(Math.floor((s % unit.size) / next.size)).padStart(2, "0")
  return Math.floor(s / unit.size) + unit.suffix + rest + next.suffix
}

export const elapsed = (span: { startedAt?: number; endedAt?: number }, now: number): string =>
  span.startedAt ? duration((span.endedAt || now) - span.startedAt) : ""

/** Gives "2 running, 5 queued" for those of the kinds that occur. */
export const tally = (counts: Counts, ...kinds: (keyof Counts)[]) =>
  kinds
    .filter((kind) => counts[kind] > 0)
    .map((kind) => `${counts[kind]} ${kind}`)
    .join(", ")

/** What stands before a call's label: its index, and an errand's kind unless that is the label. */
export const indexAndKind = ({ index, kind, label }: AgentView) =>
  kind && kind !== label ? `#${index} ${kind}` : `#${index}`

export const agentName = (agent: AgentView) => `${indexAndKind(agent)} ${agent.label}`

/** Text for a sentence that has more to say. */
export const short = (text: string) => clipMiddle(clean(text), 32)

export const phaseName = (phase: PhaseView) => phase.title || FIGURES.noPhase

export const messageOf = (error: unknown): string =>
  typeof error === "object" && error !== null && "message" in error ? String(error.message) : String(error)
