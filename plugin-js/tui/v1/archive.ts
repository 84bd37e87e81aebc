import { randomUUID } from "node:crypto"
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import type { ControlInput, ControlOutput, FeedLine, RunView } from "../../abi.gen.ts"
import { isActive, Runs } from "../runs.ts"
import { Feed, parse } from "./feed.ts"

/** The version of the stored files that the viewer reads. */
const FORMAT = 2
const LOGS_KEPT = 50
const REPLY_MS = 10_000

/** The part of run.json that the viewer needs. */
type Stored = RunView & { format: number; project: string; dryRun?: boolean; owner: { pid: number } }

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

/** A project's runs as the data directory holds them. Only `control` may be called while another call is pending. */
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
    const sessions = sessionID ? [sessionID] : await list(this.#root)
    for (const session of sessions)
      for (const id of await list(join(this.#root, session)))
        if (/^wf_[0-9a-z]+$/.test(id) && !this.#seen.has(id)) await this.#admit(id, join(this.#root, session, id))
  }

  async #admit(id: string, folder: string): Promise<void> {
    const stored = await readJSON<Stored>(join(folder, "run.json"))
    if (!stored) return
    this.#seen.add(id)
    if (stored.format > FORMAT) this.problem = `${id} was stored by a newer Weft; update opencode-weft`
    else if (
      drawable(stored) &&
      !stored.dryRun &&
      [stored.directory, stored.project].some((path) => this.#folders.includes(path))
    ) {
      this.runs.put({ ...stored, runId: id })
      this.#sources.set(id, { folder, feed: new Feed(join(folder, "feed.jsonl")), pid: stored.owner?.pid })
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
          (last, a) => Math.max(last, a.endedAt ?? a.startedAt ?? 0),
          run.view.startedAt,
        )
        this.runs.put({ ...run.view, status: "interrupted", reason: "the process that ran it ended", endedAt })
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
    if (type === "end" && source) source.finished = true
  }

  /** Leaves a command in the run's inbox, rings the engine's bell, and waits for the answer. */
  async control(input: ControlInput, patienceMs = REPLY_MS): Promise<ControlOutput> {
    const source = this.#sources.get(input.runId)
    if (!source) return { ok: false, message: `Run ${input.runId} was not found.` }
    const [inbox, bells] = [join(source.folder, "inbox"), join(this.#root, "inbox")]
    for (const folder of [inbox, bells]) await mkdir(folder, { recursive: true, mode: 0o700 })
    const file = join(inbox, `${Date.now()}-${randomUUID()}`)
    await writeFile(`${file}.tmp`, JSON.stringify(input), { mode: 0o600 })
    await rename(`${file}.tmp`, `${file}.json`)
    await writeFile(join(bells, input.runId), "", { mode: 0o600 })
    let reply: ControlOutput | undefined
    for (const deadline = Date.now() + patienceMs; !reply && Date.now() < deadline; ) {
      await sleep(100)
      reply = await readJSON<ControlOutput>(`${file}.reply`)
    }
    // An unanswered command is withdrawn, so that it cannot take effect long after the user gave up on it.
    for (const ending of ["json", "reply"]) await rm(`${file}.${ending}`, { force: true })
    return reply ?? { ok: false, message: "Weft did not answer. Is the opencode that runs this workflow still up?" }
  }
}
