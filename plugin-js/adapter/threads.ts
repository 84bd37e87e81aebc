// Marks, and the children that start from one. A copy is a new session whose model requests are given the
// marked history first, so its rules, parent and directory are those of its own Create.

import type { Create, Turn, Usage } from "../abi.gen.ts"
import { messageOf } from "../host/platform.ts"
import { type Before, type Child, children, type Past } from "./children.ts"
import { type History, load, store } from "./histories.ts"

/** A session, with the Create for which it is read. */
export type Placed = Pick<Child, "id" | "spec">

/** Where a child's own part of its session begins. */
export interface Beginning {
  /** The last message before it, and what the session had used by then. */
  after?: string
  usage?: Usage
}

/** The session of an earlier child, at rest. */
export interface Visit {
  /** What that child has done there. */
  turn: Turn
  end: string
  before: Before
  /** Whether it is as the Create would make it. */
  fits: boolean
}

/** What a host does for threads, and for children that go on. */
export interface Threads {
  /** Names the form of its messages. A run may be resumed on another host, which cannot use them. */
  readonly form: string
  /** Gives the ID of the message with which a child's history ends. */
  end(child: Child): Promise<string>
  /** Gives the session's own part of what its model would be given next. */
  transcript(child: Placed): Promise<Pick<History, "messages" | "tokens">>
  /** Whether a summary has replaced the start of the session. */
  isSummarized(child: Placed): Promise<boolean>
  /** Readies a session for `spec`, unless it is gone, no longer ends at `end`, or is not as `spec` would make it. */
  takeUp(spec: Create, session: string, end: string): Promise<Before | undefined>
  /** Gives nothing if the session is gone, or the user has undone some of it. */
  revisit(child: Placed, beginning: Beginning): Promise<Visit | undefined>
  /** Makes a session that fits the run's own. */
  claim(child: Placed): Promise<void>
}

/** Where a child starts from, with the session and its last message if that is taken up, and the turn that it goes on with. */
export type Recalled = Past & { session?: string; end?: string; turn?: Turn }

export const UNHOOKED = "Weft is not loaded in the agent's worktree, so its configuration there must name the plugin"

/** Stores a child's history and names it. If it cannot be stored, the mark serves only to take the session up. */
export async function mark(threads: Threads, dataDir: string, child: Child, onError: (error: unknown) => void) {
  const [end, file] = await Promise.all([threads.end(child), keep(threads, dataDir, child).catch(onError)])
  return markOf(threads, child.id, end, !child.past?.inherited.length, file ?? "")
}

/** `whole` says that the session holds all of the history itself. */
export function markOf({ form }: Threads, session: string, end: string, whole: boolean, file: string): string {
  return [form, session, end, whole ? "whole" : "rest", file].join(" ")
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

/** Finds what `spec.from` marks, or gives why that is gone. */
export async function recall(threads: Threads, dataDir: string, spec: Create): Promise<Recalled | { error: string }> {
  const [form, session = "", end = "", extent, file = ""] = (spec.from ?? "").split(" ")
  if (form !== threads.form) return { error: "the history is that of another version of opencode" }
  let reason = ""
  const history = await load(dataDir, file).catch((error) => {
    reason = file || !spec.directory ? messageOf(error) : UNHOOKED
  })
  const stored = history ? { file, history } : undefined
  const mayTakeUp = spec.inPlace && (stored || extent === "whole") && !children.has(session)
  const before = mayTakeUp && (await threads.takeUp(spec, session, end))
  if (before) return { session, end, before, stored, inherited: history?.messages.slice(0, history.inherited) ?? [] }
  if (!history) return { error: `the history of ${session} cannot be read: ${reason}` }
  return { stored, inherited: history.messages }
}

/** The messages after the one with this ID. If a summary has taken that away, all are. */
export function after<M>(messages: M[], id: string | undefined, idOf: (message: M) => string): M[] {
  return messages.slice(messages.findIndex((message) => idOf(message) === id) + 1)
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
    throw new Error(`the model was not given its earlier history: ${UNHOOKED}`)
}
