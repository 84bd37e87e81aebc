import type { AgentView, Counts, PhaseView, RunStatus, RunView, Spend } from "../abi.gen.ts"
import {
  type Batch,
  batched,
  countsOf,
  leading,
  questionOf,
  questionsOf,
  together,
  unsuccessful,
  urgent,
  type Work,
} from "./errands.ts"
import { type Cell, fit, type Tone } from "./fit.ts"
import { agentName, cost, elapsed, phaseName, short, tally, tokens } from "./format.ts"
import { ended, isActive, type Run } from "./runs.ts"
import { silent, tags, takes } from "./state.ts"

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
  if (view.reason) all.push([status + view.reason, RUN_MARKS[view.status][1]])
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

type Mark = [glyph: string, tone: Tone]

const RUN_MARKS: Record<RunStatus, Mark> = {
  running: ["●", "info"],
  paused: ["‖", "warning"],
  completed: ["✓", "success"],
  failed: ["✗", "error"],
  stopped: ["■", "muted"],
  interrupted: ["■", "warning"],
}

const MARKS = {
  ...RUN_MARKS,
  pending: ["·", "muted"],
  queued: ["○", "muted"],
  cached: ["↺", "success"],
  waiting: ["?", "warning"],
  held: ["‖", "warning"],
  unsuccessful: ["!", "warning"],
} satisfies Record<string, Mark>

export type State = keyof typeof MARKS

export const toneOf = (state: State): Tone => MARKS[state][1]

export function stateOf(agent: AgentView): State {
  if (unsuccessful(agent)) return "unsuccessful"
  if (agent.cached) return "cached"
  if (agent.waiting && isActive(agent)) return "waiting"
  if (agent.status !== "running") return agent.status
  return agent.held ? "held" : "running"
}

function groupState(agents: Counts): State {
  if (agents.total === 0) return "pending"
  if (agents.running > 0) return "running"
  if (agents.queued > 0) return "queued"
  if (agents.failed > 0) return "failed"
  return agents.stopped > 0 ? "stopped" : "completed"
}

const mark = (indent: string, state: State): Cell => ({ text: indent + MARKS[state][0], tone: toneOf(state) })
const muted = (text = "", role?: Cell["role"]): Cell => ({ text, tone: "muted", role })

export const ratio = (counts: Counts) => `${ended(counts)}/${counts.total}`

function troubles(work: Work): [failed: Cell, waiting: Cell] {
  const { failed, waiting } = together(work)
  return [
    { text: failed ? `✗${failed}` : "", tone: "error" },
    { text: waiting ? `?${waiting}` : "", tone: "warning" },
  ]
}

function counts(work: Work): Cell[] {
  const [first] = leading(work)
  const { errands } = work
  return [
    { text: ratio(first), tone: "text" },
    muted(first === errands ? "errands" : errands?.total ? `· ${ratio(errands)} errands` : "", "steered"),
    ...troubles(work),
    muted(tally(first, "running", "queued", "cached", "stopped"), "activity"),
  ]
}

/** Below this width, figures give up their columns to leave room for names. */
const COLUMNS_FROM = 60

function figures(of: { spend: Spend; startedAt?: number; endedAt?: number }, width: number, now: number): Cell[] {
  const column = (text: string, size: number) => muted(width < COLUMNS_FROM ? text : text.padStart(size))
  return [column(tokens(of.spend.tokens), 6), column(cost(of.spend.cost), 7), column(elapsed(of, now), 6)]
}

function agentCells(agent: AgentView, indent: string, now: number): Cell[] {
  const state = stateOf(agent)
  const tone = state === "queued" ? "muted" : "text"
  const plain = state === "running" || state === "completed" || state === "unsuccessful"
  const activity = isActive(agent) ? agent.activity : agent.result
  const trouble = isActive(agent) ? agent.waiting || agent.held : state === "unsuccessful" ? agent.result : agent.error
  return [
    mark(indent, state),
    { text: agent.kind && agent.kind !== agent.label ? `#${agent.index} ${agent.kind}` : `#${agent.index}`, tone },
    { text: agent.label, tone, role: "label" },
    { text: plain ? "" : state, tone: toneOf(state) },
    { text: silent(agent, now), tone: takes("silent", agent, now) ? "warning" : "muted" },
    muted(agent.model, "model"),
    muted(tags(agent), "tags"),
    { text: agent.messages ? `${agent.messages} msg` : "", tone: "info", role: "steered" },
    trouble ? { text: trouble, tone: toneOf(state), role: "trouble" } : muted(activity && `· ${activity}`, "activity"),
  ]
}

/** One row, fitted to the width. */
export function draw(row: Row, width: number, now: number): Cell[] {
  const { view } = row.run
  if (!isActive(view)) now = view.endedAt ?? view.startedAt
  switch (row.kind) {
    case "note":
      return fit([{ text: `  ${row.text}`, tone: row.tone, role: "name" }], [], width)
    case "run": {
      const name: Cell = { text: view.name, tone: "text", role: "name", bold: true }
      const status: Cell = { text: view.status, tone: toneOf(view.status) }
      const left = [muted(row.open ? "▾" : "▸"), name, muted(view.runId, "spare"), status, ...counts(view)]
      return fit(left, figures(view, width, now), width)
    }
    case "phase": {
      const { phase } = row
      const all = together(phase)
      const pending = all.total === 0
      const left: Cell[] = [
        mark(row.open || pending ? "  " : " ▸", groupState(all)),
        { text: phaseName(phase), tone: pending ? "muted" : "text", role: "name", bold: !pending },
        muted(phase.model || phase.agentModel, "model"),
      ]
      if (pending) return fit([...left, muted("pending")], [], width)
      return fit([...left, ...counts(phase)], figures(phase, width, now), width)
    }
    case "batch": {
      const agents = countsOf(row.batch)
      const bad = row.batch.members.filter(unsuccessful).length
      const name: Cell = { text: row.batch.kind, tone: "text", role: "name" }
      const left = [mark(row.open ? "   ▾" : "   ▸", groupState(agents)), name, ...counts({ agents })]
      return fit([...left, { text: bad ? `!${bad}` : "", tone: "warning" }], [], width)
    }
    case "agent": {
      const { agent } = row
      const right = agent.startedAt && !agent.cached ? figures(agent, width, now) : []
      return fit(agentCells(agent, row.batch ? "      " : "    ", now), agent.kind ? right.slice(-1) : right, width)
    }
  }
}

/** What a glance at a run must not miss, in the fewest columns. */
export function alerts(view: RunView): Cell[] {
  const [failed, waiting] = troubles(view)
  return [
    failed,
    questionsOf(view).length > 0 ? { text: "asks you", tone: "warning", bold: true } : waiting,
    { text: view.status === "paused" ? "paused" : view.throttled ? "throttled" : "", tone: "warning" },
  ]
}
