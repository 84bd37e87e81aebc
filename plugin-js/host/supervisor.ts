import { isDeepStrictEqual } from "node:util"
import type { Activity, Close, Effect, Open, Reply, Request, Response, Standby, StepPlan, Surface } from "../abi.gen.ts"
import { Deputy } from "./deputy.ts"
import { EngineThread } from "./engine-thread.ts"
import { hasDuties } from "./looks.ts"
import { collectSoon, messageOf } from "./platform.ts"

/** After this many crashes within the window, requests fail until the window has passed. */
const MAX_CRASHES = 3
const CRASH_WINDOW_MS = 60_000
/** How long a closed location still carries effects, such as the release of a child that was being created. */
const LINGER_MS = 30_000
/** How long after its last answer or notification the engine is asked to rest. Its watchdog has ended by then. */
const QUIET_MS = 30_000
const CLOSED = "the plugin instance is closed"

type Body = Omit<Request, "id" | "location">

/** Carries out an effect that names this location. A throw becomes the Reply's error. */
export type Carry = (effect: Effect) => Promise<Omit<Reply, "id"> | undefined>

/** One plugin instance's line to the engine. */
export interface Attachment {
  /** Rejects if the engine is needed for it and cannot start. If a later engine has another, it arrives as an effect. */
  readonly surface: Promise<Surface>
  /** The plan for a model request of a session that is no child, if the engine need not be asked. */
  plan(session: string): StepPlan | undefined
  /** The response never rejects; it carries the error. */
  request(body: Body): { id: number; response: Promise<Response> }
  activity(activity: Activity): void
  close(close: Close): Promise<void>
}

interface Location {
  readonly id: number
  readonly open: Open
  readonly carry: Carry
  readonly deputy: Deputy
  /** Takes the first surface, or the reason that there is none. */
  greet?: (response: Response) => void
  surface?: Surface
  /** The last engine that was told of it. */
  thread?: EngineThread
  /** Whether that has yet to answer, and so may yet find orphans to halt. */
  opening?: boolean
  /** Whether it has sent a Leave or a Close. An engine that starts later is not told of it. */
  going?: boolean
  closing?: Promise<void>
}

/** Such a request is of no interest to an engine that has no runs. */
const isNews = ({ idle, deleted, abort, leave, close }: Body) => !!(idle || deleted || abort || leave || close)

/** Shares one engine among plugin instances. It starts it at need, ends it when it is idle, and restarts it when it dies. */
export class Supervisor {
  readonly #locations = new Map<number, Location>()
  readonly #pending = new Map<number, (response: Response) => void>()
  readonly #carrying = new Set<Effect>()
  readonly #watched = new Set<string>()
  #thread: EngineThread | undefined
  #quiet: NodeJS.Timeout | undefined
  /** What waits for the answer to a Rest. */
  #held: (() => void)[] | undefined
  #crashes: number[] = []
  /** Why there is no engine, when one was needed. */
  #failure = CLOSED
  #lastId = 0

  constructor(private readonly quietMs = QUIET_MS) {}

  /** `standby` is one that holds. */
  attach(open: Open, carry: Carry, standby?: Standby): Attachment {
    const location: Location = { id: ++this.#lastId, open, carry, deputy: new Deputy(() => this.#start()) }
    const surface = new Promise<Surface>((resolve, reject) => {
      location.greet = ({ surface, error }) => (surface ? resolve(surface) : reject(new Error(error)))
    })
    surface.catch(() => {})
    this.#locations.set(location.id, location)
    if (standby) {
      location.deputy.take(standby)
      this.#greet(location, { id: 0, surface: standby.surface })
    }
    location.opening = !!this.#thread || !standby || hasDuties(standby)
    if (location.opening) this.#unlessResting(() => this.#start() || this.#open(location))
    return {
      surface,
      plan: (session) => (location.opening || this.#watched.has(session) ? undefined : location.deputy.plan()),
      request: (body) => this.#request(location, body),
      activity: (activity) => this.#thread?.send({ activity }),
      close: (close) => {
        location.closing ??= this.#request(location, { close }).response.then(() => {
          setTimeout(() => this.#forget(location), LINGER_MS).unref()
        })
        return location.closing
      },
    }
  }

  #request(location: Location, body: Body) {
    const id = ++this.#lastId
    const response = new Promise<Response>((resolve) =>
      this.#unlessResting(() => this.#serve(location, body, id, resolve)),
    )
    return { id, response }
  }

  #serve(location: Location, body: Body, id: number, resolve: (response: Response) => void): void {
    const leaves = !!(body.leave || body.close)
    if (leaves) {
      location.going = true
      location.deputy.close()
    }
    const text = !this.#thread && body.rpc && location.deputy.noRuns(body.rpc)
    if (text) {
      resolve({ id, text })
      return
    }
    const uses = !isNews(body)
    if (uses) this.#start()
    this.#send({ ...body, id, location: (leaves ? location : this.#serving(location)).id }, (response) => {
      if (uses) this.#quiet?.refresh()
      resolve(response)
    })
  }

  /** A step that began before a reload calls the tools of the old instance, which this engine may never have known. */
  #serving(location: Location): Location {
    if (location.thread === this.#thread) return location
    const isHeir = ({ going, open }: Location) => !going && open.directory === location.open.directory
    return [...this.#locations.values()].findLast(isHeir) ?? location
  }

  #send(request: Request, then: (response: Response) => void): void {
    if (!this.#thread) {
      then({ id: request.id, error: this.#failure })
      return
    }
    this.#pending.set(request.id, then)
    this.#thread.hold(true)
    this.#thread.send({ request })
  }

  #unlessResting(act: () => void): void {
    if (this.#held) this.#held.push(act)
    else act()
  }

  /** Tells whether there was no engine. */
  #start(): boolean {
    if (this.#thread) return false
    this.#crashes = this.#crashes.filter((at) => performance.now() - at < CRASH_WINDOW_MS)
    const open = [...this.#locations.values()].filter((location) => !location.going)
    if (open.length === 0 || this.#crashes.length >= MAX_CRASHES) {
      for (const location of open) this.#greet(location, { id: 0, error: this.#failure })
      return true
    }
    const thread: EngineThread = new EngineThread({
      effect: (effect) => this.#thread === thread && this.#dispatch(thread, effect),
      ended: (reason) => this.#thread === thread && this.#recover(reason),
    })
    this.#thread = thread
    this.#quiet = setInterval(() => this.#rest(), this.quietMs).unref()
    for (const location of open) this.#open(location)
    return true
  }

  #open(location: Location): void {
    const { deputy, thread: before } = location
    const thread = this.#thread
    if (before === thread) return
    const open = { ...location.open, deltas: deputy.deltas }
    location.thread = thread
    location.opening = true
    deputy.deltas = undefined
    this.#send({ id: ++this.#lastId, location: location.id, open }, (response) => {
      // After a crash, the next engine gets an Open of its own.
      if (this.#thread === thread || location.going) this.#greet(location, response)
    })
  }

  #greet(location: Location, response: Response): void {
    const { greet, surface: before } = location
    const { surface } = response
    location.greet = undefined
    location.opening = false
    location.surface = surface ?? before
    if (greet) greet(response)
    else if (surface && !isDeepStrictEqual(surface, before)) void this.#carry({ location: location.id, surface })
  }

  #rest(): void {
    if (this.#pending.size > 0) return
    const held: (() => void)[] = []
    this.#held = held
    this.#send({ id: ++this.#lastId, location: 0, rest: {} }, ({ rested }) => {
      for (const { location: id = 0, ...deltas } of rested?.deltas ?? []) {
        const location = this.#locations.get(id)
        if (location) location.deputy.deltas = deltas
      }
      if (rested) this.#drop()?.stop()
      this.#held = undefined
      for (const act of held) act()
    })
  }

  #dispatch(thread: EngineThread, effect: Effect): void {
    const { id, response, watch } = effect
    if (watch) this.#watched.add(watch.session)
    else if (response) {
      const then = this.#pending.get(response.id)
      this.#pending.delete(response.id)
      if (this.#pending.size === 0) thread.hold(false)
      if (id) thread.send({ reply: { id } })
      then?.(response)
    } else {
      if (effect.deliver) this.#quiet?.refresh()
      void this.#carry(effect).then((reply) => id && thread.send({ reply: { ...reply, id } }))
    }
  }

  async #carry(effect: Effect): Promise<Omit<Reply, "id"> | undefined> {
    const location = this.#locations.get(effect.location ?? 0)
    if (!location) return { error: CLOSED }
    location.surface = effect.surface ?? location.surface
    if (effect.standby && !location.going) location.deputy.take(effect.standby)
    this.#carrying.add(effect)
    try {
      return await location.carry(effect)
    } catch (error) {
      return { error: messageOf(error) }
    } finally {
      this.#carrying.delete(effect)
    }
  }

  #recover(reason: string): void {
    this.#drop()
    this.#crashes.push(performance.now())
    const error = `Weft's engine stopped: ${reason}`
    this.#failure = error
    // The runs are reported as interrupted, and only the log can say why.
    console.error(`opencode-weft: ${error}`)
    // No one is left to read what these would bring.
    const [pending, orphans] = [[...this.#pending], [...this.#carrying]]
    this.#pending.clear()
    this.#carrying.clear()
    for (const { id, location, ask, form, prompt } of orphans) {
      if ((ask || form) && id) void this.#carry({ location, withdraw: { ask: id } })
      if (prompt) void this.#carry({ location, interrupt: { session: prompt.session } })
    }
    for (const [id, then] of pending) then({ id, error })
    this.#start()
  }

  #forget(location: Location): void {
    this.#locations.delete(location.id)
    if (this.#locations.size === 0 && this.#pending.size === 0) this.#drop()?.stop()
  }

  /** Lets go of the engine, and gives it. */
  #drop(): EngineThread | undefined {
    const thread = this.#thread
    this.#thread = undefined
    clearInterval(this.#quiet)
    this.#quiet = undefined
    this.#watched.clear()
    collectSoon()
    return thread
  }
}
