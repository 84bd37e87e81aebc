import type { AgentView, QuestionView } from "../abi.gen.ts"
import { questionOf, questionsOf, troubled } from "./errands.ts"
import type { Cell } from "./fit.ts"
import { agentKey, batchKey, inOrder, phaseKey, type Row, rowsOf } from "./rows.ts"
import type { Run } from "./runs.ts"
import type { Sheet } from "./sheet.ts"
import { isSet, passes, type Sieve } from "./sieve.ts"
import { takes } from "./state.ts"

/** What `n` goes to, the neediest first. */
const NEEDS: ((call: AgentView, now: number) => unknown)[] = [
  (call) => call.waiting,
  (call, now) => takes("silent", call, now),
  troubled,
  (call) => call.status === "running",
]

/** The cursor, folds, search and scroll position. The cursor follows its row as others come and go. */
export class Tree {
  rows: Row[] = []
  /** The answer to the last key. It is not a toast, which v2 draws over the tree and v1 not at all on this route. */
  notice?: Cell
  /** While there is one, it has the screen and the keys. */
  sheet?: Sheet
  #sieve: Sieve = {}
  #runs: Run[] = []
  #at = 0
  #top = 0
  #height = 1
  readonly #plainFolds = new Map<string, boolean>()
  /** Each sieve begins with folds of its own, so that none hides a match. */
  #folds = this.#plainFolds
  /** The keys that `seek` has gone to in a row. */
  #sought: string[] = []

  get selected(): Row | undefined {
    return this.rows[this.#at]
  }

  /** Rebuilds the rows, from other runs or from the same ones. */
  update(runs = this.#runs, key = this.selected?.key): void {
    const runId = this.selected?.run.view.runId
    this.#runs = runs
    const now = Date.now()
    // A call that ceases to match stays while the cursor is on it.
    const wanted = (call: AgentView) => passes(this.#sieve, call, now) || agentKey(call) === key
    this.rows = rowsOf(runs, (key, byDefault) => this.#folds.get(key) ?? byDefault, this.sifted ? wanted : undefined)
    const find = (key?: string) => this.rows.findIndex((row) => row.key === key)
    const at = find(key)
    this.#at = at >= 0 ? at : Math.max(0, find(runId))
    // A run that ends under the cursor must not fold itself away.
    const row = this.selected
    if (row && (row.kind !== "run" || row.open)) this.#folds.set(row.run.view.runId, true)
  }

  select(row: Row): void {
    this.update(this.#runs, row.kind === "note" ? row.run.view.runId : row.key)
  }

  move(by: number): void {
    const step = Math.sign(by)
    let at = Math.max(0, Math.min(this.rows.length - 1, this.#at + by))
    while (this.rows[at]?.kind === "note") at += step
    if (this.rows[at]) this.#at = at
  }

  page(by: number): void {
    this.move(by * Math.max(1, this.#height - 1))
  }

  /** Opens or closes the selected run, phase or batch. With nothing to close there, it closes the row's parent. */
  fold(open?: boolean): void {
    const row = this.selected
    if (!row || row.kind === "note" || (row.kind === "agent" && open)) return
    const { runId } = row.run.view
    let key = row.key
    if (row.kind === "agent")
      key = row.batch ? batchKey(runId, row.batch.phase, row.batch.kind) : phaseKey(runId, row.agent.phase)
    else if (open === false && !row.open) key = row.kind === "batch" ? phaseKey(runId, row.batch.phase) : runId
    this.#folds.set(key, open ?? (row.kind !== "agent" && !row.open))
    this.update(this.#runs, key)
  }

  get sieve(): Sieve {
    return this.#sieve
  }

  get sifted(): boolean {
    return isSet(this.#sieve)
  }

  /** Shows only the calls that pass, with the cursor on the first. With an empty sieve, the cursor stays on its call. */
  sift(sieve: Sieve): void {
    const row = this.selected
    this.#sieve = sieve
    this.#folds = this.sifted ? new Map() : this.#plainFolds
    const [call] = this.sifted ? this.#calls(sieve) : row?.kind === "agent" ? [row.agent] : []
    if (call) this.reveal(call)
    else this.update(this.#runs, row?.run.view.runId)
  }

  #calls(sieve: Sieve): AgentView[] {
    const now = Date.now()
    return this.#runs.flatMap((run) => inOrder(run).filter((call) => passes(sieve, call, now)))
  }

  count(sieve: Sieve): number {
    return this.#calls(sieve).length
  }

  /**
   * Goes to the neediest call of the run that it has not been to yet, or under a sieve to the next match.
   * Reports whether there is any but the selected one.
   */
  seek(): boolean {
    const row = this.selected
    if (!row) return false
    const now = Date.now()
    const calls = this.sifted ? this.#calls(this.#sieve) : inOrder(row.run)
    const at = row.kind === "agent" ? calls.indexOf(row.agent) : -1
    const others = [...calls.slice(at + 1), ...calls.slice(0, Math.max(0, at))]
    const wanted = this.sifted ? others : NEEDS.flatMap((needs) => others.filter((call) => needs(call, now)))
    if (this.#sought.at(-1) !== row.key) this.#sought = [row.key]
    const fresh = wanted.find((call) => !this.#sought.includes(agentKey(call)))
    const next = fresh ?? wanted[0]
    if (!next) return false
    this.#sought = [...(fresh ? this.#sought : []), agentKey(next)]
    this.reveal(next)
    return true
  }

  /** Puts the cursor on a call, and opens whatever hides it. */
  reveal(call: AgentView): void {
    const { runId, phase, kind } = call
    this.#folds.set(runId, true).set(phaseKey(runId, phase), true)
    this.update(this.#runs, agentKey(call))
    if (!kind || this.selected?.key === agentKey(call)) return
    this.#folds.set(batchKey(runId, phase, kind), true)
    this.update(this.#runs, agentKey(call))
  }

  /** The open questions of its runs. The first is the selected row's, or else the oldest of the selected run. */
  get questions(): { run: Run; question: QuestionView }[] {
    const row = this.selected
    const own = row?.kind === "agent" ? questionOf(row.run.view, row.agent) : undefined
    const rank = (run: Run, question: QuestionView) => (question === own ? 0 : run === row?.run ? 1 : 2)
    return this.#runs
      .flatMap((run) => questionsOf(run.view).map((question) => ({ run, question })))
      .sort((a, b) => rank(a.run, a.question) - rank(b.run, b.question))
  }

  /** The rows in view, scrolled no further than it takes to show the cursor. */
  window(height: number): Row[] {
    this.#height = height
    const top = Math.min(this.#top, this.#at, this.rows.length - height)
    this.#top = Math.max(0, top, this.#at - height + 1)
    return this.rows.slice(this.#top, this.#top + height)
  }

  /** What the sieve is, and how many calls pass it. */
  get findings(): string {
    const { text, filter } = this.#sieve
    if (!this.sifted) return ""
    const all = this.#runs.reduce((sum, run) => sum + run.agents.size, 0)
    return [`${this.count(this.#sieve)} of ${all}`, filter, text && `"${text}"`].filter(Boolean).join(" · ")
  }

  /** Where the cursor is, when not all rows are in view. */
  get position(): string {
    return this.rows.length > this.#height ? `${this.#at + 1}/${this.rows.length}` : ""
  }
}
