import type {
  Ask,
  Close,
  Create,
  Deliver,
  Effect,
  Open,
  Prompt,
  Reply,
  Request,
  Response,
  Step,
  StepPlan,
  Surface,
} from "../abi.gen.ts"
import { attach } from "../host/engine.ts"
import { messageOf } from "../host/platform.ts"
import type { Attachment } from "../host/supervisor.ts"
import { Asks } from "./asks.ts"
import { Child, children } from "./children.ts"
import type { Caller, Host } from "./host.ts"
import { assertInherited, mark, recall } from "./threads.ts"

type Outcome = Omit<Reply, "id">

/** Enough messages to reach back over a compaction to the step before it. */
export const RECENT = 8

const NOTHING: Surface = { tools: [], commands: [], skills: [], rules: [], dataDir: "" }

interface PendingCall<C> {
  caller: C
  /** opencode's own error for a prompt that the user rejected during this call. */
  refusal?: unknown
}

/** For a failure that no request is waiting to hear of. */
export function logError(error: unknown): void {
  console.error(`opencode-weft: ${messageOf(error)}`)
}

/** A plugin instance: passes opencode's requests to the engine, and the engine's effects to a Host. */
export class Location<C extends Caller> {
  surface = NOTHING
  /** Settles once the first surface is on offer. It never rejects, so a hook may await it. */
  readonly ready: Promise<void>
  readonly #engine: Attachment
  readonly #asks: Asks<C>
  readonly #calls = new Map<number, PendingCall<C>>()
  /** The user's sessions that are in mid-turn. */
  readonly #busy = new Set<string>()

  constructor(
    open: Open,
    private readonly host: Host<C>,
  ) {
    this.#asks = new Asks(host)
    this.#engine = attach(open, (effect) => this.#carry(effect))
    this.ready = this.#engine.surface
      // With no engine, the one command is there to answer with the reason.
      .catch((error) => ({ ...NOTHING, commands: [{ name: "workflows", description: messageOf(error) }] }))
      .then((surface) => this.#offer(surface))
      .catch(logError)
  }

  /** False until the engine has answered, and for good when Weft is disabled. */
  get enabled(): boolean {
    return this.surface.tools.length > 0
  }

  /** The child with this session, if this location created it. */
  own(session: string | undefined): Child | undefined {
    const child = children.get(session ?? "")
    return child?.owner === this.#engine ? child : undefined
  }

  request(body: Omit<Request, "id" | "location">): Promise<Response> {
    return this.#engine.request(body).response
  }

  /** Gives a tool call's text, or throws what the model should see. */
  async tool(name: string, input: unknown, caller: C, signal: AbortSignal): Promise<string> {
    const session = caller.sessionID
    const tool = { name, input: JSON.stringify(input ?? {}), agent: caller.agent }
    const { id, response } = this.#engine.request({ session, tool })
    const call: PendingCall<C> = { caller }
    const abort = () => void this.request({ session, abort: { request: id } })
    this.#calls.set(id, call)
    if (signal.aborted) abort()
    signal.addEventListener("abort", abort)
    const { text = "", error } = await response
    signal.removeEventListener("abort", abort)
    this.#calls.delete(id)
    // opencode ends the turn when it gets its own rejection back, as it does for a built-in tool.
    if (error) throw call.refusal ?? new Error(error)
    return text
  }

  /** Holds a model request until the engine has a plan for it. */
  async step(session: string, compaction = false): Promise<StepPlan> {
    await this.ready
    if (!this.enabled) return {}
    const child = children.get(session)
    if (!child) this.#busy.add(session)
    const step = { compaction, ...(child && (await this.#progress(child))) }
    const plan = child?.cut ? undefined : (await this.request({ session, step })).step
    if (child && compaction) child.compacted = true
    return child?.cut ? { halt: true } : (plan ?? {})
  }

  async #progress(child: Child): Promise<Step> {
    // If it cannot be read, the engine goes by the child's activity.
    const progress = child.requests++ > 0 && (await this.host.progress(child).catch(logError))
    if (!progress) return {}
    const recent = progress.messages.slice(-RECENT).map((message) => ({ ...message, text: "", commentary: "" }))
    return { recent, usage: progress.usage }
  }

  /** Holds a child's tool call until the engine has seen it, if it wants to, and throws if the call may not run. */
  async admit(session: string, name: string, input: unknown, id: string): Promise<void> {
    const child = children.get(session)
    if (!child?.spec.directory && !child?.spec.announce?.includes(name)) return
    const admit = { name, input: JSON.stringify(input ?? {}), agent: child.spec.agent, id }
    const { error } = await this.request({ session, admit })
    if (error) throw new Error(error)
  }

  /** Holds the outcome of such a call until the engine has seen what it left. */
  async ran(session: string, name: string, input: unknown, id: string, failed = false): Promise<void> {
    const child = children.get(session)
    if (!child?.spec.announce?.includes(name)) return
    await this.request({
      session,
      ran: { name, input: JSON.stringify(input ?? {}), agent: child.spec.agent, id, failed },
    })
  }

  isBusy(session: string): boolean {
    return this.#busy.has(session)
  }

  /** Reports the end of a turn once, however often opencode announces it. */
  async idle(session: string): Promise<void> {
    if (this.#busy.delete(session)) await this.request({ session, idle: {} })
  }

  /** Holds a child that is about to go idle, if it has had a background command. */
  async childIdle(child: Child): Promise<void> {
    if (child.background.size > 0) await this.request({ session: child.id, idle: {} })
  }

  deleted(session: string): void {
    if (this.enabled) void this.request({ session, deleted: {} })
  }

  async close(close: Close): Promise<void> {
    const closed = this.#engine.close(close)
    this.#asks.withdrawForms()
    await closed
    for (const id of children.keys()) if (this.own(id)) children.delete(id)
  }

  async #carry(effect: Effect): Promise<Outcome | undefined> {
    const { host } = this
    if (effect.describe) return this.#describe(effect.describe.session)
    if (effect.findShell) return { shell: await host.findShell(effect.findShell.session) }
    if (effect.create) return this.#create(effect.create)
    if (effect.prompt) return this.#prompt(this.#child(effect.prompt), effect.prompt)
    if (effect.form) return this.#asks.form(effect.id ?? 0, effect.form)
    if (effect.steer) await this.#steer(this.#child(effect.steer), effect.steer.text)
    else if (effect.interrupt) await this.#interrupt(effect.interrupt.session)
    else if (effect.endBackground) await host.endBackground?.(this.#child(effect.endBackground))
    else if (effect.release) await this.#release(effect.release.session)
    else if (effect.ask) await this.#ask(effect.id ?? 0, effect.ask)
    else if (effect.withdraw) await this.#asks.withdraw(effect.withdraw.ask)
    else if (effect.answer) await host.answer(effect.answer)
    else if (effect.deliver) await this.#deliver(effect.deliver)
    else if (effect.show) await host.show(effect.show)
    else if (effect.surface) await this.#change(effect.surface)
    else if (effect.publish) await host.publish?.(effect.publish)
    else if (effect.keepAlive) await host.keepAlive?.(effect.keepAlive.session)
    return undefined
  }

  #child({ session }: { session: string }): Child {
    const child = children.get(session)
    if (!child) throw new Error(`${session} is not a live child session`)
    return child
  }

  async #describe(session: string): Promise<Outcome> {
    const parent = await this.host.describe(session)
    return parent ? { parent } : { missing: true, error: `there is no session ${session}` }
  }

  async #create(spec: Create): Promise<Outcome> {
    const { host, surface } = this
    await host.enter?.(spec)
    const past = spec.from ? await recall(host.threads, surface.dataDir, spec) : undefined
    if (past && "error" in past) return { missing: true, error: past.error }
    const session = past?.session ?? (await host.create(spec))
    children.set(session, new Child(session, spec, this.#engine, past))
    return { session }
  }

  async #prompt(child: Child, { text, shared }: Prompt): Promise<Outcome> {
    child.cut = false
    // A history is divided where it was before, or no request would begin as the earlier ones did.
    if (shared && !child.past) child.shared = shared
    const finish = await child.inOrder(() => this.host.prompt(child, text))
    const turn = await finish()
    assertInherited(child, turn)
    if (!child.spec.marks) return { turn }
    // An answer that has been paid for is given even without a mark.
    const marked = child.inOrder(() => mark(this.host.threads, this.surface.dataDir, child, logError))
    return { turn: { ...turn, mark: (await marked.catch(logError)) ?? "" } }
  }

  #steer(child: Child, text: string): Promise<void> {
    return child.inOrder(() => this.host.steer(child, text))
  }

  /** The session may be a child from before a restart, which opencode has revived. */
  #interrupt(session: string): Promise<void> {
    const child = children.get(session)
    if (!child) return this.host.interrupt(session)
    child.cut = true
    return child.inOrder(() => this.host.interrupt(session))
  }

  async #release(session: string): Promise<void> {
    const child = children.get(session)
    children.delete(session)
    await child?.inOrder(async () => this.host.release?.(child))
  }

  async #ask(id: number, ask: Ask): Promise<void> {
    const call = this.#calls.get(ask.request ?? 0)
    try {
      await this.#asks.raise(id, ask, call?.caller)
    } catch (refusal) {
      if (call) call.refusal = refusal
      // A plain rejection has a name and no message.
      throw new Error((refusal as Error).message || (refusal as Error).name)
    }
  }

  /** A notification from before a restart comes ahead of the surface, and the turn that it starts needs the tools. */
  async #deliver(deliver: Deliver): Promise<void> {
    await this.ready
    await this.host.deliver(deliver)
  }

  /** Takes effect before the response that follows it, unless the first surface is still on its way. */
  async #change(surface: Surface): Promise<void> {
    if (!this.enabled) await this.ready
    await this.#offer(surface)
  }

  async #offer(surface: Surface): Promise<void> {
    this.surface = surface
    await this.host.offer?.(surface)
  }
}
