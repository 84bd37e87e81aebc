import { randomFillSync } from "node:crypto"

const SUCCESS = 0
const BAD_DESCRIPTOR = 8
const NOT_SUPPORTED = 52
const KEPT_OUTPUT_BYTES = 2048
const SUBSCRIPTION_BYTES = 48
const EVENT_BYTES = 32

/** Nanoseconds for the Go runtime, which paces its collector by them. It needs no date. */
export type Clock = () => number

/**
 * As much of WASI as the Go runtime needs to start. A module gets no arguments, variables,
 * files or sockets, and any call not listed here fails.
 */
export class Wasi {
  readonly #output = new Uint8Array(KEPT_OUTPUT_BYTES)
  #written = 0
  #slept = 0

  constructor(
    private readonly memory: () => ArrayBuffer,
    private readonly clock: Clock,
  ) {}

  /** The start of what the module has printed, which is how Go explains a crash. */
  get output(): string {
    return new TextDecoder().decode(this.#output.subarray(0, this.#written))
  }

  importsFor(module: WebAssembly.Module): WebAssembly.ModuleImports {
    const calls = this.#calls()
    const wanted = WebAssembly.Module.imports(module).filter((entry) => entry.module === "wasi_snapshot_preview1")
    return Object.fromEntries(wanted.map(({ name }) => [name, calls[name] ?? (() => NOT_SUPPORTED)]))
  }

  #calls(): WebAssembly.ModuleImports {
    const sizes = (strings: number) => (count: number, bytes: number) => {
      this.#view(count).setUint32(0, strings, true)
      this.#view(bytes).setUint32(0, strings, true)
      return SUCCESS
    }
    return {
      // One empty string, because Go's flag packages read the program's name as they start.
      args_sizes_get: sizes(1),
      args_get: (pointers: number, text: number) => {
        this.#view(pointers).setUint32(0, text, true)
        this.#view(text).setUint8(0, 0)
        return SUCCESS
      },
      environ_sizes_get: sizes(0),
      environ_get: () => SUCCESS,
      sched_yield: () => SUCCESS,
      fd_prestat_get: () => BAD_DESCRIPTOR,
      fd_write: this.#write.bind(this),
      poll_oneoff: this.#sleep.bind(this),
      clock_time_get: (_id: number, _precision: bigint, result: number) => {
        this.#view(result).setBigUint64(0, BigInt(Math.ceil(this.clock() + this.#slept)), true)
        return SUCCESS
      },
      random_get: (address: number, size: number) => {
        randomFillSync(new Uint8Array(this.memory(), address >>> 0, size))
        return SUCCESS
      },
      proc_exit: (code: number) => {
        throw new Error(`the module exited with code ${code}`)
      },
    }
  }

  #view(address: number): DataView {
    return new DataView(this.memory(), address >>> 0)
  }

  #write(descriptor: number, vectors: number, count: number, result: number): number {
    if (descriptor !== 1 && descriptor !== 2) return BAD_DESCRIPTOR
    const list = this.#view(vectors)
    let total = 0
    for (let i = 0; i < count; i++) {
      const size = list.getUint32(i * 8 + 4, true)
      const kept = Math.min(size, KEPT_OUTPUT_BYTES - this.#written)
      this.#output.set(new Uint8Array(this.memory(), list.getUint32(i * 8, true), kept), this.#written)
      this.#written += kept
      total += size
    }
    this.#view(result).setUint32(0, total, true)
    return SUCCESS
  }

  /** Go waits only for a timer, which it lists first. The clock jumps in place of the wait. */
  #sleep(subscriptions: number, events: number, count: number, result: number): number {
    const timer = new DataView(this.memory(), subscriptions >>> 0, SUBSCRIPTION_BYTES)
    if (count !== 1 || timer.getUint8(8) !== 0) return NOT_SUPPORTED
    this.#slept += Number(timer.getBigUint64(24, true))
    new Uint8Array(this.memory(), events >>> 0, EVENT_BYTES).fill(0)
    this.#view(events).setBigUint64(0, timer.getBigUint64(0, true), true)
    this.#view(result).setUint32(0, 1, true)
    return SUCCESS
  }
}
