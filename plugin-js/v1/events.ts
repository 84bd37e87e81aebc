import type { Fault, Usage } from "../abi.gen.ts"
import { type Child, children, type News, processMap } from "../adapter/children.ts"
import { toUsage } from "../adapter/convert.ts"
import type { AssistantInfo, EventProperties, Part } from "./api.ts"
import { modelOf, toFault } from "./history.ts"

/** opencode v1 sends whole messages and parts again at each change; this is what a child has already told. */
interface Seen {
  steps: Map<string, AssistantInfo>
  step?: AssistantInfo
  /** A running tool call's last status, or "reasoning", by part. */
  parts: Map<string | undefined, string>
  fault?: Fault
}

const seen = processMap<Seen>("v1.seen")

/** The last error that opencode published for a child. A failed prompt call does not say why itself. */
export function lastFault(child: Child): Fault | undefined {
  return seen.get(child.id)?.fault
}

/** A child's usage, with these steps counted, whose events may be on their way. */
export function usageWith(child: Child, steps: AssistantInfo[]): Usage {
  return toUsage(new Map([...stateOf(child).steps, ...steps.map((step) => [step.id, step] as const)]).values())
}

function stateOf({ id }: Child): Seen {
  const state = seen.get(id) ?? { steps: new Map(), parts: new Map() }
  seen.set(id, state)
  return state
}

export function forget(child: Child): void {
  seen.delete(child.id)
}

/** Only the instance of a child's directory gets its events, so it reports them whoever created the child. */
export function report(type: string, properties: EventProperties): void {
  const child = children.get(properties?.sessionID ?? "")
  if (!child?.owns(properties.info?.id ?? properties.part?.messageID)) return
  const news = toNews(stateOf(child), type, properties)
  if (news) child.report(news)
}

function toNews(state: Seen, type: string, p: EventProperties): News | undefined {
  switch (type) {
    case "message.updated":
      return p.info.role === "assistant" ? stepNews(state, p.info) : undefined
    case "message.part.updated":
      return partNews(state, p.part)
    case "message.part.delta":
      return { kind: state.parts.get(p.partID) === "reasoning" ? "reasoning" : "text", text: p.delta }
    case "session.status":
      if (p.status.type !== "retry") return undefined
      return { kind: "retry", fault: { type: "retry", message: p.status.message }, at: Math.round(p.status.next) }
    case "session.error":
      state.fault = p.error && toFault(p.error)
      return state.fault?.type === "ContextOverflowError" ? { kind: "overflow", fault: state.fault } : undefined
    case "permission.asked":
      return { kind: "asked", id: p.id, tool: p.permission, resources: p.patterns }
    case "permission.replied":
      return { kind: "answered", id: p.requestID, failed: p.reply === "reject" }
    default:
      return undefined
  }
}

function stepNews(state: Seen, step: AssistantInfo): News | undefined {
  const counted = state.steps.has(step.id)
  state.step = step
  if (!step.finish || counted) return undefined
  state.steps.set(step.id, step)
  return { kind: "usage", usage: toUsage(state.steps.values()) }
}

function partNews(state: Seen, part: Part): News | undefined {
  if (part.type === "step-start") return { kind: "step", model: state.step && modelOf(state.step) }
  if (part.type === "reasoning") state.parts.set(part.id, "reasoning")
  if (part.type !== "tool" || !part.state || state.parts.get(part.id) === part.state.status) return undefined
  const { status, input } = part.state
  state.parts.set(part.id, status)
  if (status === "pending") return { kind: "toolInput", id: part.callID, tool: part.tool }
  if (status === "running") return { kind: "toolStart", id: part.callID, tool: part.tool, text: JSON.stringify(input) }
  return { kind: "toolEnd", id: part.callID, failed: status === "error" }
}
