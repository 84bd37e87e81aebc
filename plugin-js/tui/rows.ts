import type { AgentView, PhaseView, RunView } from "../abi.gen.ts"
import { type Batch, batched, questionOf, together, urgent } from "./errands.ts"
import type { Tone } from "./fit.ts"
import { agentName, short } from "./format.ts"
import { toneOf } from "./marks.ts"
import { isActive, type Run } from "./runs.ts"

export type Row = { key: string; run: Run } & (
  | { kind: "run"; open: boolean }
  | { kind: "phase"; open: boolean; phase: PhaseView }
  | { kind: "batch"; open: boolean; batch: Batch }
  | { kind: "agent"; agent: AgentView; batch?: Batch }
  | { kind: "note"; text: string; tone: Tone }
)

export const phaseKey = (runId: string, title: string) => `${runId}/@${title}`
export const batchKey = (runId: string, phase: string, kind: string) => `${runId}/*${kind}/${phase}`
export const agentKey = (agent: Pick<AgentView, "runId" | "index">) => `${agent.runId}/#${agent.index}`

/** Says whether a run, phase or batch shows what it holds. */
type IsOpen = (key: string, byDefault: boolean) => boolean

/** Flattens runs into rows. With `wanted` there are only those calls, none of them in a batch, and the phases that hold them. */
export function rowsOf(runs: Run[], isOpen: IsOpen, wanted?: (call: AgentView) => boolean): Row[] {
  const rows: Row[] = []
  for (const run of runs) {
    const { runId, phases } = run.view
    const calls = wanted && inOrder(run).filter(wanted)
    const open = isOpen(runId, calls ? calls.length > 0 : isActive(run.view) || run === runs[0])
    rows.push({ kind: "run", key: runId, run, open })
    if (!open) continue
    for (const [text, tone] of notes(run)) rows.push({ kind: "note", key: `${runId}/!${text}`, run, text, tone })
    const members = new Map<string, AgentView[]>(phases.map((phase) => [phase.title, []]))
    for (const agent of calls ?? inOrder(run)) members.get(agent.phase)?.push(agent)
    for (const phase of phases) {
      const key = phaseKey(runId, phase.title)
      const [open, own = []] = [isOpen(key, true), members.get(phase.title)]
      if (wanted && own.length === 0) continue
      rows.push({ kind: "phase", key, run, phase, open })
      if (open) addCalls(rows, run, wanted ? own : batched(own), isOpen)
    }
  }
  return rows
}

function addCalls(rows: Row[], run: Run, items: (AgentView | Batch)[], isOpen: IsOpen): void {
  const add = (agent: AgentView, batch?: Batch) => rows.push({ kind: "agent", key: agentKey(agent), run, agent, batch })
  for (const item of items) {
    if (!("members" in item)) {
      add(item)
      continue
    }
    const key = batchKey(run.view.runId, item.phase, item.kind)
    const open = isOpen(key, false)
    rows.push({ kind: "batch", key, run, batch: item, open })
    for (const member of open ? item.members : urgent(item)) add(member, item)
  }
}

export const inOrder = (run: Run) => [...run.agents.values()].sort((a, b) => a.index - b.index)

/** What holds a run up and what is left of it, or how it ended. */
export function notes({ view, agents }: Run): [string, Tone][] {
  const all: [string, Tone][] = []
  const status = view.reason?.startsWith(view.status) ? "" : `${view.status}: `
  if (view.reason) all.push([status + view.reason, toneOf(view.status)])
  if (view.result) all.push([`result: ${view.result}`, "text"])
  if (!isActive(view)) return all
  if (view.throttled) all.push([`throttled: ${view.throttled}`, "warning"])
  const waiting = together(view).waiting > 0 ? [...agents.values()].filter((call) => awaitsPermission(view, call)) : []
  if (waiting.length > 0)
    all.push([
      `${waiting.length} waiting for permission: ${waiting.slice(0, 5).map(agentName).map(short).join(", ")}`,
      "warning",
    ])
  if (view.forecast) all.push([view.forecast.text, "muted"])
  return all
}

export const awaitsPermission = (view: RunView, call: AgentView) =>
  Boolean(call.waiting) && call.kind !== "ask" && !questionOf(view, call)
