import type { AgentView, Counts, PhaseView, QuestionView, RunView } from "../abi.gen.ts"
import { countsOf, NONE, questionOf } from "./errands.ts"
import { type Cell, clean, type Tone } from "./fit.ts"
import { agentName, duration, elapsed, phaseName, spent, tally } from "./format.ts"
import { stateOf, toneOf } from "./marks.ts"
import { awaitsPermission, notes, type Row } from "./rows.ts"
import { isActive, type Run } from "./runs.ts"
import { silence, tags } from "./state.ts"

const LOGS_SHOWN = 12

type Field = [name: string, value: string | undefined, tone?: Tone]

/**
 * The paragraphs of the detail pane. What needs the user comes first, since a short pane shows only the top.
 * A note that the `tree` beside it shows whole is left out.
 */
export function detailOf(row: Row, now: number, tree = ""): Cell[][] {
  const [title, fields] = contentOf(row, now, tree)
  const paragraphs: Cell[][] = [[{ text: clean(title), tone: "text", bold: true }]]
  for (const [name, value, tone = "text"] of fields)
    if (value)
      paragraphs.push([
        { text: name && `${name}: `, tone: "muted" },
        { text: clean(value), tone },
      ])
  return paragraphs
}

function contentOf(row: Row, now: number, tree: string): [title: string, Field[]] {
  const { view } = row.run
  switch (row.kind) {
    case "agent": {
      const question = questionOf(view, row.agent)
      if (question) return [`Question #${question.index}`, questionFields(question)]
      return [agentName(row.agent), agentFields(view, row.agent, now)]
    }
    case "batch":
      return [
        row.batch.kind,
        [
          ["errands", everyKind(countsOf(row.batch))],
          ["", "Space lists them all.", "muted"],
        ],
      ]
    case "phase":
      return [phaseName(row.phase), phaseFields(row.phase)]
    default:
      return [`${view.name} ${view.runId}`, runFields(row.run, tree)]
  }
}

const questionFields = (question: QuestionView): Field[] => [
  ...question.text.split("\n").map((line): Field => ["", line, "warning"]),
  ["options", question.options?.join(" | ")],
  ["default", question.default],
]

/** What an errand's prompt holds. */
const SUBJECTS = {
  shell: "command",
  readFile: "path",
  writeFile: "path",
  glob: "pattern",
  now: "call",
  ask: "question",
  mergeWorktree: "worktree",
}

const everyKind = (counts: Counts = NONE) =>
  tally(counts, "running", "queued", "completed", "cached", "failed", "stopped")

function agentFields(view: RunView, agent: AgentView, now: number): Field[] {
  const [state, quiet] = [stateOf(agent), silence(agent, now)]
  const usage = agent.startedAt && !agent.cached ? [!agent.kind && spent(agent.spend), elapsed(agent, now)] : []
  return [
    ["", [state, agent.model, ...usage].filter(Boolean).join(" · "), toneOf(state)],
    [awaitsPermission(view, agent) ? "waiting for permission" : "waiting for", agent.waiting, "warning"],
    ["held", agent.held, "warning"],
    ["error", agent.error, "error"],
    ["ran because", agent.rerun],
    ["possibly stale", agent.stale, "warning"],
    ["spent in earlier runs", agent.earlier && spent(agent.earlier)],
    [
      "last activity",
      isActive(agent) ? [quiet > 0 && `${duration(quiet)} ago`, agent.activity].filter(Boolean).join(" · ") : "",
    ],
    ["result", agent.result],
    ["", tags(agent)],
    ["files", agent.files && [...agent.files, ...(agent.files.length < (agent.changed ?? 0) ? ["…"] : [])].join(", ")],
    ["messages", agent.messages?.toString()],
    [agent.kind ? SUBJECTS[agent.kind] : "prompt", agent.prompt],
    ["tool calls", agent.toolCalls?.toString()],
    ["session", agent.sessionID],
  ]
}

const phaseFields = (phase: PhaseView): Field[] => [
  ["", phase.detail],
  ["agents", everyKind(phase.agents) || "none yet"],
  ["errands", everyKind(phase.errands)],
  ["model", phase.model || phase.models?.join(", ")],
  ["spent", spent(phase.spend)],
]

function runFields(run: Run, tree: string): Field[] {
  const { view } = run
  const { warnings = [] } = view
  const logs = run.logs.length > 0 ? run.logs.slice(-LOGS_SHOWN).map((log) => log.text) : [view.lastLog]
  return [
    ...notes(run).flatMap(([text, tone]): Field[] => (tree.includes(text) ? [] : [["", text, tone]])),
    ["", view.description],
    ["agents", everyKind(view.agents)],
    ["errands", everyKind(view.errands)],
    ["spent", spent(view.spend)],
    ["resumed from", view.resumedFrom],
    ...warnings.slice(0, 5).map((text): Field => ["warning", text, "warning"]),
    ...logs.filter((text = "") => !warnings.includes(text)).map((text): Field => ["log", text]),
  ]
}
