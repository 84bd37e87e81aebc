import type { SandboxResult } from "../abi.gen.ts"
import { Stopwatch } from "./awake.ts"
import { Guest } from "./guest.ts"
import { type Flag, messageOf, raised } from "./platform.ts"

/** Room for hostabi.MaxPendingBytes of calls and their logs. It bounds a sandbox that has gone wrong. */
const MAX_NOTE_BYTES = 384 << 20
const POLL_NANOSECONDS = 1e6

/** One metered instance of sandbox.wasm. It runs on the calling thread. */
export class Sandbox {
  readonly #guest: Guest
  #notes: Uint8Array[] = []
  #noteBytes = 0
  #trap: Omit<SandboxResult, "notes"> | undefined
  #timedOut = false
  /** Computation since the last lap. */
  #spentMs = 0
  readonly #stopwatch = new Stopwatch()
  /** The guest's clock counts its own work, so it tells nothing of the real one. */
  #work = 0

  /** Any of the flags stops it, which terminating its worker would not. */
  constructor(
    module: WebAssembly.Module,
    private readonly timeoutMs: number,
    private readonly stops: Flag[],
  ) {
    const imports = { send: this.#send.bind(this), poll: this.#poll.bind(this), lap: this.#lap.bind(this) }
    this.#guest = new Guest(module, imports, () => ++this.#work)
  }

  handle(request: Uint8Array): SandboxResult {
    if (!this.#trap) {
      this.#stopwatch.lap()
      try {
        this.#guest.handle(request)
      } catch (error) {
        this.#trap = { trap: messageOf(error), timedOut: this.#timedOut }
      }
      this.#spentMs += this.#stopwatch.lap().awakeMs
    }
    return { notes: this.#takeNotes(), ...this.#trap }
  }

  #takeNotes(): Uint8Array {
    const notes = new Uint8Array(this.#noteBytes)
    let at = 0
    for (const part of this.#notes) {
      notes.set(part, at)
      at += part.length
    }
    this.#notes = []
    this.#noteBytes = 0
    return notes
  }

  #send(address: number, size: number): void {
    const part = this.#guest.bytes(address, size)
    if (this.#noteBytes + part.length > MAX_NOTE_BYTES) {
      throw new Error(`the script sent more than the limit of ${MAX_NOTE_BYTES >> 20} MiB at once`)
    }
    this.#notes.push(part.slice())
    this.#noteBytes += part.length
  }

  #poll(): void {
    this.#work += POLL_NANOSECONDS
    if (this.stops.some(raised)) throw new Error("the sandbox was closed")
    this.#spentMs += this.#stopwatch.lap().awakeMs
    this.#timedOut = this.timeoutMs > 0 && this.#spentMs > this.timeoutMs
    if (this.#timedOut) throw new Error(`the script computed for more than ${this.timeoutMs} ms`)
  }

  #lap(): void {
    this.#spentMs = 0
    this.#stopwatch.lap()
  }
}
