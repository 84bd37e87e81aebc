import type { Delta, ListInput, ListOutput, RunView, StatusOutput } from "../../abi.gen.ts"
import { messageOf } from "../format.ts"
import { isActive, type Run, Runs } from "../runs.ts"

/** The RPC of one location. */
export interface Source {
  list(input: ListInput): Promise<ListOutput>
  status(runId: string): Promise<StatusOutput>
}

const RUNS_LISTED = 50

/** Keeps a copy of one location's runs: a list, then the deltas that follow it. */
export class Mirror {
  readonly runs: Runs
  /** Why the last call failed. */
  problem = ""
  /** When the server was last heard from, or asked. */
  heardAt = 0
  readonly #source: Source
  readonly #changed: () => void
  readonly #asked = new Set<string>()
  #epoch = ""
  #applied = 0
  #received = 0
  /** The deltas that arrived during the list that is in flight. */
  #pending?: Delta[]

  constructor(source: Source, changed: () => void, onFinish: (view: RunView) => void) {
    this.runs = new Runs(onFinish)
    this.#source = source
    this.#changed = changed
  }

  delta(delta: Delta): void {
    this.heardAt = Date.now()
    if (this.#pending) {
      this.#pending.push(delta)
      return
    }
    const broken = delta.epoch !== this.#epoch || delta.seq <= this.#received || delta.seq > this.#applied + 1
    this.#received = delta.seq
    if (broken) void this.resync([delta])
    // A list's response can overtake deltas that it already covers.
    else if (delta.seq > this.#applied) this.#apply(delta)
    this.#changed()
  }

  finished(view: RunView): void {
    this.runs.put(view)
    this.#changed()
  }

  /** Lists again. `before` holds deltas from before the list, which matter only if it fails. */
  async resync(before: Delta[] = []): Promise<void> {
    if (this.#pending) return
    const pending: Delta[] = []
    this.#pending = pending
    this.heardAt = Date.now()
    const list = await this.#call(this.#source.list({ all: true, limit: RUNS_LISTED }))
    this.#pending = undefined
    if (list) {
      this.#replace(list)
      for (const delta of pending) if (delta.epoch === list.epoch) this.delta(delta)
      if (pending.some((delta) => delta.epoch !== list.epoch)) void this.resync()
    } else {
      for (const delta of [...before, ...pending]) this.#apply(delta)
      this.#epoch = ""
    }
    this.#changed()
  }

  /** Adds a session's ended runs, which the location's newest may not include. */
  async include(sessionID: string): Promise<void> {
    if (!this.#first(sessionID)) return
    const list = await this.#call(this.#source.list({ sessionID, limit: RUNS_LISTED }))
    for (const view of list?.runs ?? []) if (!isActive(view) && !this.runs.get(view.runId)) this.runs.put(view)
    this.#changed()
  }

  /** Fetches the agents of an ended run, which a list leaves out. */
  async load({ view }: Run): Promise<void> {
    if (isActive(view) || !this.#first(view.runId)) return
    const status = await this.#call(this.#source.status(view.runId))
    if (status?.run) this.runs.put(status.run)
    for (const agent of status?.agents ?? []) this.runs.putAgent(agent)
    this.#changed()
  }

  #first(id: string): boolean {
    return !this.#asked.has(id) && Boolean(this.#asked.add(id))
  }

  #replace(list: ListOutput): void {
    const listed = new Set(list.runs.map((view) => view.runId))
    for (const { view } of this.runs.active()) if (!listed.has(view.runId)) this.runs.remove(view.runId)
    this.#apply(list)
    this.#received = 0
    this.#asked.clear()
  }

  #apply(update: Delta | ListOutput): void {
    for (const view of update.runs ?? []) this.runs.put(view)
    for (const agent of update.agents ?? []) this.runs.putAgent(agent)
    this.#epoch = update.epoch
    this.#applied = update.seq
  }

  async #call<Output extends { ok: boolean; message?: string }>(call: Promise<Output>): Promise<Output | undefined> {
    try {
      const output = await call
      this.problem = output.ok ? "" : (output.message ?? "the call was refused")
      return output.ok ? output : undefined
    } catch (error) {
      this.problem = messageOf(error)
      return undefined
    }
  }
}
