import type { Message, Part } from "./api.ts"
import { isVoid } from "./history.ts"

/** Text for the user alone. opencode v1 has no other place for it than a user message. */
export function notice(text: string, betweenTurns = false): Part {
  return { type: "text", text, ignored: true, metadata: { weftNotice: true, betweenTurns } }
}

const isNotice = ({ parts }: Message) => parts.some((part) => part.metadata?.weftNotice)

/**
 * Whether a request would answer nothing but notices. opencode makes one after
 * every command, and after any message that arrives during a turn's last step.
 */
export function onlyNotices(messages: Message[]): boolean {
  const newest = messages.findLast(({ info }) => info.role === "user")
  if (!newest || !isNotice(newest)) return false
  const last = messages.findLast((message) => !isNotice(message) && !isVoid(message))
  if (!last) return true
  if (last.info.role === "user") return messages.slice(messages.indexOf(last)).some(isVoid)
  if (newest.parts.some((part) => part.metadata?.betweenTurns)) return true
  return !!last.info.error || !last.parts.some((part) => part.type === "tool")
}

/**
 * What became of the message at this place. One that arrives while a request for a notice is being halted is
 * `stranded`: opencode leaves it to the turn that is running, which then ends.
 */
export function fateOf(messages: Message[], place: number): "read" | "stranded" | "waiting" {
  const asker = ({ info }: Message) =>
    messages.findIndex((message) => info.role === "assistant" && message.info.id === info.parentID)
  if (messages.some((message) => !isVoid(message) && asker(message) >= place)) return "read"
  const step = messages.findLast(({ info }) => info.role === "assistant")
  const halted = step && isVoid(step) && messages[asker(step)]
  return halted && isNotice(halted) ? "stranded" : "waiting"
}
