import { setTimeout as sleep } from "node:timers/promises"
import type { Parent, Publish, Tool } from "../abi.gen.ts"
import { type Child, children } from "../adapter/children.ts"
import { Location } from "../adapter/location.ts"
import { commandOf, isOneShot, parentArguments } from "../adapter/oneshot.ts"
import { dismissOtherVersion } from "../adapter/post.ts"
import { RPC } from "../adapter/rpc.ts"
import { type Letter, TERMINAL_RPC } from "../adapter/terminal.ts"
import type {
  Context,
  Invocation,
  ModelRequest,
  RpcRegistration,
  ToolContext,
  ToolDefinition,
  ToolOutcome,
} from "./api.ts"
import { watch } from "./events.ts"
import { keep, restored } from "./history.ts"
import { Lifetime } from "./lifetime.ts"
import { inherit, isLastStep, shape, shareCacheKey } from "./requests.ts"
import { Servers } from "./servers.ts"
import { evaluate, homes, Sessions } from "./sessions.ts"
import { readTranscript } from "./threads.ts"
import { traitsOf } from "./traits.ts"

/** How long a halted request is held for the interrupt to take it down. */
const HALT_HOLD_MS = 5000
/** How long a start waits for a surface that only the engine can give. */
const SURFACE_MS = 10_000
/** The commands that may start a private server, and end it a moment later. */
const BRIEF = ["api", "auth", "debug", "mcp", "models", "plugin", "reload", "session", "stats"]

/** The entry for opencode v2. */
export async function setup(ctx: Context): Promise<(() => Promise<void>) | undefined> {
  // opencode v1 also calls this, with a context that has no sessions.
  if (!ctx.session) return undefined
  // A private server is a child of the client that it serves, which may be a TUI.
  const client = process.argv.includes("--stdio") ? await parentArguments() : []
  await dismissOtherVersion(ctx.location.directory)
  const plugin = new Plugin(ctx, client)
  try {
    await plugin.register()
  } catch (error) {
    await plugin.close()
    throw error
  }
  return () => plugin.close()
}

function reportBackground({ sessionID, input, result }: ToolOutcome): void {
  const { status, shellID } = result?.metadata ?? {}
  if (status === "running" && shellID)
    children.get(sessionID)?.report({ kind: "background", id: shellID, text: input?.command })
}

/** One location of opencode v2: what it offers, and the hooks that tell the engine what happens. */
class Plugin extends Sessions {
  readonly #location: Location<ToolContext>
  readonly #lifetime: Lifetime
  readonly #servers: Servers
  readonly #closed = new AbortController()
  #rpc: Promise<RpcRegistration> | undefined
  #watching: Promise<void> | undefined
  #sharingKeys: Promise<unknown> | undefined

  constructor(ctx: Context, client: string[]) {
    super(ctx)
    this.#servers = new Servers(ctx)
    const { directory, project } = ctx.location
    const { version } = ctx.app
    const options = JSON.stringify(ctx.options ?? {})
    const life = { oneShot: isOneShot(client), brief: BRIEF.includes(commandOf(client)) }
    this.#location = new Location(
      { directory, project: project.directory, hostVersion: version, traits: traitsOf(version), options, ...life },
      this,
    )
    this.#lifetime = new Lifetime(ctx, this.#location)
    if (this.#location.succeeds) this.#watch()
  }

  async register(): Promise<void> {
    const { tool, command, skill, session, permission, shell, rpc } = this.ctx
    const location = this.#location
    // Once the plugins have loaded, a step gets the tools that are there, and a client reads the commands for good.
    await Promise.race([location.ready, sleep(SURFACE_MS, undefined, { ref: false })])
    await Promise.all([
      tool.transform((list) => {
        for (const t of location.surface.tools) list.add(this.#tool(t))
      }),
      command.transform((list) => {
        for (const c of location.surface.commands) list.add({ ...c, execute: (call) => this.#command(c.name, call) })
      }),
      skill.transform((list) => {
        for (const s of location.surface.skills) list.add({ ...s, id: s.name })
      }),
      session.hook("prompt", ({ sessionID }) => this.#beforePrompt(sessionID)),
      session.hook("context", (request) => this.#step(request, false)),
      session.hook("compaction", (request) => this.#step(request, true)),
      session.hook("generate", readTranscript),
      session.hook("experimental.idle", ({ sessionID }) => {
        const child = children.get(sessionID)
        return child ? location.childIdle(child) : location.idle(sessionID)
      }),
      tool.hook("execute.after", reportBackground),
      tool.hook("execute.before", (call) => location.admit(call.sessionID, call.tool, call.input, call.id)),
      tool.hook("execute.after", (call) =>
        location.ran(call.sessionID, call.tool, call.input, call.id, call.status === "error"),
      ),
      shell.hook("create.before", ({ env }) => this.#tenant()?.prepare(env)),
      permission.hook("evaluate", evaluate),
      rpc?.register(TERMINAL_RPC, { order: (input) => location.order((input as Required<Letter>).text) }),
    ])
  }

  async close(): Promise<void> {
    this.#servers.close()
    await this.#lifetime.cleanUp()
    this.#closed.abort()
  }

  async offer(): Promise<void> {
    if (this.#closed.signal.aborted) return
    const { tool, command, skill, rpc } = this.ctx
    const methods = Object.keys(RPC.methods).map((method) => [method, (input: unknown) => this.#call(method, input)])
    if (this.#location.enabled) this.#rpc ??= rpc?.register(RPC, Object.fromEntries(methods))
    await Promise.all([tool.reload(), command.reload(), skill.reload(), this.#rpc])
  }

  async publish({ event, data }: Publish): Promise<void> {
    await (await this.#rpc)?.events.emit(event, JSON.parse(data))
  }

  override describe(session: string): Promise<Parent | undefined> {
    this.#watch()
    return super.describe(session)
  }

  async #beforePrompt(sessionID: string): Promise<void> {
    await this.#servers.restore()
    await this.#location.ready
    const child = children.get(sessionID)
    // If opencode cannot list the servers, the agent starts without waiting for them.
    if (child?.spec.directory) await this.#servers.offered(() => child.cut).catch(() => {})
  }

  /** Starts with the first launch, so that the instances of worktrees do not each read every event. */
  #watch(): void {
    this.#watching ??= watch(this.ctx, this.#location, this.#closed.signal, () => this.#lifetime.shutDown())
  }

  /** The child whose worktree this location is. The shell hook names no session. */
  #tenant(): Child | undefined {
    const { directory } = this.ctx.location
    return [...children.values()].find(
      ({ id, spec }) => spec.directory && homes.get(id)?.location.directory === directory,
    )
  }

  #tool({ name, description, schema, accepts }: Tool): ToolDefinition {
    return {
      name,
      description,
      input: JSON.parse(accepts ?? schema),
      options: { codemode: false },
      execute: async (input, caller) => ({
        content: await this.#location.tool(name, input, caller, caller.signal),
        // The engine pages its own output; this keeps opencode from cutting it.
        metadata: { truncated: false },
      }),
    }
  }

  async #command(name: string, { sessionID, prompt, delivery }: Invocation): Promise<void> {
    const response = await this.#location.request({ session: sessionID, command: { name, text: prompt.text } })
    if (response.prompt)
      await this.ctx.session.prompt({ sessionID, text: response.prompt, files: prompt.files, delivery })
    else await this.show({ session: sessionID, text: response.error ?? response.text ?? "" })
  }

  async #call(method: string, input: unknown): Promise<unknown> {
    const { text, error } = await this.#location.request({ rpc: { method, input: JSON.stringify(input) } })
    return text ? JSON.parse(text) : { ok: false, message: error ?? "" }
  }

  async #step(request: ModelRequest, compaction: boolean): Promise<void> {
    const { sessionID, tools } = request
    const child = children.get(sessionID)
    if (child) {
      homes.set(sessionID, this.ctx)
      if (compaction) keep(sessionID, { earlier: restored(sessionID, await this.ctx.session.context({ sessionID })) })
      else keep(sessionID, { lastStep: isLastStep(request) })
    }
    const plan = await this.#location.step(sessionID, compaction)
    if (plan.halt) {
      this.interrupt(sessionID).catch(() => {})
      return sleep(HALT_HOLD_MS, undefined, { ref: false })
    }
    for (const { name, description, schema } of plan.tools ?? []) {
      if (tools[name]) tools[name] = { description, input: JSON.parse(schema) }
    }
    for (const name of plan.hide ?? []) delete tools[name]
    if (!child) return
    await inherit(this.ctx, this.threads, request, child)
    shape(request, child)
    // This hook slows every request of the location, so it waits for a child that needs it.
    if (!child.spec.parent) this.#sharingKeys ??= this.ctx.session.hook("http.request", shareCacheKey)
    await this.#sharingKeys
  }
}
