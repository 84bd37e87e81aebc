import type { Deltas, ListInput, ListOutput, RPCCall, Standby, StepPlan } from "../abi.gen.ts"
import { hasNoRuns, holds, namesIn } from "./looks.ts"

const INBOX_MS = 1000

/** Answers for the engine at one location, as far as the engine's latest Standby goes. */
export class Deputy {
  /** What the next engine goes on from. After a crash there is none, and clients list again. */
  deltas: Deltas | undefined = { epoch: crypto.randomUUID(), seq: 0 }
  #standby: Standby | undefined
  #inbox: NodeJS.Timeout | undefined

  /** `wake` starts the engine, and tells whether there was none. */
  constructor(private readonly wake: () => boolean) {}

  take(standby: Standby): void {
    this.#standby = standby
    if (standby.inbox) this.#inbox ??= this.#poll(standby.inbox)
  }

  /** The plan for a model request of a session that the engine has no interest in. */
  plan(): StepPlan | undefined {
    if (!this.#standby || !holds(this.#standby)) return undefined
    const { hide, surface } = this.#standby
    return { hide, tools: surface.tools.filter(({ name }) => !hide.includes(name)) }
  }

  /** The output of the call that every TUI makes at its start, for somebody who has never run a workflow. */
  noRuns({ method, input }: RPCCall): string | undefined {
    if (method !== "list" || !this.#standby || !this.deltas) return undefined
    const { all, sessionID } = (JSON.parse(input || "{}") ?? {}) as ListInput
    if (!(all || sessionID?.trim()) || !hasNoRuns(this.#standby)) return undefined
    const { epoch, seq } = this.deltas
    return JSON.stringify({ ok: true, epoch, seq, runs: [], agents: [] } satisfies ListOutput)
  }

  close(): void {
    clearInterval(this.#inbox)
  }

  /** An entry that stays is for another process, and wakes the engine only once. */
  #poll(inbox: string): NodeJS.Timeout {
    let passed: string[] = []
    return setInterval(() => {
      const names = namesIn(inbox)
      passed = passed.filter((name) => names.includes(name))
      if (names.length > passed.length && this.wake()) passed = names
    }, INBOX_MS).unref()
  }
}
