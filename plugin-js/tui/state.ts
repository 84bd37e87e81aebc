// The TUIs' side of wasm/internal/view/state.go, to which tests/tui/vectors.test.mjs holds it.
import type { AgentView } from "../abi.gen.ts"
import { FIGURES } from "./engine.gen.ts"
import { troubled } from "./errands.ts"
import { duration } from "./format.ts"
import { isActive } from "./runs.ts"

export type FilterName = (typeof FIGURES.filters)[number]

const having = (status: AgentView["status"]) => (call: AgentView) => call.status === status && !call.cached

const FILTERS: Record<FilterName, (call: AgentView, now: number) => boolean> = {
  waiting: (call) => isActive(call) && Boolean(call.waiting || call.held),
  silent: (call, now) => silence(call, now) >= FIGURES.longSilentMs,
  failed: troubled,
  running: having("running"),
  queued: having("queued"),
  stopped: having("stopped"),
  completed: having("completed"),
  cached: (call) => Boolean(call.cached),
  "ran again": (call) => Boolean(call.rerun && !call.cached && (call.startedAt || call.status === "failed")),
  "changed files": (call) => Boolean(call.changed),
}

export const takes = (filter: FilterName, call: AgentView, now: number): boolean => FILTERS[filter](call, now)

/** How long a running agent has given no sign of life. */
export const silence = ({ status, kind, activeAt, waiting, held }: AgentView, now: number): number =>
  status !== "running" || kind || !activeAt || waiting || held ? 0 : Math.max(0, now - activeAt)

export const silent = (call: AgentView, now: number): string =>
  silence(call, now) >= FIGURES.silentMs ? `silent ${duration(silence(call, now))}` : ""

const count = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`

export const tags = ({ thread, fork, retries, repairs, changed }: AgentView): string =>
  [
    thread && `thread ${thread}`,
    fork && `fork of ${fork}`,
    retries && `attempt ${retries + 1}`,
    repairs && count(repairs, "repair"),
    changed && `${count(changed, "file")} changed`,
  ]
    .filter(Boolean)
    .join(", ")
