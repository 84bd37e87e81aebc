// The thread of one sandbox. After its Setup it takes encoded requests, and gives an Outcome for each.
import { type MessagePort, parentPort } from "node:worker_threads"
import type { SandboxResult } from "../abi.gen.ts"
import type { Flag } from "./platform.ts"
import { Sandbox } from "./sandbox.ts"

export interface Setup {
  module: WebAssembly.Module
  timeoutMs: number
  stops: Flag[]
}

/** Unless there was a trap, just the notes: bare bytes cross threads faster than an object. */
export type Outcome = Uint8Array | SandboxResult

const port = parentPort as MessagePort

port.once("message", ({ module, timeoutMs, stops }: Setup) => {
  const sandbox = new Sandbox(module, timeoutMs, stops)
  port.on("message", (request: Uint8Array) => {
    const result = sandbox.handle(request)
    port.postMessage((result.trap === undefined ? result.notes : result) satisfies Outcome)
  })
})
