// The histories that marks name, as files in the folder `threads` of the data directory. opencode cannot
// keep them: a plugin cannot copy a session on v2, a copy has no parent on v1, and a session may change or go.

import { createHash, randomUUID } from "node:crypto"
import { mkdir, open, readFile, rename, rm } from "node:fs/promises"
import { join } from "node:path"
import { WINDOWS } from "../host/platform.ts"

/** What a model would be given if a session went on. */
export interface History {
  /** In the form that the host's hook for model requests has them. */
  messages: unknown[]
  /** How many of them come from an earlier session, and so are not in this one's own record. */
  inherited: number
  /** The Child's fields of these names. */
  shared: string
  compacted: boolean
  /** The size of the model's context after its last step. */
  tokens: number
}

export interface Stored {
  file: string
  history: History
}

/** A file holds only the messages that follow the first `kept` of the file `base`. */
interface Entry extends History {
  base?: string
  kept?: number
}

const FOLDER = "threads"
const NAME = /^[\w-]+\.json$/

/** Syncs a history to the disk, and gives its file. One run's files never depend on another's. */
export async function store(dataDir: string, runID: string, history: History, earlier?: Stored): Promise<string> {
  const base = earlier?.file.startsWith(`${runID}-`) ? earlier : undefined
  const kept = base ? alike(base.history.messages, history.messages) : 0
  const entry: Entry = kept ? { ...history, base: base?.file, kept, messages: history.messages.slice(kept) } : history
  const text = JSON.stringify(entry)
  const file = `${runID}-${digest(text)}.json`
  await write(join(dataDir, FOLDER), file, text)
  return file
}

/** Throws if the file, or one that it builds on, is gone or damaged. */
export async function load(dataDir: string, file: string): Promise<History> {
  if (!NAME.test(file)) throw new Error("it was never stored")
  const text = await readFile(join(dataDir, FOLDER, file), "utf8")
  if (!file.endsWith(`-${digest(text)}.json`)) throw new Error(`${join(dataDir, FOLDER, file)} is damaged`)
  const { base, kept, ...history } = JSON.parse(text) as Entry
  if (!base) return history
  return { ...history, messages: [...(await load(dataDir, base)).messages.slice(0, kept), ...history.messages] }
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16)
}

/** How many messages two histories begin with alike. */
function alike(before: unknown[], after: unknown[]): number {
  const differs = before.findIndex((message, i) => JSON.stringify(message) !== JSON.stringify(after[i]))
  return differs < 0 ? before.length : differs
}

async function write(folder: string, file: string, text: string): Promise<void> {
  const draft = join(folder, `${file}.${randomUUID()}`)
  await mkdir(folder, { recursive: true, mode: 0o700 })
  try {
    await synced(draft, "wx", text)
    await rename(draft, join(folder, file))
  } catch (error) {
    await rm(draft, { force: true })
    throw error
  }
  // Not every file system can sync a folder.
  if (!WINDOWS) await synced(folder, "r").catch(() => {})
}

async function synced(path: string, flags: string, text?: string): Promise<void> {
  const handle = await open(path, flags, 0o600)
  try {
    if (text !== undefined) await handle.writeFile(text)
    await handle.sync()
  } finally {
    await handle.close()
  }
}
