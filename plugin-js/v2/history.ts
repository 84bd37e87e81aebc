import type { Fault, Turn, Message as TurnMessage } from "../abi.gen.ts"
import { textOf, toModel, toUsage } from "../adapter/convert.ts"
import type { AssistantMessage, Message, Session, SessionError } from "./api.ts"

export function toFault({ type, message, status, response }: SessionError): Fault {
  return { type, message, status, body: response?.body }
}

export function lastAnswer(messages: Message[]): AssistantMessage | undefined {
  return messages.findLast((message) => message.type === "assistant")
}

/** Describes an idle session. It has no outcome when a shutdown ended the wait. */
export function toTurn(session: Session, messages: Message[]): Turn {
  const error = session.outcome === "failed" ? messages.findLast((m) => m.type === "idle")?.error : undefined
  const model = lastAnswer(messages)?.model ?? session.model
  return {
    interrupted: session.outcome === undefined || session.outcome === "interrupted",
    fault: error && toFault(error),
    messages: messages.flatMap(toMessages),
    usage: toUsage([session]),
    model: model && toModel(model),
  }
}

function toMessages(message: Message): TurnMessage[] {
  if (message.type === "user" || message.type === "synthetic") return [{ text: message.text }]
  if (message.type !== "assistant") return []
  const tools = message.content
    .filter((part) => part.type === "tool")
    .map((part) => ({ name: part.name ?? "", completed: part.state?.status === "completed" }))
  const fault = message.error && toFault(message.error)
  return [{ assistant: true, text: textOf(message.content), tools, fault, finish: message.finish }]
}
