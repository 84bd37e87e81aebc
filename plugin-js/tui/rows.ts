import type { AgentView, Counts, PhaseView, RunStatus, RunView, Spend } from "../abi.gen.ts"
import { type Cell, fit, type Tone } from "./fit.ts"
import { agentName, cost, elapsed, phaseName, tally, tokens } from "./format.ts"
import { ended, isActive, type Run } from "./runs.ts"

export type Row = { key: string; run: Run } & (
  | { kind: "run"; open: boolean }
  | { kind: "phase"; open: boolean; phase: PhaseView }
  | { kind: "agent"; agent: AgentView }
  | { kind: "note"; text: string; tone: Tone }
)

export const phaseKey = (runId: string, title: string) => `${runId}/@${title}`
export const agentKey = (agent: AgentView) => `${agent.runId}/#${agent.index}`

/** Flattens runs into rows. `isOpen` says whether a run or phase shows what it holds. */
export function rowsOf(runs: Run[], isOpen: (key: string, byDefault: boolean) => boolean): Row[] {
  const rows: Row[] = []
  for (const run of runs) {
    const { runId, phases } = run.view
    const open = isOpen(runId, isActive(run.view) || run === runs[0])
    rows.push({ kind: "run", key: runId, run, open })
    if (!open) continue
    for (const [text, tone] of notes(run)) rows.push({ kind: "note", key: `${runId}/!${text}`, run, text, tone })
    const members = new Map<string, AgentView[]>(phases.map((phase) => [phase.title, []]))
    for (const agent of inOrder(run)) members.get(agent.phase)?.push(agent)
    for (const phase of phases) {
      const key = phaseKey(runId, phase.title)
      const open = isOpen(key, true)
      rows.push({ kind: "phase", key, run, phase, open })
      for (const agent of (open && members.get(phase.title)) || [])
        rows.push({ kind: "agent", key: agentKey(agent), run, agent })
    }
  }
  return rows
}

export const inOrder = (run: Run) => [...run.agents.values()].sort((a, b) => a.index - b.index)

/** What holds a run up, or ended it. */
export function notes({ view, agents }: Run): [string, Tone][] {
  const all: [string, Tone][] = []
  const status = view.reason?.startsWith(view.status) ? "" : `${view.status}: `
  if (view.reason) all.push([status + view.reason, RUN_MARKS[view.status][1]])
  if (!isActive(view)) return all
  if (view.throttled) all.push([`throttled: ${view.throttled}`, "warning"])
  if (view.agents.waiting > 0) {
    const names = [...agents.values()].filter((agent) => agent.waiting).slice(0, 5)
    all.push([`${view.agents.waiting} waiting for permission: ${names.map(agentName).join(", ")}`, "warning"])
  }
  return all
}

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
} satisfies Record<string, Mark>

export type State = keyof typeof MARKS

export const toneOf = (state: State): Tone => MARKS[state][1]

export function stateOf(agent: AgentView): State {
  if (agent.cached) return "cached"
  if (agent.status !== "running") return agent.status
  if (agent.waiting) return "waiting"
  return agent.held ? "held" : "running"
}

function phaseState({ agents }: PhaseView): State {
  if (agents.total === 0) return "pending"
  if (agents.running > 0) return "running"
  if (agents.queued > 0) return "queued"
  if (agents.failed > 0) return "failed"
  return agents.stopped > 0 ? "stopped" : "completed"
}

const mark = (indent: string, state: State): Cell => ({ text: indent + MARKS[state][0], tone: toneOf(state) })
const muted = (text = "", role?: Cell["role"]): Cell => ({ text, tone: "muted", role })

function counts(agents: Counts): Cell[] {
  return [
    { text: `${ended(agents)}/${agents.total}`, tone: "text" },
    { text: agents.failed ? `✗${agents.failed}` : "", tone: "error" },
    { text: agents.waiting ? `?${agents.waiting}` : "", tone: "warning" },
  ]
}

const busy = (agents: Counts) => muted(tally(agents, "running", "queued", "cached", "stopped"), "activity")

/** Below this width, figures give up their columns to leave room for names. */
const COLUMNS_FROM = 60

function figures(of: { spend: Spend; startedAt?: number; endedAt?: number }, width: number, now: number): Cell[] {
  const column = (text: string, size: number) => muted(width < COLUMNS_FROM ? text : text.padStart(size))
  return [column(tokens(of.spend.tokens), 6), column(cost(of.spend.cost), 7), column(elapsed(of, now), 6)]
}

function agentCells(agent: AgentView): Cell[] {
  const state = stateOf(agent)
  const plain = state === "running" || state === "completed"
  const activity = isActive(agent) ? agent.activity : agent.result
  const trouble = isActive(agent) ? agent.waiting || agent.held : agent.error
  return [
    mark("    ", state),
    { text: agentName(agent), tone: state === "queued" ? "muted" : "text", role: "name" },
    { text: plain ? "" : state, tone: toneOf(state) },
    muted(agent.model, "model"),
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
      const left = [muted(row.open ? "▾" : "▸"), name, muted(view.runId, "spare"), status, ...counts(view.agents)]
      return fit([...left, busy(view.agents)], figures(view, width, now), width)
    }
    case "phase": {
      const { phase } = row
      const pending = phase.agents.total === 0
      const left: Cell[] = [
        mark(row.open || pending ? "  " : " ▸", phaseState(phase)),
        { text: phaseName(phase), tone: pending ? "muted" : "text", role: "name", bold: !pending },
        muted(phase.model || phase.agentModel, "model"),
      ]
      if (pending) return fit([...left, muted("pending")], [], width)
      return fit([...left, ...counts(phase.agents), busy(phase.agents)], figures(phase, width, now), width)
    }
    case "agent": {
      const { agent } = row
      return fit(agentCells(agent), agent.startedAt && !agent.cached ? figures(agent, width, now) : [], width)
    }
  }
}

/** What a glance at a run must not miss, in the fewest columns. */
export function alerts(view: RunView): Cell[] {
  const { failed, waiting } = view.agents
  return [
    { text: failed ? `✗${failed}` : "", tone: "error" },
    { text: waiting ? `?${waiting}` : "", tone: "warning" },
    { text: view.status === "paused" ? "paused" : view.throttled ? "throttled" : "", tone: "warning" },
  ]
}
