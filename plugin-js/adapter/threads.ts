// Marks, and the children that start from one. A copy is a new session whose model requests are given the
// marked history first, so its rules, parent and directory are those of its own Create.

import type { Create, Turn } from "../abi.gen.ts"
import { messageOf } from "../host/platform.ts"
import { type Before, type Child, children, type Past } from "./children.ts"
import { type History, load, store } from "./histories.ts"

/** What a host does for threads. */
export interface Threads {
  /** Names the form of its messages. A run may be resumed on another host, which cannot use them. */
  readonly form: string
  /** Gives the ID of the message with which a child's history ends. */
  end(child: Child): Promise<string>
  /** Gives the session's own part of what its model would be given next. */
  transcript(child: Child): Promise<Pick<History, "messages" | "tokens">>
  /** Whether a summary has replaced the start of the session. */
  isSummarized(child: Child): Promise<boolean>
  /** Readies a session for `spec`, unless it is gone, no longer ends at `end`, or is not as `spec` would make it. */
  takeUp(spec: Create, session: string, end: string): Promise<Before | undefined>
}

/** Where a child starts from, with the session if it is taken up; or why its history is gone. */
type Recalled = (Past & { session?: string }) | { error: string }

const UNHOOKED = "Weft is not loaded in the agent's worktree, so its configuration there must name the plugin"

/** Stores a child's history and names it. If it cannot be stored, the mark serves only to take the session up. */
export async function mark(threads: Threads, dataDir: string, child: Child, onError: (error: unknown) => void) {
  const [end, file] = await Promise.all([threads.end(child), keep(threads, dataDir, child).catch(onError)])
  const whole = !child.past?.inherited.length
  return [threads.form, child.id, end, whole ? "whole" : "rest", file ?? ""].join(" ")
}

async function keep(threads: Threads, dataDir: string, child: Child): Promise<string | undefined> {
  if (child.requests === 0) return undefined
  const [own, summarized] = await Promise.all([threads.transcript(child), threads.isSummarized(child)])
  const { past, shared, spec } = child
  const inherited = summarized ? [] : (past?.inherited ?? [])
  const history = {
    messages: [...inherited, ...own.messages],
    inherited: inherited.length,
    shared,
    compacted: summarized || !!past?.stored?.history.compacted,
    tokens: own.tokens || (past?.stored?.history.tokens ?? 0),
  }
  return store(dataDir, spec.runID, history, past?.stored)
}

/** Finds what `spec.from` marks. */
export async function recall(threads: Threads, dataDir: string, spec: Create): Promise<Recalled> {
  const [form, session = "", end = "", extent, file = ""] = (spec.from ?? "").split(" ")
  if (form !== threads.form) return { error: "the history is that of another version of opencode" }
  let reason = ""
  const history = await load(dataDir, file).catch((error) => {
    reason = file || !spec.directory ? messageOf(error) : UNHOOKED
  })
  const stored = history ? { file, history } : undefined
  const mayTakeUp = spec.inPlace && (stored || extent === "whole") && !children.has(session)
  const before = mayTakeUp && (await threads.takeUp(spec, session, end))
  if (before) return { session, before, stored, inherited: history?.messages.slice(0, history.inherited) ?? [] }
  if (!history) return { error: `the history of ${session} cannot be read: ${reason}` }
  return { stored, inherited: history.messages }
}

/** A copy of the messages that go first in a child's next request, which others may then change. */
export async function inheritance<M>(threads: Threads, child: Child): Promise<M[]> {
  const { past } = child
  if (!past?.inherited.length) return []
  if (child.compacted && (await threads.isSummarized(child))) past.inherited = []
  return structuredClone(past.inherited) as M[]
}

/** Throws if a model has answered a copy without Weft's hooks, and so without the history. */
export function assertInherited(child: Child, { messages }: Turn): void {
  const answered = messages.some(({ assistant }) => assistant)
  if (answered && child.requests === 0 && child.past?.inherited.length)
    throw new Error(`the model was not given the thread's history: ${UNHOOKED}`)
}
