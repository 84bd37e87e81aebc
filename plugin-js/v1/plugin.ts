import type { Tool } from "../abi.gen.ts"
import { children, processMap } from "../adapter/children.ts"
import { Location } from "../adapter/location.ts"
import { isOneShot } from "../adapter/oneshot.ts"
import { dismissOtherVersion } from "../adapter/post.ts"
import { inheritance } from "../adapter/threads.ts"
import type { Config, EventProperties, Input, Message, Part, ToolContext, UserInfo } from "./api.ts"
import { connect } from "./api.ts"
import { configure } from "./config.ts"
import { report } from "./events.ts"
import { dispose, isBrief, watchForQuit } from "./lifetime.ts"
import { notice, onlyNotices } from "./notices.ts"
import { Sessions } from "./sessions.ts"
import { traits } from "./traits.ts"

/** The options in which opencode gives providers a session's ID as the key of their prompt cache. */
const CACHE_KEYS = ["promptCacheKey", "prompt_cache_key"]

/** The latest call of one of Weft's tools in each of the user's sessions. */
const callers = processMap<ToolContext>("v1.callers")

interface ToolCall {
  tool: string
  sessionID: string
  callID: string
  args?: unknown
}

interface ToolResult {
  output: string
  metadata: { whole?: string; truncated?: boolean }
}

/** The entry for opencode v1, which reads a plugin's tools and commands once: it waits for the surface. */
export async function server(input: Input, options: unknown): Promise<object> {
  const { directory, worktree } = input
  const send = connect(input)
  const sessions = new Sessions(send)
  const open = {
    directory,
    project: worktree,
    // v1 tells a plugin no version, and only v1 calls this entry.
    hostVersion: "1",
    traits,
    options: JSON.stringify(options ?? {}),
    oneShot: isOneShot(process.argv.slice(2)),
    brief: isBrief(),
  }
  watchForQuit()
  await dismissOtherVersion(directory)
  const location = new Location(open, sessions, (session) => callers.get(session))
  await location.ready
  const always = {
    async "chat.message"(_: unknown, { parts: [part] }: { parts: Part[] }) {
      const order = part?.metadata?.weftOrder
      if (part && typeof order === "string")
        part.metadata = { weftNotice: true, weftReply: await location.order(order) }
    },
    dispose() {
      sessions.disposed = true
      return dispose(location, send, directory)
    },
  }
  if (location.surface.commands.length === 0) return always
  return {
    ...always,
    ...toolHooks(location, sessions),
    ...commandHooks(location),
    ...stepHooks(location, sessions),
    async event({ event }: { event: { type: string; properties: EventProperties } }) {
      if (event.type === "session.deleted") {
        sessions.askers.delete(event.properties.info.id)
        callers.delete(event.properties.info.id)
        location.deleted(event.properties.info.id)
      }
      if (event.type === "session.idle") void location.idle(event.properties.sessionID ?? "")
      report(event.type, event.properties)
    },
  }
}

function toolHooks(location: Location<ToolContext>, sessions: Sessions) {
  const find = (name: string) => location.surface.tools.find((tool) => tool.name === name)
  const define = ({ name, description }: Tool) => ({
    description,
    args: {},
    async execute(input: unknown, caller: ToolContext): Promise<ToolResult> {
      if (!children.has(caller.sessionID)) {
        sessions.askers.set(caller.sessionID, caller.ask)
        callers.set(caller.sessionID, caller)
      }
      return { output: "", metadata: { whole: await location.tool(name, input, caller, caller.abort) } }
    },
  })
  return {
    tool: Object.fromEntries(location.surface.tools.map((tool) => [tool.name, define(tool)])),
    async "tool.definition"({ toolID }: { toolID: string }, output: { description: string; jsonSchema: unknown }) {
      const tool = find(toolID)
      if (tool) Object.assign(output, { description: tool.description, jsonSchema: JSON.parse(tool.schema) })
    },
    "tool.execute.before": (call: ToolCall, { args }: { args: unknown }) =>
      location.admit(call.sessionID, call.tool, args, call.callID),
    async "shell.env"({ sessionID = "" }: { sessionID?: string }, { env }: { env: Record<string, string> }) {
      children.get(sessionID)?.prepare(env)
    },
    // opencode cuts long output between `execute` and this hook. The engine pages its own.
    async "tool.execute.after"({ tool, sessionID, callID, args }: ToolCall, result: ToolResult) {
      await location.ran(sessionID, tool, args, callID)
      if (!find(tool) || result.metadata.whole === undefined) return
      result.output = result.metadata.whole
      delete result.metadata.whole
    },
  }
}

function commandHooks(location: Location<ToolContext>) {
  let commands = new Set<string>()
  return {
    async config(config: Config) {
      commands = configure(config, location.surface)
    },
    async "command.execute.before"(
      call: { command: string; sessionID: string; arguments: string },
      { parts }: { parts: Part[] },
    ) {
      if (!commands.has(call.command)) return
      const command = { name: call.command, text: call.arguments }
      const { prompt, text = "", error } = await location.request({ session: call.sessionID, command })
      const files = parts.filter((part) => part.type === "file")
      const shown = notice(error ?? text, !location.isBusy(call.sessionID))
      parts.splice(0, parts.length, ...(prompt ? [{ type: "text", text: prompt }, ...files] : [shown]))
    },
  }
}

/** opencode sets a cache breakpoint after each of a request's last two messages, so what siblings share becomes one. */
function splitShared(messages: Message[]): void {
  const [first] = messages
  const [part, ...others] = first?.parts ?? []
  const shared = children.get(first?.info.sessionID ?? "")?.shared
  if (!first || !shared || !part?.text?.startsWith(shared)) return
  const own = { ...part, text: part.text.slice(shared.length) }
  messages.splice(0, 1, { ...first, parts: [{ ...part, text: shared }] }, { ...first, parts: [own, ...others] })
}

/** Puts the history that a copy starts from before its own messages, also in those that are to be summarized. */
async function inherit(messages: Message[], { threads }: Sessions): Promise<void> {
  const child = children.get(messages[0]?.info.sessionID ?? "")
  if (!child) return
  const inherited = await inheritance<Message>(threads, child)
  for (const { info, parts } of inherited) for (const item of [info, ...parts]) item.sessionID = child.id
  messages.unshift(...inherited)
}

function stepHooks(location: Location<ToolContext>, sessions: Sessions) {
  // The two hooks are given the same message object for one request.
  const pointless = new WeakSet<object>()
  return {
    async "experimental.chat.messages.transform"(_: unknown, { messages }: { messages: Message[] }) {
      const newest = messages.findLast(({ info }) => info.role === "user")
      if (newest && onlyNotices(messages)) pointless.add(newest.info)
      await inherit(messages, sessions)
      splitShared(messages)
    },
    async "experimental.chat.system.transform"(
      { sessionID = "" }: { sessionID?: string },
      { system }: { system: string[] },
    ) {
      const child = children.get(sessionID)
      // Some chat templates take only one system message.
      if (child?.compacted && child.spec.standing) system.push(`${system.pop() ?? ""}\n\n${child.spec.standing}`)
    },
    async "chat.params"(
      { sessionID, agent, message }: { sessionID: string; agent: string; message: UserInfo },
      { options }: { options: Record<string, unknown> },
    ) {
      const child = children.get(sessionID)
      // Titles and compaction pass through here under agents of their own.
      const compaction = !!child && agent === "compaction"
      if (agent !== message.agent && !compaction) return
      for (const key of CACHE_KEYS)
        if (child?.spec.cacheKey && options[key] === sessionID) options[key] = child.spec.cacheKey
      const plan = pointless.has(message) ? { halt: true } : await location.step(sessionID, compaction)
      // opencode takes this error for an abort: the turn ends with no request and no retry.
      if (plan.halt) throw new DOMException("Aborted", "AbortError")
      // opencode filters the request's tools by this copy of the message, and does not store it.
      message.tools = { ...message.tools, ...Object.fromEntries((plan.hide ?? []).map((name) => [name, false])) }
    },
  }
}
