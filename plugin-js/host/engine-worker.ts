// The engine's thread. It takes lists of events, and "stop".
import { type MessagePort, parentPort, workerData } from "node:worker_threads"
import type { Effect, Event } from "../abi.gen.ts"
import { Driver } from "./driver.ts"

export type Order = Event[] | "stop"
export type News = { effects: Effect[] } | { pid: number; running: boolean } | { ended: string }

const port = parentPort as MessagePort
const tell = (news: News) => port.postMessage(news)

const driver = new Driver({
  halt: workerData,
  longLived: true,
  effects: (effects) => tell({ effects }),
  program: (pid, running) => tell({ pid, running }),
  crashed: (reason) => tell({ ended: reason }),
})

port.on("message", (order: Order) => {
  if (order !== "stop") return driver.push(order)
  driver.stop()
  tell({ ended: "it was stopped" })
})
