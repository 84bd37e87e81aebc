import type { Batch, Effect, Event, Exec, FileOp, Mirror, Reply } from "../abi.gen.ts"
import { Stopwatch, TICK_MS } from "./awake.ts"
import { decode, encode } from "./codec.ts"
import { runFileOp } from "./files.ts"
import { Guest } from "./guest.ts"
import { Mirrors } from "./mirrors.ts"
import { load } from "./modules.ts"
import { collectSoon, type Flag, messageOf } from "./platform.ts"
import { Programs } from "./programs.ts"
import { Sandboxes } from "./sandboxes.ts"

/** Bounds the work of one call into the engine, so that its effects keep flowing. */
const MAX_BATCH_EVENTS = 4096

export interface Owner {
  /** Stops every sandbox when raised. */
  halt: Flag
  /** Takes the effects of one batch that the driver does not carry out itself. */
  effects(effects: Effect[]): void
  program(pid: number, running: boolean): void
  /** The engine has trapped and its sandboxes are closed. Its programs are the owner's to end. */
  crashed(reason: string): void
}

/** Runs engine.wasm on the calling thread, with its files, alarm, programs, copies and sandboxes. */
export class Driver {
  readonly #guest: Guest
  readonly #programs: Programs
  readonly #sandboxes: Sandboxes
  readonly #mirrors = new Mirrors()
  readonly #events: Event[] = []
  #outgoing: Effect[] = []
  #fileResult: Uint8Array = new Uint8Array()
  #alarm: NodeJS.Timeout | undefined
  readonly #stopwatch = new Stopwatch()
  #asleepMs = 0
  #scheduled = false
  #stopped = false

  constructor(private readonly owner: Owner) {
    this.#programs = new Programs(owner.program)
    this.#sandboxes = new Sandboxes(owner.halt)
    const module = load("engine.wasm", (bytes) => new WebAssembly.Module(bytes))
    const imports = {
      file: (address: number, size: number) => {
        this.#fileResult = encode(runFileOp(decode<FileOp>(this.#guest.bytes(address, size))))
        return this.#fileResult.length
      },
      take: (address: number) => {
        this.#guest.bytes(address, this.#fileResult.length).set(this.#fileResult)
        this.#fileResult = new Uint8Array()
      },
      send: (address: number, size: number) => this.#carry(decode<Effect>(this.#guest.bytes(address, size).slice())),
    }
    this.#guest = new Guest(module, imports, () => performance.now() * 1e6)
    collectSoon()
  }

  /** Queues events. All that arrive in one turn of the event loop share a batch, and so a journal sync. */
  push(events: Event[]): void {
    for (const event of events) this.#events.push(event)
    if (this.#scheduled) return
    this.#scheduled = true
    setImmediate(() => this.#flush())
  }

  stop(): void {
    this.#stopped = true
    clearTimeout(this.#alarm)
    this.#sandboxes.closeAll()
    this.#mirrors.close()
  }

  #flush(): void {
    this.#scheduled = false
    if (this.#stopped) return
    const slept = this.#stopwatch.lap().asleepMs
    // With no alarm there are no ticks, and no limit is running.
    const asleepMs = this.#asleepMs + (this.#alarm ? slept : 0)
    this.#asleepMs = 0
    const batch: Batch = { now: Date.now(), asleepMs, events: this.#events.splice(0, MAX_BATCH_EVENTS) }
    let trap: string | undefined
    try {
      this.#guest.handle(encode(batch))
    } catch (error) {
      trap = messageOf(error)
    }
    const effects = this.#outgoing
    this.#outgoing = []
    if (effects.length > 0) this.owner.effects(effects)
    if (trap !== undefined) {
      this.stop()
      this.owner.crashed(trap)
    } else if (this.#events.length > 0) this.push([])
  }

  #carry(effect: Effect): void {
    const { id = 0, alarm, exec, mirror, sandbox } = effect
    if (sandbox) this.#sandboxes.call(sandbox, (result) => this.#reply({ id, sandbox: result }))
    else if (exec) this.#exec(id, exec)
    else if (mirror) this.#mirror(id, mirror)
    else if (alarm) this.#setAlarm(id, alarm.at)
    else this.#outgoing.push(effect)
  }

  #reply(reply: Reply): void {
    if (reply.id !== 0) this.push([{ reply }])
  }

  #exec(id: number, exec: Exec): void {
    if (exec.cancel) {
      this.#programs.cancel(exec.cancel)
      this.#reply({ id })
      return
    }
    this.#programs.run(id, exec).then(
      (result) => this.#reply({ id, exec: result }),
      (error) => this.#reply({ id, error: messageOf(error) }),
    )
  }

  #mirror(id: number, mirror: Mirror): void {
    if (mirror.cancel) {
      this.#mirrors.cancel(mirror.cancel)
      this.#reply({ id })
      return
    }
    this.#mirrors.run(id, mirror).then(
      (result) => this.#reply({ id, mirror: result }),
      (error) => this.#reply({ id, error: messageOf(error) }),
    )
  }

  #setAlarm(id: number, at: number): void {
    // It waits in ticks, by which the time asleep is told.
    const tick = () => {
      this.#asleepMs += this.#stopwatch.lap().asleepMs
      if (Date.now() < at) return wait()
      this.#alarm = undefined
      this.push([])
    }
    const wait = () => {
      this.#alarm = setTimeout(tick, Math.max(0, Math.min(at - Date.now(), TICK_MS)))
    }
    clearTimeout(this.#alarm)
    wait()
    this.#reply({ id })
  }
}
