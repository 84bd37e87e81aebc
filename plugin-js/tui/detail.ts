import type { AgentView, Counts, PhaseView } from "../abi.gen.ts"
import { type Cell, clean, type Tone } from "./fit.ts"
import { agentName, elapsed, phaseName, spent, tally } from "./format.ts"
import { notes, type Row, stateOf, toneOf } from "./rows.ts"
import { isActive, type Run } from "./runs.ts"

const LOGS_SHOWN = 12

type Field = [name: string, value: string | undefined, tone?: Tone]

/** The paragraphs of the detail pane. What needs the user comes first, since a short pane shows only the top. */
export function detailOf(row: Row, now: number): Cell[][] {
  const [title, fields] =
    row.kind === "agent"
      ? [agentName(row.agent), agentFields(row.agent, now)]
      : row.kind === "phase"
        ? [phaseName(row.phase), phaseFields(row.phase)]
        : [`${row.run.view.name} ${row.run.view.runId}`, runFields(row.run)]
  const paragraphs: Cell[][] = [[{ text: clean(title), tone: "text", bold: true }]]
  for (const [name, value, tone = "text"] of fields)
    if (value)
      paragraphs.push([
        { text: name && `${name}: `, tone: "muted" },
        { text: clean(value), tone },
      ])
  return paragraphs
}

const everyKind = (counts: Counts) => tally(counts, "running", "queued", "completed", "cached", "failed", "stopped")

function agentFields(agent: AgentView, now: number): Field[] {
  const state = stateOf(agent)
  const usage = agent.startedAt && !agent.cached ? [spent(agent.spend), elapsed(agent, now)] : []
  return [
    ["", [state, agent.model, ...usage].filter(Boolean).join(" · "), toneOf(state)],
    ["waiting for permission", agent.waiting, "warning"],
    ["held", agent.held, "warning"],
    ["error", agent.error, "error"],
    ["activity", isActive(agent) ? agent.activity : ""],
    ["result", agent.result],
    ["messages", agent.messages?.toString()],
    ["prompt", agent.prompt],
    ["tool calls", agent.toolCalls?.toString()],
    ["session", agent.sessionID],
  ]
}

const phaseFields = (phase: PhaseView): Field[] => [
  ["", phase.detail],
  ["agents", everyKind(phase.agents) || "none yet"],
  ["model", phase.model || phase.models?.join(", ")],
  ["spent", spent(phase.spend)],
]

function runFields(run: Run): Field[] {
  const { view } = run
  const logs = run.logs.length > 0 ? run.logs.slice(-LOGS_SHOWN).map((log) => log.text) : [view.lastLog]
  return [
    ...notes(run).map(([text, tone]): Field => ["", text, tone]),
    ["", view.description],
    ["agents", everyKind(view.agents)],
    ["spent", spent(view.spend)],
    ["resumed from", view.resumedFrom],
    ...(view.warnings ?? []).slice(0, 5).map((text): Field => ["warning", text, "warning"]),
    ...logs.map((text): Field => ["log", text]),
  ]
}
