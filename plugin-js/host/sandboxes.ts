import { Worker } from "node:worker_threads"
import type { SandboxCall, SandboxOpen, SandboxResult } from "../abi.gen.ts"
import { limitMemory } from "./memory-limit.ts"
import { load } from "./modules.ts"
import { collectSoon, type Flag, messageOf, newFlag, raise } from "./platform.ts"
import type { Outcome, Setup } from "./sandbox-worker.ts"

/** How long the compiled module and a spare instance outlast the last sandbox. */
const IDLE_MS = 30_000
/** The spare starts once the end of the run has been reported, and never in a command that exits then. */
const SPARE_AFTER_MS = 100
const CLOSED = "the sandbox was closed"

type Answer = (result: SandboxResult) => void

async function compile(memoryMB: number): Promise<WebAssembly.Module> {
  return load("sandbox.wasm", (bytes) => {
    limitMemory(bytes, memoryMB)
    return WebAssembly.compile(bytes)
  })
}

/** A sandbox in its worker, as the engine's thread sees it. The worker starts while the module compiles. */
class Thread {
  readonly #worker = new Worker(new URL("./sandbox-worker.js", import.meta.url), { env: {}, execArgv: [] })
  readonly #stop = newFlag()
  readonly #answers: Answer[] = []
  #early: Uint8Array[] | undefined = []
  #trap: string | undefined

  constructor(
    readonly limits: SandboxOpen,
    module: Promise<WebAssembly.Module>,
    halt: Flag,
  ) {
    this.#worker.on("message", (outcome: Outcome) => {
      this.#answers.shift()?.(outcome instanceof Uint8Array ? { notes: outcome } : outcome)
    })
    this.#worker.on("error", (error) => this.close(messageOf(error)))
    this.#worker.on("exit", () => this.close("the sandbox's worker ended"))
    module
      .then((module) => this.#start({ module, timeoutMs: limits.timeoutMs, stops: [this.#stop, halt] }))
      .catch((error) => this.close(messageOf(error)))
  }

  suits({ memoryMB, timeoutMs }: SandboxOpen): boolean {
    return this.#trap === undefined && this.limits.memoryMB === memoryMB && this.limits.timeoutMs === timeoutMs
  }

  #start(setup: Setup): void {
    if (this.#trap === undefined)
      for (const message of [setup, ...(this.#early ?? [])]) this.#worker.postMessage(message)
    this.#early = undefined
  }

  run(request: Uint8Array, answer: Answer): void {
    this.#answers.push(answer)
    if (this.#trap !== undefined) this.#refuse()
    else if (this.#early) this.#early.push(request)
    else this.#worker.postMessage(request)
  }

  close(reason: string): void {
    if (this.#trap !== undefined) return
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
  readonly #threads = new Map<number, Thread>()
  /** By memory limit, which is part of a module. */
  readonly #modules = new Map<number, Promise<WebAssembly.Module>>()
  #spare: Thread | undefined
  #idle: NodeJS.Timeout | undefined

  /** `halt` stops every sandbox. */
  constructor(private readonly halt: Flag) {}

  call({ sandbox: id, open, request, close }: SandboxCall, answer: Answer): void {
    if (open) {
      clearTimeout(this.#idle)
      this.#threads.set(id, this.#take(open))
    }
    const thread = this.#threads.get(id)
    if (request && thread) thread.run(request, answer)
    else answer({ notes: new Uint8Array(), trap: request && CLOSED })
    if (close && thread) {
      thread.close(CLOSED)
      this.#threads.delete(id)
      if (this.#threads.size === 0) this.#idle = setTimeout(() => this.#rest(thread.limits), SPARE_AFTER_MS).unref()
    }
  }

  closeAll(): void {
    for (const thread of this.#threads.values()) thread.close(CLOSED)
    this.#release()
  }

  #take(limits: SandboxOpen): Thread {
    const spare = this.#spare
    this.#spare = undefined
    if (spare?.suits(limits)) return spare
    spare?.close(CLOSED)
    return new Thread(limits, this.#module(limits.memoryMB), this.halt)
  }

  #module(memoryMB: number): Promise<WebAssembly.Module> {
    let module = this.#modules.get(memoryMB)
    if (!module) {
      module = compile(memoryMB)
      module.then(collectSoon, () => this.#modules.delete(memoryMB))
      this.#modules.set(memoryMB, module)
    }
    return module
  }

  #rest(limits: SandboxOpen): void {
    this.#spare = this.#take(limits)
    this.#idle = setTimeout(() => this.#release(), IDLE_MS).unref()
  }

  #release(): void {
    clearTimeout(this.#idle)
    this.#spare?.close(CLOSED)
    this.#spare = undefined
    this.#modules.clear()
    collectSoon()
  }
}
