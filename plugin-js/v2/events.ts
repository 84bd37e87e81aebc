import { setTimeout as sleep } from "node:timers/promises"
import type { Child, News } from "../adapter/children.ts"
import { since, toModel, toUsage } from "../adapter/convert.ts"
import { type Location, logError } from "../adapter/location.ts"
import type { Context, EventData, ToolContext } from "./api.ts"
import { toFault } from "./history.ts"

const NEWS: Record<string, (data: EventData, child: Child) => News | undefined> = {
  "session.step.started": (d) => ({ kind: "step", model: toModel(d.model) }),
  "session.text.delta": (d) => ({ kind: "text", text: d.delta }),
  "session.reasoning.delta": (d) => ({ kind: "reasoning", text: d.delta }),
  "session.tool.input.started": (d) => ({ kind: "toolInput", id: d.id, tool: d.name }),
  "session.tool.input.delta": (d) => ({ kind: "toolInput", id: d.id }),
  "session.tool.called": (d) => ({ kind: "toolStart", id: d.id, text: JSON.stringify(d.input) }),
  "session.tool.success": (d) => ({ kind: "toolEnd", id: d.id }),
  "session.tool.failed": (d) => ({ kind: "toolEnd", id: d.id, failed: true }),
  "session.usage.updated": (d, { past }) => ({ kind: "usage", usage: since(past?.before?.usage, toUsage([d])) }),
  "session.retry.scheduled": (d) => ({ kind: "retry", fault: toFault(d.error), at: Math.round(d.at) }),
  "session.compaction.started": () => ({ kind: "compaction" }),
  "session.compaction.delta": () => ({ kind: "compaction" }),
  "session.inbox.enqueued": (d) => {
    const id = d.item.payload?.metadata?.shellID
    return id ? { kind: "backgroundEnded", id } : undefined
  },
  "permission.asked": (d) => ({ kind: "asked", id: d.id, tool: d.action, resources: d.resources }),
  "permission.replied": (d) => ({ kind: "answered", id: d.requestID, failed: d.reply === "reject" }),
}

/** The ends of a turn for which opencode does not run the idle hook. */
const CUT_SHORT = ["session.execution.failed", "session.execution.interrupted"]

const DELETED = "session.deleted"

/** The location closes, for a reload, an eviction or opencode's end. Its cleanup waits for the steps that are under way. */
const SHUTDOWN = "location.shutdown"

interface Shutdown {
  created?: number
  location?: { directory: string }
}

const RESUBSCRIBE_MS = 1000

/** Reports events until the signal. Without them, a healthy agent would be taken for a stalled one. */
export async function watch(
  ctx: Context,
  location: Location<ToolContext>,
  signal: AbortSignal,
  shutDown: () => void,
): Promise<void> {
  const types = [...Object.keys(NEWS), ...CUT_SHORT, DELETED, SHUTDOWN]
  const began = Date.now()
  const isOwn = ({ created = began, location }: Shutdown) =>
    created >= began && location?.directory === ctx.location.directory
  while (!signal.aborted) {
    try {
      for await (const event of ctx.event.subscribe({ types, signal })) {
        if (event.type !== SHUTDOWN) report(location, event.type, event.data)
        else if (isOwn(event as Shutdown)) shutDown()
      }
    } catch (error) {
      if (!signal.aborted) logError(error)
    }
    await sleep(RESUBSCRIBE_MS, undefined, { ref: false })
  }
}

/** Every instance gets the events of all locations, so each reports only its own children's. */
function report(location: Location<ToolContext>, type: string, data: EventData): void {
  const child = location.own(data.sessionID)
  const news = child?.owns(data.assistantMessageID) && NEWS[type]?.(data, child)
  if (child && news) child.report(news)
  else if (type === DELETED) location.deleted(data.sessionID ?? "")
  else if (CUT_SHORT.includes(type)) void location.idle(data.sessionID ?? "")
}
