import type { Fault, Model, Turn, Message as TurnMessage } from "../abi.gen.ts"
import { textOf, toModel, toUsage } from "../adapter/convert.ts"
import type { AssistantInfo, Message, NamedError } from "./api.ts"

const ABORTED = "MessageAbortedError"

export function toFault({ name, data }: NamedError): Fault {
  const type = name === ABORTED ? "aborted" : name
  return { type, message: data?.message ?? name, status: data?.statusCode, body: data?.responseBody }
}

export function modelOf({ providerID, modelID, variant }: AssistantInfo): Model {
  return toModel({ providerID, id: modelID, variant })
}

/** An assistant message whose request was cut off before the model said anything. */
export function isVoid({ info, parts }: Message): boolean {
  return info.role === "assistant" && info.error?.name === ABORTED && parts.length === 0
}

/** Describes an idle session from all its messages. */
export function toTurn(messages: Message[], withInputs: boolean): Turn {
  const steps = messages.flatMap(({ info }) => (info.role === "assistant" ? [info] : []))
  const last = steps.at(-1)
  // A turn that ends before its first step leaves no assistant message.
  const interrupted = !last || last.error?.name === ABORTED
  return {
    interrupted,
    fault: !interrupted && last.error ? toFault(last.error) : undefined,
    messages: asRead(messages).map((message) => toMessage(message, withInputs)),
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
    if (info.role !== "assistant" || info.summary || isVoid(message)) return []
    return [...unread.splice(0, unread.findIndex((user) => user.info.id === info.parentID) + 1), message]
  })
}

function toMessage({ info, parts }: Message, withInputs: boolean): TurnMessage {
  if (info.role === "user") return { text: textOf(parts) }
  const tools = parts
    .filter((part) => part.type === "tool")
    .map(({ tool = "", state }) => ({
      name: tool,
      completed: state?.status === "completed",
      input: withInputs ? JSON.stringify(state?.input) : undefined,
    }))
  return { assistant: true, text: textOf(parts), tools, fault: info.error && toFault(info.error), finish: info.finish }
}
