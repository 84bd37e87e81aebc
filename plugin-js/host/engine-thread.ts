import { fileURLToPath } from "node:url"
import { Worker } from "node:worker_threads"
import type { Effect, Event } from "../abi.gen.ts"
import { conform } from "./conform.ts"
import type { News, Order } from "./engine-worker.ts"
import { boot, messageOf, newFlag, raise, signalTree, slashed } from "./platform.ts"

export interface Listener {
  effect(effect: Effect): void
  /** Called once, after the engine's sandboxes and programs have been stopped. */
  ended(reason: string): void
}

/** One life of the engine in its worker, as opencode's thread sees it. */
export class EngineThread {
  readonly #halt = newFlag()
  readonly #worker = new Worker(new URL("./engine-worker.js", import.meta.url), {
    workerData: this.#halt,
    execArgv: [],
  })
  readonly #programs = new Set<number>()
  #queue: Event[] = []
  #ended = false

  constructor(private readonly listener: Listener) {
    this.#worker.on("message", (news: string) => this.#hear(JSON.parse(news)))
    this.#worker.on("error", (error) => this.#end(messageOf(error)))
    this.#worker.on("exit", (code) => this.#end(`its worker exited with code ${code}`))
    process.on("exit", this.#stopWork)
    const skill = slashed(fileURLToPath(new URL("./skill/SKILL.md", import.meta.url)))
    this.send({ boot: { ...boot(), rests: true, skill } })
  }

  /** Events sent after the end are dropped: they answer an engine that is gone. */
  send(event: Event): void {
    if (this.#ended) return
    if (this.#queue.push(conform(event)) > 1) return
    setImmediate(() => {
      this.#post(this.#queue)
      this.#queue = []
    })
  }

  /** Says whether someone waits for the engine. Otherwise it does not keep the process alive. */
  hold(awaited: boolean): void {
    if (awaited) this.#worker.ref()
    else this.#worker.unref()
  }

  stop(): void {
    this.#post("stop")
  }

  #post(order: Order): void {
    if (!this.#ended) this.#worker.postMessage(JSON.stringify(order))
  }

  #hear(news: News): void {
    if ("effects" in news) for (const effect of news.effects) this.listener.effect(effect)
    else if ("ended" in news) this.#end(news.ended)
    else if (news.running) this.#programs.add(news.pid)
    else this.#programs.delete(news.pid)
  }

  readonly #stopWork = (): void => {
    raise(this.#halt)
    for (const pid of this.#programs) signalTree(pid, "SIGKILL")
  }

  #end(reason: string): void {
    if (this.#ended) return
    this.#ended = true
    this.#stopWork()
    process.off("exit", this.#stopWork)
    this.#worker.unref()
    void this.#worker.terminate()
    this.listener.ended(reason)
  }
}
