import type { Activity, Close, Effect, Open, Reply, Request, Response, Surface } from "../abi.gen.ts"
import { EngineThread } from "./engine-thread.ts"
import { messageOf } from "./platform.ts"

/** After this many crashes within the window, requests fail until the window has passed. */
const MAX_CRASHES = 3
const CRASH_WINDOW_MS = 60_000
/** How long a closed location still carries effects, such as the release of a child that was being created. */
const LINGER_MS = 30_000
const CLOSED = "the plugin instance is closed"

/** Carries out an effect that names this location. A throw becomes the Reply's error. */
export type Carry = (effect: Effect) => Promise<Omit<Reply, "id"> | undefined>

/** One plugin instance's line to the engine. */
export interface Attachment {
  /** Rejects if the engine cannot start. After a restart, the surface arrives again as an effect. */
  readonly surface: Promise<Surface>
  /** The response never rejects; it carries the error. */
  request(body: Omit<Request, "id" | "location">): { id: number; response: Promise<Response> }
  activity(activity: Activity): void
  close(close: Close): Promise<void>
}

interface Location {
  readonly id: number
  readonly open: Open
  readonly carry: Carry
  /** Takes the response to the first Open that gets one. */
  greet?: (response: Response) => void
  /** Whether it has sent a Leave or a Close. An engine that starts later is not told of it. */
  going?: boolean
  closing?: Promise<void>
}

/** Shares one engine among plugin instances, and restarts it when it dies. */
export class Supervisor {
  readonly #locations = new Map<number, Location>()
  readonly #pending = new Map<number, (response: Response) => void>()
  readonly #carrying = new Set<Effect>()
  #thread: EngineThread | undefined
  #crashes: number[] = []
  /** Why there is no engine, whenever there is none. */
  #failure = CLOSED
  #lastId = 0

  attach(open: Open, carry: Carry): Attachment {
    const location: Location = { id: ++this.#lastId, open, carry }
    const surface = new Promise<Surface>((resolve, reject) => {
      location.greet = ({ surface, error }) => (surface ? resolve(surface) : reject(new Error(error)))
    })
    surface.catch(() => {})
    const running = this.#thread
    this.#locations.set(location.id, location)
    if (running) this.#open(location)
    else this.#start()
    return {
      surface,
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

  #request(location: Location, body: Omit<Request, "id" | "location">) {
    if (body.leave || body.close) location.going = true
    else if (!this.#thread) this.#start()
    const id = ++this.#lastId
    const response = new Promise<Response>((resolve) => {
      if (!this.#thread) return resolve({ id, error: this.#failure })
      this.#pending.set(id, resolve)
      this.#thread.hold(true)
      this.#thread.send({ request: { ...body, id, location: location.id } })
    })
    return { id, response }
  }

  #start(): void {
    this.#crashes = this.#crashes.filter((at) => performance.now() - at < CRASH_WINDOW_MS)
    const open = [...this.#locations.values()].filter((location) => !location.going)
    if (open.length === 0) return
    if (this.#crashes.length >= MAX_CRASHES) {
      for (const location of open) this.#greet(location, { id: 0, error: this.#failure })
      return
    }
    const thread: EngineThread = new EngineThread({
      effect: (effect) => this.#thread === thread && this.#dispatch(thread, effect),
      ended: (reason) => this.#thread === thread && this.#recover(reason),
    })
    this.#thread = thread
    for (const location of open) this.#open(location)
  }

  #open(location: Location): void {
    const thread = this.#thread
    void this.#request(location, { open: location.open }).response.then((response) => {
      // After a crash, the next engine gets an Open of its own.
      if (this.#thread === thread || location.going) this.#greet(location, response)
    })
  }

  #greet(location: Location, response: Response): void {
    if (location.greet) location.greet(response)
    else if (response.surface) void this.#carry({ location: location.id, surface: response.surface })
    location.greet = undefined
  }

  #dispatch(thread: EngineThread, effect: Effect): void {
    const { id, response } = effect
    if (response) {
      this.#pending.get(response.id)?.(response)
      this.#pending.delete(response.id)
      if (this.#pending.size === 0) thread.hold(false)
      if (id) thread.send({ reply: { id } })
      return
    }
    void this.#carry(effect).then((reply) => id && thread.send({ reply: { ...reply, id } }))
  }

  async #carry(effect: Effect): Promise<Omit<Reply, "id"> | undefined> {
    const location = this.#locations.get(effect.location ?? 0)
    if (!location) return { error: CLOSED }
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
    this.#thread = undefined
    this.#crashes.push(performance.now())
    this.#failure = `Weft's engine stopped: ${reason}`
    // The runs are reported as interrupted, and only the log can say why.
    console.error(`opencode-weft: ${this.#failure}`)
    for (const [id, resolve] of this.#pending) resolve({ id, error: this.#failure })
    this.#pending.clear()
    // No one is left to read what these would bring.
    const orphans = [...this.#carrying]
    this.#carrying.clear()
    for (const { id, location, ask, form, prompt } of orphans) {
      if ((ask || form) && id) void this.#carry({ location, withdraw: { ask: id } })
      if (prompt) void this.#carry({ location, interrupt: { session: prompt.session } })
    }
    this.#start()
  }

  #forget(location: Location): void {
    this.#locations.delete(location.id)
    if (this.#locations.size > 0 || this.#pending.size > 0) return
    this.#thread?.stop()
    this.#thread = undefined
  }
}
