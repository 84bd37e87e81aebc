// Taking the user's answer to a run's question. A dialog opens only on their key, never when a question arrives.
import type { ControlInput, QuestionView, RunView } from "../abi.gen.ts"
import type { Desk } from "./desk.ts"
import { clean, clip } from "./fit.ts"

/** The detail pane has the rest. */
const TITLE_WIDTH = 160

/** A dialog's own wrapping would run a title into the "esc" beside it. */
const titleOf = ({ text }: QuestionView) => clip(clean(text), TITLE_WIDTH).replace(/(?=.{47})(.{1,46}) /gu, "$1\n")

const order = ({ runId }: RunView, { index }: QuestionView) => ({ runId, agent: String(index) })

const fallback = (question: QuestionView) =>
  question.default === undefined ? "no answer" : `its default, "${clip(clean(question.default), 32)}"`

/** Gives the order that carries the answer, or nothing if the user leaves the question open. */
export async function answer(desk: Desk, run: RunView, question: QuestionView): Promise<ControlInput | undefined> {
  const title = titleOf(question)
  const { options = [] } = question
  let text: string | undefined
  if (options.length > 0) {
    const titles = [...options.map(clean), "Type another answer", `Dismiss: give ${fallback(question)}`]
    const chosen = await desk.select(title, titles)
    if (chosen === undefined) return undefined
    if (chosen > options.length) return { action: "dismiss", ...order(run, question) }
    text = options[chosen]
  }
  text ??= await desk.prompt(title)
  return text?.trim() ? { action: "answer", ...order(run, question), text } : undefined
}

export async function dismiss(desk: Desk, run: RunView, question: QuestionView): Promise<ControlInput | undefined> {
  const agreed = await desk.confirm(`Dismiss question #${question.index}?`, `The script gets ${fallback(question)}.`)
  return agreed ? { action: "dismiss", ...order(run, question) } : undefined
}
