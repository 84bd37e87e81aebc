import type { Fault, Turn, Message as TurnMessage } from "../abi.gen.ts"
import { processMap } from "../adapter/children.ts"
import { toHeaders, toModel, toUsage, written } from "../adapter/convert.ts"
import type { AssistantMessage, Message, Session, SessionError } from "./api.ts"

/** What opencode's history of a child does not keep. */
interface Kept {
  /** The messages as they were before its last compaction. */
  earlier: Message[]
  /** Whether its latest request told the model that it has no steps left. */
  lastStep: boolean
}

const kept = processMap<Kept>("v2.kept")

export function keep(session: string, news: Partial<Kept>): void {
  kept.set(session, { earlier: [], lastStep: false, ...kept.get(session), ...news })
}

export function forget(session: string): void {
  kept.delete(session)
}

/** Puts back the messages that a compaction has taken out. */
export function restored(session: string, messages: Message[]): Message[] {
  const present = new Set(messages.map(({ id }) => id))
  return [...(kept.get(session)?.earlier ?? []).filter(({ id }) => !present.has(id)), ...messages]
}

export function toFault({ type, message, status, response, retryAfterMs }: SessionError): Fault {
  return { type, message, status, body: response?.body, headers: toHeaders({ "retry-after-ms": retryAfterMs }) }
}

export function lastAnswer(messages: Message[]): AssistantMessage | undefined {
  return messages.findLast((message) => message.type === "assistant")
}

/** Describes an idle session. It has no outcome when a shutdown ended the wait. */
export function toTurn(session: Session, messages: Message[], withInputs = false): Turn {
  const error = session.outcome === "failed" ? messages.findLast((m) => m.type === "idle")?.error : undefined
  const last = lastAnswer(messages)
  const model = last?.model ?? session.model
  const signOff = kept.get(session.id)?.lastStep ? last : undefined
  return {
    interrupted: session.outcome === undefined || session.outcome === "interrupted",
    fault: error && toFault(error),
    messages: messages.flatMap((message) => toMessages(message, message === signOff, withInputs)),
    usage: toUsage([session]),
    model: model && toModel(model),
  }
}

function toMessages(message: Message, lastStep: boolean, withInputs: boolean): TurnMessage[] {
  if (message.type === "compaction") return [{ text: "", origin: "compaction" }]
  if (message.type === "user" || message.type === "synthetic") {
    // A steering message is synthetic too, and is its own description.
    const ours = message.type === "user" || message.description === message.text
    return [{ text: message.text, origin: ours ? undefined : "host" }]
  }
  if (message.type !== "assistant") return []
  const { id, content, error, finish } = message
  const tools = content
    .filter((part) => part.type === "tool")
    .map(({ name = "", state }) => ({
      name,
      completed: state?.status === "completed",
      input: withInputs ? JSON.stringify(state?.input) : undefined,
    }))
  const parts = content.map((part) => ({ ...part, phase: part.native?.phase }))
  return [{ id, assistant: true, ...written(parts), tools, fault: error && toFault(error), finish, lastStep }]
}
