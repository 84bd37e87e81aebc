import { randomUUID } from "node:crypto"
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import type { ControlInput, ControlOutput, FeedLine, ReadInput, ReadOutput, RunView } from "../../abi.gen.ts"
import { STORE } from "../engine.gen.ts"
import { isActive, Runs } from "../runs.ts"
import { Feed, parse } from "./feed.ts"

const LOGS_KEPT = 50
const REPLY_MS = 10_000

/** The part of run.json that the viewer needs. */
type Stored = RunView & { format: number; project: string; dryRun?: boolean; owner: { pid: number } }

const sessionFolder = (sessionID: string) => sessionID.replace(STORE.unsafe, STORE.safeCharacter)

const list = (folder: string) => readdir(folder).catch(() => [])

async function readJSON<Value>(file: string): Promise<Value | undefined> {
  const bytes = await readFile(file).catch(() => undefined)
  return bytes && parse<Value>(new TextDecoder().decode(bytes))
}

const drawable = (view?: RunView): view is RunView => Boolean(view?.agents && view.spend && Array.isArray(view.phases))

function alive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM"
  }
}

/** A project's runs as the data directory holds them. Only `order` may be called while another call is pending. */
export class Archive {
  readonly runs = new Runs()
  /** Why some run is not shown. */
  problem = ""
  readonly #root: string
  readonly #folders: string[]
  readonly #seen = new Set<string>()
  readonly #sources = new Map<string, { folder: string; feed: Feed; pid: number; finished?: boolean }>()

  /** `folders` are the paths that a run of this project has as its directory or its project. */
  constructor(root: string, folders: string[]) {
    this.#root = root
    this.#folders = folders
  }

  /** Finds the new runs of a session, or of all sessions. */
  async discover(sessionID?: string): Promise<void> {
    const sessions = sessionID ? [sessionFolder(sessionID)] : await list(this.#root)
    for (const session of sessions)
      for (const id of await list(join(this.#root, session)))
        if (STORE.runId.test(id) && !this.#seen.has(id)) await this.#admit(id, join(this.#root, session, id))
  }

  async #admit(id: string, folder: string): Promise<void> {
    const stored = await readJSON<Stored>(join(folder, STORE.runFile))
    if (!stored) return
    this.#seen.add(id)
    if (stored.format > STORE.format) this.problem = `${id} was stored by a newer Weft; update opencode-weft`
    else if (
      drawable(stored) &&
      !stored.dryRun &&
      [stored.directory, stored.project].some((path) => this.#folders.includes(path))
    ) {
      this.runs.put({ ...stored, runId: id })
      this.#sources.set(id, { folder, feed: new Feed(join(folder, STORE.feedFile)), pid: stored.owner?.pid })
    }
  }

  /** Reads on in the feeds of the active runs, and of the run on screen. */
  async follow(shown?: string): Promise<void> {
    for (const [id, source] of this.#sources) {
      const run = this.runs.get(id)
      if (!run || source.finished || !(isActive(run.view) || id === shown)) continue
      // Asked before the read, so that a run that ends and exits in between is not taken for interrupted.
      const orphaned = !alive(source.pid)
      await source.feed.read((line) => this.#apply(id, line)).catch(() => {})
      if (isActive(run.view) && orphaned) {
        const endedAt = [...run.agents.values()].reduce(
          (last, a) => Math.max(last, a.endedAt ?? a.activeAt ?? a.startedAt ?? 0),
          run.view.startedAt,
        )
        this.runs.put({ ...run.view, status: "interrupted", reason: STORE.interruptedReason, endedAt })
      }
      if (isActive(run.view)) continue
      for (const agent of run.agents.values())
        if (isActive(agent))
          this.runs.putAgent({ ...agent, status: "stopped", waiting: undefined, endedAt: run.view.endedAt })
    }
  }

  #apply(id: string, { type, run, agent, log }: FeedLine): void {
    const source = this.#sources.get(id)
    const logs = this.runs.get(id)?.logs ?? []
    if (drawable(run)) this.runs.put({ ...run, runId: id })
    if (agent?.spend) this.runs.putAgent({ ...agent, runId: id })
    if (log && logs.push(log) > LOGS_KEPT) logs.shift()
    if (type === STORE.feedEnd && source) source.finished = true
  }

  /** Leaves a command in the run's inbox, tells the engine that the run has orders, and waits for the answer. */
  async order(input: ControlInput | ReadInput, patienceMs = REPLY_MS): Promise<ControlOutput & ReadOutput> {
    const source = this.#sources.get(input.runId)
    if (!source) return { ok: false, message: `Run ${input.runId} was not found.` }
    const inbox = join(source.folder, STORE.inboxDir)
    const runsWithOrders = join(this.#root, STORE.inboxDir)
    for (const folder of [inbox, runsWithOrders]) await mkdir(folder, { recursive: true, mode: 0o700 })
    const stem = join(inbox, `${Date.now()}-${randomUUID()}`)
    const [orderFile, replyFile] = [stem + STORE.orderSuffix, stem + STORE.replySuffix]
    await writeFile(`${stem}.tmp`, JSON.stringify(input), { mode: 0o600 })
    await rename(`${stem}.tmp`, orderFile)
    await writeFile(join(runsWithOrders, input.runId), "", { mode: 0o600 })
    let reply: ControlOutput | undefined
    for (const deadline = Date.now() + patienceMs; !reply && Date.now() < deadline; ) {
      await sleep(100)
      reply = await readJSON<ControlOutput>(replyFile)
    }
    // An unanswered command is withdrawn, so that it cannot take effect long after the user gave up on it.
    for (const file of [orderFile, replyFile]) await rm(file, { force: true })
    return reply ?? { ok: false, message: "Weft did not answer. Is the opencode that runs this workflow still up?" }
  }
}
