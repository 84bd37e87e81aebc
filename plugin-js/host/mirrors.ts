import { availableParallelism } from "node:os"
import { Worker } from "node:worker_threads"
import type { Mirror, MirrorResult } from "../abi.gen.ts"
import type { Item, Progress, Slice } from "./mirror.ts"
import { messageOf } from "./platform.ts"

const MAX_THREADS = Math.min(4, availableParallelism())
/** The most items in one slice. */
const MAX_ITEMS = 256
/** A thread is started for no fewer items, unless it is the first. */
const WORTH_A_THREAD = 16
/** How long the threads outlast the last Mirror. */
const IDLE_MS = 30_000

interface Job {
  mirror: Mirror
  items: Item[]
  result: Required<MirrorResult>
  /** How many threads have a slice of it. */
  busy: number
  error?: string
  end(): void
}

/** Carries out Mirror effects on a few threads, the oldest first. It has none until then, and none again when idle. */
export class Mirrors {
  readonly #jobs = new Map<number, Job>()
  readonly #threads = new Map<Worker, Job | undefined>()
  #idle: NodeJS.Timeout | undefined

  /** Settles only once no thread writes for it any more. */
  run(id: number, mirror: Mirror): Promise<MirrorResult> {
    clearTimeout(this.#idle)
    return new Promise((resolve, reject) => {
      const job: Job = {
        mirror,
        items: mirror.pairs.map((pair) => ({ ...pair, depth: 0, free: false })),
        result: { links: [], copied: [], unread: [] },
        busy: 0,
        end: () => (job.error === undefined ? resolve(job.result) : reject(new Error(job.error))),
      }
      this.#jobs.set(id, job)
      this.#advance()
    })
  }

  cancel(id: number): void {
    const job = this.#jobs.get(id)
    if (!job) return
    job.error ??= "it was cancelled"
    this.#advance()
  }

  /** Ends the threads. No Mirror that is under way gets an answer. */
  close(): void {
    clearTimeout(this.#idle)
    for (const thread of this.#threads.keys()) void thread.terminate()
    this.#threads.clear()
    this.#jobs.clear()
  }

  #advance(): void {
    for (const [id, job] of this.#jobs) {
      if (job.error === undefined) this.#share(job)
      if (job.busy > 0 || (job.items.length > 0 && job.error === undefined)) continue
      this.#jobs.delete(id)
      job.end()
      if (this.#jobs.size === 0) this.#idle = setTimeout(() => this.close(), IDLE_MS).unref()
    }
  }

  #share(job: Job): void {
    const { skip, since, report } = job.mirror
    while (job.items.length > 0) {
      const thread = this.#freeThread(job.items.length)
      if (!thread) return
      const count = Math.min(MAX_ITEMS, Math.ceil(job.items.length / MAX_THREADS))
      const slice: Slice = { items: job.items.splice(-count), skip, since, report }
      job.busy++
      this.#threads.set(thread, job)
      thread.ref()
      thread.postMessage(JSON.stringify(slice))
    }
  }

  #freeThread(items: number): Worker | undefined {
    for (const [thread, job] of this.#threads) if (!job) return thread
    const { size } = this.#threads
    if (size >= MAX_THREADS || (size > 0 && items < WORTH_A_THREAD)) return undefined
    const thread = new Worker(new URL("./mirror-worker.js", import.meta.url), { env: {}, execArgv: [] })
    thread.on("message", (progress: string) => this.#hear(thread, JSON.parse(progress)))
    thread.on("error", (error) => this.#lose(thread, messageOf(error)))
    thread.on("exit", () => this.#lose(thread, "the thread that copies files has ended"))
    return thread
  }

  #hear(thread: Worker, { items, links, copied, unread, error }: Progress): void {
    const job = this.#threads.get(thread)
    if (!job) return
    this.#threads.set(thread, undefined)
    thread.unref()
    job.busy--
    job.error ??= error
    for (const item of items) job.items.push(item)
    job.result.links.push(...links)
    job.result.copied.push(...copied)
    job.result.unread.push(...unread)
    this.#advance()
  }

  #lose(thread: Worker, reason: string): void {
    const job = this.#threads.get(thread)
    if (!this.#threads.delete(thread) || !job) return
    job.busy--
    job.error ??= reason
    this.#advance()
  }
}
