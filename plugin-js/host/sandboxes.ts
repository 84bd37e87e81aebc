import { readFile } from "node:fs/promises"
import { Worker } from "node:worker_threads"
import type { SandboxCall, SandboxResult } from "../abi.gen.ts"
import { limitMemory } from "./memory-limit.ts"
import { collectSoon, type Flag, messageOf, newFlag, raise } from "./platform.ts"
import type { Job, Setup } from "./sandbox-worker.ts"

/** How long the compiled module and the spare worker outlast the last sandbox. */
const IDLE_MS = 30_000

type Answer = (result: SandboxResult) => void

/** A sandbox in its worker, as the engine's thread sees it. */
class Thread {
  readonly #worker = new Worker(new URL("./sandbox-worker.js", import.meta.url), { env: {}, execArgv: [] })
  readonly #stop = newFlag()
  readonly #answers: Answer[] = []
  #early: Job[] | undefined = []
  #trap: string | undefined

  constructor(
    readonly memoryMB: number,
    module: Promise<WebAssembly.Module>,
    halt: Flag,
  ) {
    this.#worker.on("message", (result: SandboxResult) => this.#answers.shift()?.(result))
    this.#worker.on("error", (error) => this.close(messageOf(error)))
    this.#worker.on("exit", () => this.close("the sandbox's worker ended"))
    module
      .then((module) => this.#start({ module, stops: [this.#stop, halt] }))
      .catch((error) => this.close(messageOf(error)))
  }

  get usable(): boolean {
    return this.#trap === undefined
  }

  #start(setup: Setup): void {
    if (this.usable) for (const message of [setup, ...(this.#early ?? [])]) this.#worker.postMessage(message)
    this.#early = undefined
  }

  run(job: Job, answer: Answer): void {
    this.#answers.push(answer)
    if (!this.usable) this.#refuse()
    else if (this.#early) this.#early.push(job)
    else this.#worker.postMessage(job)
  }

  close(reason = "the sandbox was closed"): void {
    if (!this.usable) return
    this.#trap = reason
    raise(this.#stop)
    void this.#worker.terminate()
    this.#refuse()
  }

  #refuse(): void {
    for (const answer of this.#answers.splice(0)) answer({ notes: new Uint8Array(), trap: this.#trap })
  }
}

/** Carries out SandboxCalls. It holds nothing until the first, and nothing again when idle. */
export class Sandboxes {
  readonly #open = new Map<number, { thread: Thread; timeoutMs: number }>()
  /** By memory limit, which is part of a module. */
  readonly #modules = new Map<number, Promise<WebAssembly.Module>>()
  #spare: Thread | undefined
  #idle: NodeJS.Timeout | undefined

  /** `halt` stops every sandbox. With `keepSpare`, the end of one readies a worker for the next. */
  constructor(
    private readonly halt: Flag,
    private readonly keepSpare: boolean,
  ) {}

  call({ sandbox: id, open, request, close }: SandboxCall, answer: Answer): void {
    if (open) {
      clearTimeout(this.#idle)
      this.#open.set(id, { thread: this.#take(open.memoryMB), timeoutMs: open.timeoutMs })
    }
    const entry = this.#open.get(id)
    if (!request) answer({ notes: new Uint8Array() })
    else if (entry) entry.thread.run({ request, timeoutMs: entry.timeoutMs }, answer)
    else answer({ notes: new Uint8Array(), trap: "the sandbox was closed" })
    if (close && entry) {
      entry.thread.close()
      this.#open.delete(id)
      if (this.keepSpare) this.#spare ??= this.#take(entry.thread.memoryMB)
      if (this.#open.size === 0) this.#idle = setTimeout(() => this.#release(), IDLE_MS).unref()
    }
  }

  closeAll(): void {
    for (const { thread } of this.#open.values()) thread.close()
    this.#open.clear()
    this.#release()
  }

  #take(memoryMB: number): Thread {
    const spare = this.#spare
    this.#spare = undefined
    if (spare?.usable && spare.memoryMB === memoryMB) return spare
    spare?.close()
    return new Thread(memoryMB, this.#module(memoryMB), this.halt)
  }

  #module(memoryMB: number): Promise<WebAssembly.Module> {
    let module = this.#modules.get(memoryMB)
    if (!module) {
      module = readFile(new URL("./sandbox.wasm", import.meta.url)).then((bytes) => {
        limitMemory(bytes, memoryMB)
        return WebAssembly.compile(bytes)
      })
      module.then(collectSoon, () => this.#modules.delete(memoryMB))
      this.#modules.set(memoryMB, module)
    }
    return module
  }

  #release(): void {
    clearTimeout(this.#idle)
    this.#spare?.close()
    this.#spare = undefined
    this.#modules.clear()
    collectSoon()
  }
}
