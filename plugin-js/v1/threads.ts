import { isDeepStrictEqual } from "node:util"
import type { Create } from "../abi.gen.ts"
import type { Before, Child } from "../adapter/children.ts"
import { sizeOf } from "../adapter/convert.ts"
import { after, type Beginning, type Placed, type Threads, type Visit } from "../adapter/threads.ts"
import { ifMissing, type Message, type Send, type Session, toPermission } from "./api.ts"
import { isVoid, stepsOf, toTurn } from "./history.ts"

const asksForSummary = ({ parts }: Message) => parts.some(({ type }) => type === "compaction")
const summarizes = ({ info }: Message) => info.role === "assistant" && !!info.summary
const isSummary = ({ info }: Message) => info.role === "assistant" && !!info.summary && !!info.finish && !info.error

/** How many messages the model has read or written. After them come halted requests and unread messages. */
function extentOf(messages: Message[]): number {
  return messages.findLastIndex((message) => message.info.role === "assistant" && !isVoid(message)) + 1
}

/** What opencode leaves of a request or a compaction that was halted. */
function isLeftOver(message: Message): boolean {
  return isVoid(message) || asksForSummary(message) || message.parts.some((part) => part.metadata?.compaction_continue)
}

/** The messages that opencode makes a request of: the latest summary, the tail that it spared, and what followed. */
function current(messages: Message[]): Message[] {
  const summary = messages.findLastIndex(isSummary)
  const { info } = messages[summary] ?? {}
  const request = messages.findIndex((message) => info?.role === "assistant" && message.info.id === info.parentID)
  const part = messages[request]?.parts.find(({ type }) => type === "compaction")
  if (!part) return messages
  const tail = messages.findIndex((message) => message.info.id === part.tail_start_id)
  const spared = tail < 0 ? [] : messages.slice(tail, request)
  return [...messages.slice(request, summary + 1), ...spared, ...messages.slice(summary + 1)]
}

function fits(session: Session, { parent, rules }: Create): boolean {
  return session.parentID === (parent || undefined) && isDeepStrictEqual(session.permission ?? [], toPermission(rules))
}

/** Threads on opencode v1, whose hook for model requests is given a session's stored messages. */
export class StoredThreads implements Threads {
  readonly form = "v1"

  constructor(private readonly send: Send) {}

  async end({ id, spec }: Child): Promise<string> {
    const messages = await this.#messages(id, spec)
    return messages[extentOf(messages) - 1]?.info.id ?? ""
  }

  async transcript({ id, spec }: Placed) {
    const all = await this.#messages(id, spec)
    const messages = all.slice(0, extentOf(all))
    const last = stepsOf(messages).findLast(({ finish }) => finish)
    return { messages: current(messages), tokens: last ? sizeOf(last.tokens) : 0 }
  }

  async isSummarized({ id, spec }: Placed): Promise<boolean> {
    return (await this.#messages(id, spec)).some(isSummary)
  }

  async takeUp(spec: Create, id: string, end: string): Promise<Before | undefined> {
    const session = await this.#session(id, spec)
    if (!session || !fits(session, spec)) return undefined
    const messages = await this.#messages(id, spec)
    const at = messages.findIndex(({ info }) => info.id === end)
    const rest = messages.slice(at + 1)
    if (at < 0 || !rest.every(isLeftOver)) return undefined
    // opencode would take the next prompt for the request of a compaction that is still to be done.
    if (rest.some(asksForSummary)) await this.#drop({ id, spec }, rest)
    await this.claim({ id, spec })
    return { messages: new Set(messages.map(({ info }) => info.id)) }
  }

  async revisit({ id, spec }: Placed, beginning: Beginning): Promise<Visit | undefined> {
    const session = await this.#session(id, spec)
    if (!session) return undefined
    const all = await this.#messages(id, spec)
    const unfinished = all.slice(all.findLastIndex(isSummary) + 1).filter((m) => asksForSummary(m) || summarizes(m))
    await this.#drop({ id, spec }, unfinished)
    const messages = all.filter((message) => !unfinished.includes(message))
    return {
      turn: toTurn(
        after(messages, beginning.after, ({ info }) => info.id),
        true,
      ),
      end: messages[extentOf(messages) - 1]?.info.id ?? "",
      before: { messages: new Set(messages.map(({ info }) => info.id)) },
      fits: fits(session, spec) && session.directory === (await this.#directory(spec)),
    }
  }

  async claim({ id, spec: { title, runID, directory } }: Placed): Promise<void> {
    await this.send("patch", `/session/${id}`, { title, metadata: { workflowRunId: runID } }, directory)
  }

  async #directory({ directory }: Create): Promise<string> {
    return (await this.send<{ directory: string }>("get", "/path", undefined, directory)).directory
  }

  async #session(id: string, { directory }: Create): Promise<Session | undefined> {
    const session = await this.send<Session>("get", `/session/${id}`, undefined, directory).catch(ifMissing)
    return session?.revert ? undefined : session
  }

  async #drop({ id, spec }: Placed, messages: Message[]): Promise<void> {
    for (const { info } of messages)
      await this.send("delete", `/session/${id}/message/${info.id}`, undefined, spec.directory)
  }

  #messages(session: string, { directory }: Create): Promise<Message[]> {
    return this.send("get", `/session/${session}/message`, undefined, directory)
  }
}
