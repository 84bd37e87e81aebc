import { isDeepStrictEqual } from "node:util"
import type { Create } from "../abi.gen.ts"
import type { Before, Child } from "../adapter/children.ts"
import { sizeOf } from "../adapter/convert.ts"
import type { Threads } from "../adapter/threads.ts"
import { ifMissing, type Message, type Send, type Session, toPermission } from "./api.ts"
import { isVoid, stepsOf } from "./history.ts"

const asksForSummary = ({ parts }: Message) => parts.some(({ type }) => type === "compaction")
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

/** Threads on opencode v1, whose hook for model requests is given a session's stored messages. */
export class StoredThreads implements Threads {
  readonly form = "v1"

  constructor(private readonly send: Send) {}

  async end({ id, spec }: Child): Promise<string> {
    const messages = await this.#messages(id, spec)
    return messages[extentOf(messages) - 1]?.info.id ?? ""
  }

  async transcript({ id, spec }: Child) {
    const all = await this.#messages(id, spec)
    const messages = all.slice(0, extentOf(all))
    const last = stepsOf(messages).findLast(({ finish }) => finish)
    return { messages: current(messages), tokens: last ? sizeOf(last.tokens) : 0 }
  }

  async isSummarized({ id, spec }: Child): Promise<boolean> {
    return (await this.#messages(id, spec)).some(isSummary)
  }

  async takeUp(spec: Create, id: string, end: string): Promise<Before | undefined> {
    const { title, parent, directory, rules, runID } = spec
    const session = await this.send<Session>("get", `/session/${id}`, undefined, directory).catch(ifMissing)
    if (!session || session.revert || session.parentID !== (parent || undefined)) return undefined
    if (!isDeepStrictEqual(session.permission ?? [], toPermission(rules))) return undefined
    const messages = await this.#messages(id, spec)
    const at = messages.findIndex(({ info }) => info.id === end)
    const after = messages.slice(at + 1)
    if (at < 0 || !after.every(isLeftOver)) return undefined
    // opencode would take the next prompt for the request of a compaction that is still to be done.
    if (after.some(asksForSummary))
      for (const { info } of after) await this.send("delete", `/session/${id}/message/${info.id}`, undefined, directory)
    await this.send("patch", `/session/${id}`, { title, metadata: { workflowRunId: runID } }, directory)
    return { messages: new Set(messages.map(({ info }) => info.id)) }
  }

  #messages(session: string, { directory }: Create): Promise<Message[]> {
    return this.send("get", `/session/${session}/message`, undefined, directory)
  }
}
