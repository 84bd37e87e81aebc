import type { Fault, Model, ToolUse, Turn, Message as TurnMessage } from "../abi.gen.ts"
import type { Child } from "../adapter/children.ts"
import { textOf, toHeaders, toModel, toUsage, written } from "../adapter/convert.ts"
import type { AssistantInfo, Message, NamedError, Part, UserInfo } from "./api.ts"

const ABORTED = "MessageAbortedError"

export function toFault({ name, data }: NamedError): Fault {
  const type = name === ABORTED ? "aborted" : name
  const { message = name, statusCode: status, responseBody: body, responseHeaders } = data ?? {}
  return { type, message, status, body, headers: toHeaders(responseHeaders) }
}

export function modelOf({ providerID, modelID, variant }: AssistantInfo): Model {
  return toModel({ providerID, id: modelID, variant })
}

/** An assistant message whose request was cut off before the model said anything. */
export function isVoid({ info, parts }: Message): boolean {
  return info.role === "assistant" && info.error?.name === ABORTED && parts.length === 0
}

export function stepsOf(messages: Message[]): AssistantInfo[] {
  return messages.flatMap(({ info }) => (info.role === "assistant" ? [info] : []))
}

/**
 * The messages of a new session that has answered its one prompt in one step, given opencode's response to that prompt.
 * To list them would cost a tenth of what opencode spends on such a session.
 */
export function soleExchange({ posts, requests, past }: Child, text: string, last?: Message): Message[] | undefined {
  const info = last?.info
  if (posts !== 1 || requests !== 1 || past || !last || info?.role !== "assistant") return undefined
  if (info.finish !== "stop" || info.error || info.summary) return undefined
  return [{ info: { role: "user", id: info.parentID } as UserInfo, parts: [{ type: "text", text }] }, last]
}

/** Describes an idle session from all its messages. From the step numbered `limit` on, the model was told to sign off. */
export function toTurn(messages: Message[], withInputs: boolean, limit = Number.POSITIVE_INFINITY): Turn {
  const steps = stepsOf(messages)
  const signOffs = new Set(steps.slice(limit - 1).map(({ id }) => id))
  const last = steps.at(-1)
  // A turn that ends before its first step leaves no assistant message.
  const interrupted = !last || last.error?.name === ABORTED
  return {
    interrupted,
    fault: !interrupted && last.error ? toFault(last.error) : undefined,
    messages: asRead(messages).map((message) => ({
      ...toMessage(message, withInputs),
      lastStep: signOffs.has(message.info.id),
    })),
    usage: toUsage(steps),
    model: last && modelOf(last),
  }
}

/**
 * opencode stores a user message when it is sent, even in mid-step. This puts
 * each one before the first step that was given it, and leaves out the unread.
 */
function asRead(messages: Message[]): Message[] {
  const unread = messages.filter(({ info }) => info.role === "user")
  return messages.flatMap((message) => {
    const { info } = message
    if (info.role !== "assistant" || isVoid(message)) return []
    return [...unread.splice(0, unread.findIndex((user) => user.info.id === info.parentID) + 1), message]
  })
}

function toMessage({ info, parts }: Message, withInputs: boolean): TurnMessage {
  if (info.role === "user") {
    const compacts = parts.some(({ type, metadata }) => type === "compaction" || metadata?.compaction_continue)
    return { text: textOf(parts), origin: compacts ? "compaction" : undefined }
  }
  if (info.summary) return { assistant: true, text: "", origin: "compaction" }
  const tools = parts.filter((part) => part.type === "tool").map((part) => toToolUse(part, withInputs))
  // A request that is tried again leaves the parts of the failed attempt in the same message.
  const attempt = parts.slice(parts.findLastIndex(({ type }) => type === "step-start") + 1)
  const said = written(attempt.map((part) => ({ ...part, phase: phaseOf(part) })))
  return { id: info.id, assistant: true, ...said, tools, fault: info.error && toFault(info.error), finish: info.finish }
}

/** opencode turns a call whose input does not parse into one of its tool "invalid". */
function toToolUse({ tool = "", state }: Part, withInputs: boolean): ToolUse {
  if (tool === "invalid") return { name: String((state?.input as { tool?: string })?.tool), completed: false }
  const input = withInputs ? JSON.stringify(state?.input) : undefined
  return { name: tool, completed: state?.status === "completed", input }
}

/** A part's metadata is keyed by provider. */
function phaseOf({ metadata = {} }: Part): unknown {
  return Object.values(metadata)
    .map((about) => (about as { phase?: unknown } | null)?.phase)
    .find(Boolean)
}
