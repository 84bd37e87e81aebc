import type { Cell } from "./fit.ts"
import { agentKey, inOrder, phaseKey, type Row, rowsOf } from "./rows.ts"
import type { Run } from "./runs.ts"

/** The cursor, folds and scroll position. The cursor follows its row as others come and go. */
export class Tree {
  rows: Row[] = []
  /** The answer to the last key. It is not a toast, which v2 draws over the tree and v1 not at all on this route. */
  notice?: Cell
  #runs: Run[] = []
  #at = 0
  #top = 0
  #height = 1
  readonly #folds = new Map<string, boolean>()

  get selected(): Row | undefined {
    return this.rows[this.#at]
  }

  /** Rebuilds the rows, from other runs or from the same ones. */
  update(runs = this.#runs, key = this.selected?.key): void {
    const runId = this.selected?.run.view.runId
    this.#runs = runs
    this.rows = rowsOf(runs, (key, byDefault) => this.#folds.get(key) ?? byDefault)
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

  /** Opens or closes the selected run or phase. With nothing to close there, it closes the row's parent. */
  fold(open?: boolean): void {
    const row = this.selected
    if (!row || row.kind === "note" || (row.kind === "agent" && open)) return
    const { runId } = row.run.view
    let key = row.key
    if (row.kind === "agent") key = phaseKey(runId, row.agent.phase)
    else if (open === false && !row.open) key = runId
    this.#folds.set(key, open ?? (row.kind !== "agent" && !row.open))
    this.update(this.#runs, key)
  }

  /** Goes to the run's next agent that waits for a permission, else the next that failed or runs. */
  seek(): void {
    const row = this.selected
    if (!row) return
    const agents = inOrder(row.run)
    const waiting = agents.filter((agent) => agent.waiting)
    const wanted =
      waiting.length > 0 ? waiting : agents.filter(({ status }) => status === "failed" || status === "running")
    const next = wanted.find((agent) => row.kind === "agent" && agent.index > row.agent.index) ?? wanted[0]
    if (!next) return
    this.#folds.set(next.runId, true).set(phaseKey(next.runId, next.phase), true)
    this.update(this.#runs, agentKey(next))
  }

  /** The rows in view, scrolled no further than it takes to show the cursor. */
  window(height: number): Row[] {
    this.#height = height
    const top = Math.min(this.#top, this.#at, this.rows.length - height)
    this.#top = Math.max(0, top, this.#at - height + 1)
    return this.rows.slice(this.#top, this.#top + height)
  }

  /** Where the cursor is, when not all rows are in view. */
  get position(): string {
    return this.rows.length > this.#height ? `${this.#at + 1}/${this.rows.length}` : ""
  }
}
