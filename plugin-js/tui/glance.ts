// The lines that show runs outside the tree.
import type { QuestionView, RunView } from "../abi.gen.ts"
import { alerts, ratio } from "./draw.ts"
import { leading, questionsOf } from "./errands.ts"
import { type Cell, clean, clip, fit } from "./fit.ts"
import { cost, elapsed, spent, tally, tokens } from "./format.ts"

const progress = (view: RunView) => ratio(leading(view)[0])

const asks = (view: RunView) => questionsOf(view).length > 0

/** The run to show where there is room for one: the newest that has a question, or else the newest. */
export const foremost = (views: RunView[]): RunView | undefined => views.find(asks) ?? views[0]

const LEAST_NAME = 8

/** v2's prompt footer, for a session's active runs. Only the name gives way to `width`. */
export function footer(views: RunView[], width: number): Cell[] {
  const view = foremost(views)
  if (!view) return []
  const cells = (name: string): Cell[] => [
    { text: "wf", tone: "info" },
    { text: name, tone: "text", role: "name" },
    { text: `${progress(view)} · ${tokens(view.spend.tokens)} · ${cost(view.spend.cost)}`, tone: "muted" },
    ...alerts(view),
    { text: views.length > 1 ? `+${views.length - 1}` : "", tone: "muted" },
  ]
  const least = fit(cells("n".repeat(LEAST_NAME)), [], Infinity).reduce((sum, cell) => sum + cell.text.length, 0)
  return fit(cells(view.name), [], Math.max(width, least))
}

/** v2's home footer. */
export function homeLine(views: RunView[]): Cell[] {
  const asking: Cell[] = views.some(asks) ? [{ text: " · a question waits", tone: "warning" }] : []
  return views.length > 0 ? [{ text: `wf ${views.length} running`, tone: "info" }, ...asking] : []
}

/** v1's sidebar line. */
export const sidebarLine = (view: RunView, width: number, now: number): Cell[] =>
  fit(
    [
      { text: view.name, tone: "text", role: "name" },
      { text: progress(view), tone: "muted" },
      { text: leading(view)[1], tone: "muted", role: "spare" },
      { text: `· ${elapsed(view, now)}`, tone: "muted" },
      ...alerts(view),
    ],
    [],
    width,
  )

/** Beside v1's prompt, since a narrow terminal has no sidebar. */
export function promptLine(views: RunView[]): Cell[] {
  const view = foremost(views)
  return view
    ? fit([{ text: "wf", tone: "info" }, { text: progress(view), tone: "muted" }, ...alerts(view)], [], 40)
    : []
}

/** A question in one line, with a hint that stays when the question is cut. */
export const questionLine = (question: QuestionView, hint: string, width: number): Cell[] =>
  fit(
    [{ text: `? ${question.text}`, tone: "warning", bold: true, role: "name" }],
    [{ text: hint, tone: "info" }],
    width,
  )

export const questionNotice = (view: RunView, question: QuestionView): string =>
  `Workflow ${clip(clean(view.name), 40)} asks: ${clip(clean(question.text), 160)}`

export function finishNotice(view: RunView): string {
  const [counts, noun] = leading(view)
  const lost = tally(counts, "failed", "stopped")
  const agents = `${ratio(counts)} ${noun}${lost && ` (${lost})`}`
  return `Workflow ${clip(clean(view.name), 40)} ${view.status}: ${agents} · ${spent(view.spend)}`
}
