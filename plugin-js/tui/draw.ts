import type { AgentView, Counts, RunView, Spend } from "../abi.gen.ts"
import { countsOf, leading, questionsOf, together, unsuccessful, type Work } from "./errands.ts"
import { type Cell, fit } from "./fit.ts"
import { cost, elapsed, indexAndKind, phaseName, tally, tokens } from "./format.ts"
import { groupState, MARKS, type State, stateOf, toneOf } from "./marks.ts"
import type { Row } from "./rows.ts"
import { ended, isActive } from "./runs.ts"
import { silent, tags, takes } from "./state.ts"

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
    { text: indexAndKind(agent), tone },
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
