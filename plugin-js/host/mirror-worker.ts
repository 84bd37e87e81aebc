// A thread that copies files. It takes Slices and gives Progress, both as JSON.
import { type MessagePort, parentPort } from "node:worker_threads"
import { Copier, type Progress } from "./mirror.ts"
import { messageOf } from "./platform.ts"

/** After this long it hands back what is left, so that the work is shared and can be cancelled. */
const SLICE_MS = 20

const port = parentPort as MessagePort

function work(slice: string): Progress {
  try {
    return new Copier(JSON.parse(slice)).work(SLICE_MS)
  } catch (error) {
    return { items: [], links: [], copied: [], unread: [], error: messageOf(error) }
  }
}

port.on("message", (slice: string) => port.postMessage(JSON.stringify(work(slice))))
