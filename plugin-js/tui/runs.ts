import type { AgentView, Counts, LogView, RunView } from "../abi.gen.ts"

export interface Run {
  view: RunView
  readonly agents: Map<number, AgentView>
  readonly logs: LogView[]
}

export const isActive = ({ status }: RunView | AgentView) =>
  status === "running" || status === "paused" || status === "queued"

export const ended = (counts: Counts) => counts.completed + counts.failed + counts.stopped

/** The runs that a TUI knows, however it learnt of them. */
export class Runs {
  readonly #runs = new Map<string, Run>()
  readonly #onFinish: (view: RunView) => void

  /** `onFinish` is called once for each run that was known as active and then ends. */
  constructor(onFinish: (view: RunView) => void = () => {}) {
    this.#onFinish = onFinish
  }

  get(runId: string): Run | undefined {
    return this.#runs.get(runId)
  }

  /** Active runs first, then the newest first. */
  list(sessionID?: string): Run[] {
    return [...this.#runs.values()]
      .filter((run) => sessionID === undefined || run.view.parentSessionID === sessionID)
      .sort((a, b) => Number(isActive(b.view)) - Number(isActive(a.view)) || b.view.startedAt - a.view.startedAt)
  }

  active(sessionID?: string): Run[] {
    return this.list(sessionID).filter((run) => isActive(run.view))
  }

  /** A run never comes back to life, so an active view of an ended run is stale and ignored. */
  put(view: RunView): void {
    const run = this.#runs.get(view.runId)
    if (!run) {
      this.#runs.set(view.runId, { view, agents: new Map(), logs: [] })
      return
    }
    const wasActive = isActive(run.view)
    if (wasActive || !isActive(view)) run.view = view
    if (wasActive && !isActive(view)) this.#onFinish(view)
  }

  putAgent(agent: AgentView): void {
    this.#runs.get(agent.runId)?.agents.set(agent.index, agent)
  }

  remove(runId: string): void {
    this.#runs.delete(runId)
  }

  /** The run that a child session works for. */
  employing(sessionID: string): Run | undefined {
    return this.list().find((run) => [...run.agents.values()].some((agent) => agent.sessionID === sessionID))
  }
}
