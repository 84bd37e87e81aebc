import type { AgentView } from "../abi.gen.ts"
import { type FilterName, takes } from "./state.ts"

/** What the user has searched and filtered the tree for. */
export interface Sieve {
  text?: string
  filter?: FilterName
}

export const isSet = ({ text, filter }: Sieve): boolean => Boolean(text || filter)

/** A call's own text, none of it a word of the tree's. */
const textOf = (call: AgentView): string =>
  [
    ...[call.label, call.phase, call.prompt, call.result, call.error, call.activity, call.waiting],
    ...[call.model, call.thread, call.fork, call.sessionID, ...(call.files ?? [])],
  ].join("\n")

export function passes({ text, filter }: Sieve, call: AgentView, now: number): boolean {
  if (filter && !takes(filter, call, now)) return false
  return !text || text === `#${call.index}` || textOf(call).toLowerCase().includes(text.toLowerCase())
}
