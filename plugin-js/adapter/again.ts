// Handles, and the children that go on from one. Unlike a mark, a handle is given before the work, so what
// it leads to is read from the session when it is needed.

import type { Create, Reply } from "../abi.gen.ts"
import { children } from "./children.ts"
import { type History, load, store } from "./histories.ts"
import { type Beginning, markOf, type Recalled, recall, type Threads, UNHOOKED } from "./threads.ts"

interface Handle extends Beginning {
  form: string
  session: string
  /** The history whose first messages its model is given before the session's. */
  file?: string
  inherited?: number
}

/** The answer to a Create. */
export function opened({ form }: Threads, session: string, past: Recalled | undefined): Omit<Reply, "id"> {
  const inherited = past?.inherited.length ? { file: past.stored?.file, inherited: past.inherited.length } : {}
  const handle: Handle = { form, session, after: past?.end, usage: past?.before?.usage, ...inherited }
  return { session, handle: JSON.stringify(handle), turn: past?.turn }
}

/** Finds what a Create starts from, if anything. */
export function pastOf(threads: Threads, dataDir: string, spec: Create) {
  if (spec.from) return recall(threads, dataDir, spec)
  return spec.again ? again(threads, dataDir, spec) : undefined
}

/** Finds the session that `spec.again` names, and readies it or its history. Gives why not, if that is gone. */
async function again(threads: Threads, dataDir: string, spec: Create): Promise<Recalled | { error: string }> {
  const handle = JSON.parse(spec.again ?? "") as Handle
  if (handle.form !== threads.form) return { error: "it is that of another version of opencode" }
  const old = { id: handle.session, spec }
  const visit = await threads.revisit(old, handle)
  if (!visit) return { error: `${old.id} has been deleted, or some of its messages undone` }
  const summarized = await threads.isSummarized(old)
  const earlier = handle.file && !summarized ? await load(dataDir, handle.file).catch(() => null) : undefined
  if (earlier === null) return { error: `the history with which ${old.id} began cannot be read` }
  const inherited = earlier?.messages.slice(0, handle.inherited) ?? []
  const inPlace = visit.fits && !children.has(old.id)
  if (!inPlace && spec.unhooked) return { error: UNHOOKED }
  const own = inPlace && (!spec.marks || spec.unhooked) ? undefined : await threads.transcript(old)
  const history: History = {
    messages: [...inherited, ...(own?.messages ?? [])],
    inherited: inherited.length,
    shared: earlier?.shared ?? "",
    compacted: summarized || !!earlier?.compacted,
    tokens: own?.tokens || (earlier?.tokens ?? 0),
  }
  const file = history.messages.length > 0 ? await store(dataDir, spec.runID, history) : ""
  const { end, before } = visit
  const mark = markOf(threads, old.id, end, inherited.length === 0, file)
  const found = { stored: { file, history }, turn: { ...visit.turn, mark: spec.marks ? mark : "" } }
  if (!inPlace) return { ...found, inherited: history.messages }
  await threads.claim(old)
  return { ...found, session: old.id, end, before, inherited }
}
