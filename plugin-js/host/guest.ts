import { ABI_VERSION } from "../abi.gen.ts"
import { messageOf } from "./platform.ts"
import { type Clock, Wasi } from "./wasi.ts"

interface Exports {
  memory: WebAssembly.Memory
  _initialize(): void
  weft_abi(): number
  weft_input(size: number): number
  weft_handle(): void
}

/** An instance of one of the two modules. After a call has thrown, it must not be used again. */
export class Guest {
  readonly #exports: Exports
  readonly #wasi: Wasi

  constructor(module: WebAssembly.Module, weft: WebAssembly.ModuleImports, clock: Clock) {
    this.#wasi = new Wasi(() => this.#exports.memory.buffer, clock)
    const imports = { weft, wasi_snapshot_preview1: this.#wasi.importsFor(module) }
    this.#exports = new WebAssembly.Instance(module, imports).exports as unknown as Exports
    this.#guard(() => this.#exports._initialize())
    const version = this.#exports.weft_abi()
    if (version !== ABI_VERSION) {
      throw new Error(`the wasm module has ABI version ${version} and its host has ${ABI_VERSION}; reinstall Weft`)
    }
  }

  /** A view of the module's memory, valid until the module next runs. */
  bytes(address: number, size: number): Uint8Array {
    return new Uint8Array(this.#exports.memory.buffer, address >>> 0, size >>> 0)
  }

  handle(message: Uint8Array): void {
    this.#guard(() => {
      this.bytes(this.#exports.weft_input(message.length), message.length).set(message)
      this.#exports.weft_handle()
    })
  }

  #guard(call: () => void): void {
    try {
      call()
    } catch (error) {
      throw new Error(`${messageOf(error)}\n${this.#wasi.output}`.trim())
    }
  }
}
