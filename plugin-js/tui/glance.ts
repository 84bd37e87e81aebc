// The lines that show runs outside the tree.
import type { RunView } from "../abi.gen.ts"
import { type Cell, clean, clip, fit } from "./fit.ts"
import { cost, elapsed, spent, tally, tokens } from "./format.ts"
import { alerts } from "./rows.ts"
import { ended } from "./runs.ts"

const progress = ({ agents }: RunView) => `${ended(agents)}/${agents.total}`

const LEAST_NAME = 8

/** v2's prompt footer, for the newest of a session's active runs. Only the name gives way to `width`. */
export function footer([view, ...others]: RunView[], width: number): Cell[] {
  if (!view) return []
  const cells = (name: string): Cell[] => [
    { text: "wf", tone: "info" },
    { text: name, tone: "text", role: "name" },
    { text: `${progress(view)} · ${tokens(view.spend.tokens)} · ${cost(view.spend.cost)}`, tone: "muted" },
    ...alerts(view),
    { text: others.length > 0 ? `+${others.length}` : "", tone: "muted" },
  ]
  const least = fit(cells("n".repeat(LEAST_NAME)), [], Infinity).reduce((sum, cell) => sum + cell.text.length, 0)
  return fit(cells(view.name), [], Math.max(width, least))
}

/** v1's sidebar line. */
export const sidebarLine = (view: RunView, width: number, now: number): Cell[] =>
  fit(
    [
      { text: view.name, tone: "text", role: "name" },
      { text: progress(view), tone: "muted" },
      { text: "agents", tone: "muted", role: "spare" },
      { text: `· ${elapsed(view, now)}`, tone: "muted" },
      ...alerts(view),
    ],
    [],
    width,
  )

/** Beside v1's prompt, since a narrow terminal has no sidebar. */
export const promptLine = ([view]: RunView[]): Cell[] =>
  view ? fit([{ text: "wf", tone: "info" }, { text: progress(view), tone: "muted" }, ...alerts(view)], [], 40) : []

export function finishNotice(view: RunView): string {
  const lost = tally(view.agents, "failed", "stopped")
  const agents = `${progress(view)} agents${lost && ` (${lost})`}`
  return `Workflow ${clip(clean(view.name), 40)} ${view.status}: ${agents} · ${spent(view.spend)}`
}
