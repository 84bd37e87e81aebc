// The engine's thread. It takes Orders and gives News, both as JSON: Bun passes a string
// between threads at half the cost of a cloned object, and neither holds bytes.
import { type MessagePort, parentPort, workerData } from "node:worker_threads"
import type { Effect, Event } from "../abi.gen.ts"
import { Driver } from "./driver.ts"

export type Order = Event[] | "stop"
export type News = { effects: Effect[] } | { pid: number; running: boolean } | { ended: string }

const port = parentPort as MessagePort
const tell = (news: News) => port.postMessage(JSON.stringify(news))

const driver = new Driver({
  halt: workerData,
  effects: (effects) => tell({ effects }),
  program: (pid, running) => tell({ pid, running }),
  crashed: (reason) => tell({ ended: reason }),
})

port.on("message", (message: string) => {
  const order: Order = JSON.parse(message)
  if (order !== "stop") return driver.push(order)
  driver.stop()
  tell({ ended: "it was stopped" })
})
