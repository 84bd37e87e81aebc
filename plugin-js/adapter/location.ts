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
  Turn,
} from "../abi.gen.ts"
import { attach } from "../host/engine.ts"
import { messageOf } from "../host/platform.ts"
import type { Attachment } from "../host/supervisor.ts"
import { opened, pastOf } from "./again.ts"
import { Asks } from "./asks.ts"
import { Child, children } from "./children.ts"
import type { Caller, Host } from "./host.ts"
import { type PendingCall, Post } from "./post.ts"
import { Standbys } from "./standbys.ts"
import type { Letter } from "./terminal.ts"
import { assertInherited, mark } from "./threads.ts"

type Outcome = Omit<Reply, "id">

/** Enough messages to reach back over a compaction to the step before it. */
export const RECENT = 8

const HOST_FAULTS = ["aborted", "unknown"]
const MAX_AFTERSHOCKS = 3

const NOTHING: Surface = { tools: [], commands: [], skills: [], rules: [], dataDir: "" }

/** Whether a turn has failed of what an earlier abort broke in opencode, which is then mended. */
async function repaired(child: Child, { fault, interrupted }: Turn, stepped: boolean): Promise<boolean> {
  const { repair } = child
  child.repair = undefined
  const broken = fault ? HOST_FAULTS.includes(fault.type) : interrupted && !stepped
  if (!repair || !broken || child.cut || ++child.aftershocks > MAX_AFTERSHOCKS) return false
  await repair()
  return true
}

/** A turn whose session opencode has aborted for a reload, which changes nothing if the model had ended it. */
function afterAbort(turn: Turn, stepped: boolean): Turn {
  const last = turn.messages.at(-1)
  const ended = stepped && !turn.interrupted && !turn.fault && last?.finish && !last.tools?.length
  // A fault may be the abort's. One that is the provider's comes again.
  return ended ? turn : { ...turn, fault: undefined, interrupted: true, reloaded: true }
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
  /** Whether an earlier instance of its directory was still there when it came. */
  readonly succeeds: boolean
  readonly #engine: Attachment
  readonly #asks: Asks<C>
  readonly #post: Post
  readonly #standbys: Standbys

  /** `lastCaller` gives a session's latest tool call, on a host where only such a one can raise a prompt. */
  constructor(
    open: Open,
    private readonly host: Host<C>,
    private readonly lastCaller?: (session: string) => C | undefined,
  ) {
    this.#standbys = new Standbys(open)
    this.#engine = attach(open, (effect) => this.#carry(effect), this.#standbys.recall())
    this.#post = Post.of(open.directory)
    this.succeeds = this.#post.take(this.#engine)
    this.#asks = new Asks(host, this.#post)
    this.ready = this.#engine.surface
      // With no engine, the one command is there to answer with the reason.
      .catch((error) => ({ ...NOTHING, commands: [{ name: "workflows", description: messageOf(error) }] }))
      .then((surface) => this.#offer(surface))
      .catch(logError)
  }

  /** False until the first surface has come, and for good when Weft is disabled. */
  get enabled(): boolean {
    return this.surface.tools.length > 0
  }

  /** The child with this session, if this instance created it or has taken it over. */
  own(session: string | undefined): Child | undefined {
    const child = children.get(session ?? "")
    return child?.owner === this.#post && this.#post.heldBy(this.#engine) ? child : undefined
  }

  request(body: Omit<Request, "id" | "location">): Promise<Response> {
    return this.#engine.request(body).response
  }

  /** Carries an order of `weft run`. */
  async order(input: string): Promise<Letter> {
    await this.ready
    const { text = "", error = "" } = await this.request({ rpc: { method: "terminal", input } })
    return { text, error }
  }

  /** Gives a tool call's text, or throws what the model should see. */
  async tool(name: string, input: unknown, caller: C, signal: AbortSignal): Promise<string> {
    const session = caller.sessionID
    const tool = { name, input: JSON.stringify(input ?? {}), agent: caller.agent }
    const { id, response } = this.#engine.request({ session, tool })
    const call: PendingCall = { caller }
    const abort = () => void this.request({ session, abort: { request: id } })
    this.#post.calls.set(id, call)
    if (signal.aborted) abort()
    signal.addEventListener("abort", abort)
    const { text = "", error } = await response
    signal.removeEventListener("abort", abort)
    this.#post.calls.delete(id)
    // opencode ends the turn when it gets its own rejection back, as it does for a built-in tool.
    if (error) throw call.refusal ?? new Error(error)
    return text
  }

  /** Holds a model request until there is a plan for it. */
  async step(session: string, compaction = false): Promise<StepPlan> {
    await this.ready
    if (!this.enabled) return {}
    const child = children.get(session)
    if (!child) this.#post.busy.add(session)
    const known = !child && this.#engine.plan(session)
    if (known) return known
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

  /** Holds a child's tool call until the engine has seen it, and throws if the call may not run. */
  async admit(session: string, name: string, input: unknown, id: string): Promise<void> {
    const child = children.get(session)
    if (!child || this.surface.tools.some((tool) => tool.name === name)) return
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
    return this.#post.busy.has(session)
  }

  /** Reports the end of a turn once, however often opencode announces it. */
  async idle(session: string): Promise<void> {
    if (this.#post.busy.delete(session)) await this.request({ session, idle: {} })
  }

  /** Holds a child that is about to go idle, if it has had a background command. */
  async childIdle(child: Child): Promise<void> {
    if (child.background.size > 0) await this.request({ session: child.id, idle: {} })
  }

  deleted(session: string): void {
    if (this.enabled) void this.request({ session, deleted: {} })
  }

  /** Has the runs wait for the next instance, until `close`. Gives a session that it is at work for, or "". */
  async leave(): Promise<string> {
    return (await this.request({ leave: {} })).text ?? ""
  }

  /** Notes that opencode is cancelling every prompt and form of this directory. It must follow the call of `leave`. */
  promptsDropped(): void {
    this.#post.drops++
  }

  /** The children whose steps and tool calls pass through this directory. */
  residents(): Child[] {
    const post = this.#post
    return [...children.values()].filter(({ spec, owner }) =>
      spec.directory ? spec.directory === post.directory : owner === post,
    )
  }

  close(close: Close): Promise<void> {
    return this.#post.close(this.#engine, close)
  }

  async #carry(effect: Effect): Promise<Outcome | undefined> {
    const { host } = this
    const dataDir = effect.inherited ?? this.surface.dataDir
    if (effect.describe) return this.#describe(effect.describe.session)
    if (effect.findShell) return { shell: await host.findShell(effect.findShell.session) }
    if (effect.create) return this.#create(effect.create, dataDir)
    if (effect.prompt) return this.#prompt(this.#child(effect.prompt), effect.prompt, dataDir)
    if (effect.ask) return this.#ask(effect.id ?? 0, effect.ask, !!effect.inherited)
    if (effect.form) return this.#asks.form(effect.id ?? 0, effect.form)
    if (effect.remove) return { missing: !(await host.remove(effect.remove.session)) }
    if (effect.steer) await this.#steer(this.#child(effect.steer), effect.steer.text)
    else if (effect.interrupt) await this.#interrupt(effect.interrupt.session)
    else if (effect.endBackground) await host.endBackground?.(this.#child(effect.endBackground))
    else if (effect.release) await this.#release(effect.release.session)
    else if (effect.withdraw) await this.#asks.withdraw(effect.withdraw.ask)
    else if (effect.answer) await host.answer(effect.answer)
    else if (effect.deliver) await this.#deliver(effect.deliver)
    else if (effect.show) await host.show(effect.show)
    else if (effect.surface) await this.#change(effect.surface)
    else if (effect.standby) await this.#standbys.remember(effect.standby)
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

  async #create(spec: Create, dataDir: string): Promise<Outcome> {
    const { host } = this
    await host.enter?.(spec)
    const past = await pastOf(host.threads, dataDir, spec)
    if (past && "error" in past) return { missing: true, error: past.error }
    const session = past?.session ?? (await host.create(spec))
    children.set(session, new Child(session, spec, this.#post, past))
    return opened(host.threads, session, past)
  }

  async #prompt(child: Child, { text, shared }: Prompt, dataDir: string): Promise<Outcome> {
    child.cut = false
    // A history is divided where it was before, or no request would begin as the earlier ones did.
    if (shared && !child.past) child.shared = shared
    const { requests } = child
    const whole = [child.unsent, text].filter(Boolean).join("\n\n")
    const finish = await child.inOrder(() => {
      child.aborted = false
      return this.host.prompt(child, whole)
    })
    const ended = await this.#endOf(child, finish)
    const stepped = child.requests > requests
    const aborted = child.aborted || (await repaired(child, ended, stepped))
    child.unsent = aborted && ended.fault && !stepped ? whole : ""
    const turn = aborted ? afterAbort(ended, stepped) : ended
    assertInherited(child, turn)
    if (!child.spec.marks) return { turn }
    // An answer that has been paid for is given even without a mark.
    const marked = child.inOrder(() => mark(this.host.threads, dataDir, child, logError))
    return { turn: { ...turn, mark: (await marked.catch(logError)) ?? "" } }
  }

  async #endOf(child: Child, finish: () => Promise<Turn>): Promise<Turn> {
    const lost = new Promise<void>((lose) => {
      child.lose = lose
    })
    const turn = await Promise.race([finish(), lost]).finally(() => {
      child.lose = undefined
    })
    return (
      turn ?? { ...(await this.host.progress(child)), fault: { type: "unknown", message: "opencode lost the turn" } }
    )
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

  async #ask(id: number, ask: Ask, inherited: boolean): Promise<Outcome | undefined> {
    const call = this.#post.calls.get(ask.request ?? 0)
    // A call from before a reload asks by the rules of then, as its run does. A later run must not.
    const caller = (call?.caller as C | undefined) ?? (inherited ? this.lastCaller?.(ask.session) : undefined)
    try {
      return await this.#asks.raise(id, ask, caller)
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
    await this.host.offer?.()
  }
}
