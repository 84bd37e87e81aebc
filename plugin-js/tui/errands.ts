// How errands share a phase with its agents.
import type { AgentView, Counts, QuestionView, RunView } from "../abi.gen.ts"
import { FIGURES } from "./engine.gen.ts"
import { isActive } from "./runs.ts"

/** A phase folds its errands of one kind into a batch once it has more than this many. */
const BATCH_ABOVE = 10
/** A closed batch still shows this many of those that need the user. */
const SHOWN_CLOSED = 5

export interface Batch {
  kind: string
  phase: string
  members: AgentView[]
}

/** A command that gave its script a result other than exit 0. */
export const unsuccessful = ({ kind, status, result = "" }: AgentView) =>
  kind === "shell" && status === "completed" && result.split(" · ", 1)[0] !== FIGURES.success

export const troubled = (call: AgentView) => call.status === "failed" || unsuccessful(call)

/** Puts a batch where the first of its members was. */
export function batched(calls: AgentView[]): (AgentView | Batch)[] {
  const batches = new Map<string, Batch>()
  for (const call of calls) {
    const { kind, phase } = call
    if (!kind) continue
    if (!batches.has(kind)) batches.set(kind, { kind, phase, members: [] })
    batches.get(kind)?.members.push(call)
  }
  const placed: (AgentView | Batch)[] = []
  for (const call of calls) {
    const batch = call.kind && batches.get(call.kind)
    if (!batch || batch.members.length <= BATCH_ABOVE) placed.push(call)
    else if (batch.members[0] === call) placed.push(batch)
  }
  return placed
}

export function urgent({ members }: Batch): AgentView[] {
  const waiting = members.filter((call) => call.waiting)
  return [...waiting, ...members.filter(troubled)].slice(0, SHOWN_CLOSED)
}

export const NONE: Counts = {
  total: 0,
  queued: 0,
  running: 0,
  completed: 0,
  failed: 0,
  stopped: 0,
  cached: 0,
  waiting: 0,
}

export function countsOf({ members }: Batch): Counts {
  const counts = { ...NONE, total: members.length }
  for (const call of members) {
    counts[call.status]++
    if (call.cached) counts.cached++
    if (call.waiting) counts.waiting++
  }
  return counts
}

/** A run's or a phase's counts. */
export interface Work {
  agents: Counts
  errands?: Counts
}

/** Its agents and errands together. */
export function together({ agents, errands = NONE }: Work): Counts {
  const sum = { ...NONE }
  for (const key of Object.keys(sum) as (keyof Counts)[]) sum[key] = agents[key] + errands[key]
  return sum
}

/** The counts that stand for its progress: the agents', unless it has only errands. */
export const leading = ({ agents, errands }: Work): [Counts, noun: string] =>
  agents.total === 0 && errands?.total ? [errands, "errands"] : [agents, "agents"]

/** A run whose process died leaves its questions in its feed. */
export const questionsOf = (view: RunView): QuestionView[] => (isActive(view) && view.questions) || []

export const questionOf = (view: RunView, call: AgentView) => questionsOf(view).find((q) => q.index === call.index)
