import { delimiter } from "node:path"
import type { Activity, Create, Usage } from "../abi.gen.ts"
import type { Stored } from "./histories.ts"

/** What a child did, without the session that did it. */
export type News = Omit<Activity, "session">

/** What a session held when a child took it up. None of it is that child's. */
export interface Before {
  messages: Set<string>
  usage?: Usage
}

/** Where a child starts from. */
export interface Past {
  /** Nothing, for a session that was taken up after its history's file had gone. */
  stored?: Stored
  /** The messages that go before the session's own, until a summary has replaced them. */
  inherited: unknown[]
  before?: Before
}

/** Takes a child's news to the engine. */
export interface Owner {
  activity(activity: Activity): void
}

/** A session that the engine has created and not yet released. */
export class Child {
  /** Set from an Interrupt until the next Prompt, so that a turn which had yet to start makes no request. */
  cut = false
  /** Whether opencode has aborted every session of its directory since its last Prompt. */
  aborted = false
  /** Mends what that abort may have broken in opencode. It is there until a later turn has shown that nothing is. */
  repair: (() => Promise<void>) | undefined
  /** How many of its turns have needed that. */
  aftershocks = 0
  /** A prompt that failed in such an abort, and so may not be in its session. It goes before the next. */
  unsent = ""
  /** While a turn is awaited, gives up on hearing of its end. */
  lose: (() => void) | undefined
  /** Whether any news of it has come. On v1 none does from a worktree that has no Weft. */
  heard = false
  /** How many model requests it has asked for. */
  requests = 0
  /** On v1, how many messages it has been sent. */
  posts = 0
  /** Whether a summary has replaced its first message, or is about to. */
  compacted: boolean
  /** The start of its first message that is to be cached by itself. */
  shared: string
  /** Its background commands by ID, and whether each still runs. */
  readonly background = new Map<string, boolean>()
  #last: Promise<unknown> = Promise.resolve()

  constructor(
    readonly id: string,
    readonly spec: Create,
    readonly owner: Owner,
    readonly past?: Past,
  ) {
    this.compacted = past?.stored?.history.compacted ?? false
    this.shared = past?.stored?.history.shared ?? ""
  }

  /** Whether a message of its session is newer than the child. One that took a session up has older ones. */
  owns(message: string | undefined): boolean {
    return !this.past?.before?.messages.has(message ?? "")
  }

  /** Runs a call after the earlier ones, so that opencode sees them in the engine's order. */
  inOrder<T>(call: () => Promise<T>): Promise<T> {
    const result = this.#last.then(call)
    this.#last = result.catch(() => {})
    return result
  }

  /** Adds to the environment of a command of its own what the engine asked for. */
  prepare(env: Record<string, string | undefined>): void {
    const { env: added, pathFirst } = this.spec
    Object.assign(env, added)
    if (pathFirst) env.PATH = [pathFirst, env.PATH ?? process.env.PATH].join(delimiter)
  }

  report(news: News): void {
    const { kind, id = "" } = news
    if (kind === "backgroundEnded") this.background.set(id, false)
    else if (kind === "background" && !this.background.has(id)) this.background.set(id, true)
    this.heard = true
    this.owner.activity({ session: this.id, ...news })
  }
}

/**
 * A map shared by every plugin instance in the process. A worktree has an
 * instance of its own, which may also have its own copy of this module.
 */
export function processMap<V>(name: string): Map<string, V> {
  const realm = globalThis as Record<symbol, Map<string, V> | undefined>
  const key = Symbol.for(`opencode-weft.${name}`)
  realm[key] ??= new Map()
  return realm[key]
}

/** The live children of all locations, by session. */
export const children = processMap<Child>("children")
