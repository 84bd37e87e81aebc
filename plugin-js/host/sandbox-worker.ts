// The thread of one sandbox. It answers each job with a SandboxResult, in order.
import { type MessagePort, parentPort } from "node:worker_threads"
import type { Flag } from "./platform.ts"
import { Sandbox } from "./sandbox.ts"

export interface Setup {
  module: WebAssembly.Module
  stops: Flag[]
}

export interface Job {
  request: Uint8Array
  timeoutMs: number
}

const port = parentPort as MessagePort
let sandbox: Sandbox | undefined

port.on("message", (message: Setup | Job) => {
  if ("module" in message) sandbox = new Sandbox(message.module, message.stops)
  else port.postMessage(sandbox?.handle(message.request, message.timeoutMs))
})
