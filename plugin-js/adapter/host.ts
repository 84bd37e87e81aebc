import type { Answer, Ask, Create, Deliver, Form, Parent, Publish, Show, Turn } from "../abi.gen.ts"
import type { Child } from "./children.ts"
import type { Threads } from "./threads.ts"

/** What the two hosts' tool contexts have in common. */
export interface Caller {
  sessionID: string
  agent: string
}

/** A permission request that waits for the user. */
export interface OpenPrompt {
  id: string
  metadata?: Record<string, unknown>
}

/**
 * One version of opencode, at one location. Each method carries out the effect
 * of its name in hostabi/effect.go, and throws if it cannot.
 */
export interface Host<C extends Caller> {
  readonly threads: Threads
  /** Gives nothing if there is no such session. */
  describe(session: string): Promise<Parent | undefined>
  /** Gives "" if opencode is left to choose. */
  findShell(session: string): Promise<string>
  /** Comes before a session is created or taken up. */
  enter?(spec: Create): Promise<void>
  /** Gives the new session's ID. */
  create(spec: Create): Promise<string>
  /** Starts the turn, and gives a function that waits for its end. */
  prompt(child: Child, text: string): Promise<() => Promise<Turn>>
  /** Gives a child's usage, and at least the end of its transcript, in mid-turn. */
  progress(child: Child): Promise<Pick<Turn, "messages" | "usage">>
  endBackground?(child: Child): Promise<void>
  steer(child: Child, text: string): Promise<void>
  interrupt(session: string): Promise<void>
  /** Deletes a session if Weft made it, and tells whether it was there. */
  remove(session: string): Promise<boolean>
  release?(child: Child): Promise<void>
  /** Throws on a refusal. The prompt carries `metadata`, by which `prompts` finds it. */
  ask(ask: Ask, metadata: Record<string, unknown>, caller: C | undefined): Promise<void>
  prompts(session: string): Promise<OpenPrompt[]>
  answer(answer: Answer): Promise<void>
  /** Gives nothing if the user dismisses it. The signal withdraws it. */
  form?(form: Form, signal: AbortSignal): Promise<string | undefined>
  deliver(deliver: Deliver): Promise<void>
  show(show: Show): Promise<void>
  /** Offers the location's surface, when it first arrives and whenever it changes. */
  offer?(): Promise<void>
  publish?(publish: Publish): Promise<void>
  keepAlive?(session: string): Promise<void>
}
