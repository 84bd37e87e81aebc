/** How often a wait looks at the clock. */
export const TICK_MS = 1000
/** A thread that has not run for this long was suspended. A busy machine delays it by less. */
const ASLEEP_MS = 3000

function cpuMs(): number {
  const { user, system } = process.cpuUsage()
  return (user + system) / 1000
}

/** Tells time awake from time suspended, as when the machine sleeps. While the process is idle, it must be asked every tick. */
export class Stopwatch {
  #lastAt = Date.now()
  #cpu = { at: this.#lastAt, ms: cpuMs() }

  /** Gives the time since the last call. */
  lap(): { awakeMs: number; asleepMs: number } {
    const now = Date.now()
    const gap = Math.max(0, now - this.#lastAt)
    const before = this.#cpu
    this.#lastAt = now
    if (now - before.at >= TICK_MS) this.#cpu = { at: now, ms: cpuMs() }
    // A long gap may also be one long computation.
    const idle = Math.floor(gap - (this.#cpu.ms - before.ms))
    const asleepMs = idle > ASLEEP_MS ? idle : 0
    return { awakeMs: gap - asleepMs, asleepMs }
  }
}

/** Calls `done` after this much time awake. Gives a function that cancels it. */
export function afterAwake(ms: number, done: () => void): () => void {
  const stopwatch = new Stopwatch()
  let left = ms
  let timer = setTimeout(tick, Math.min(left, TICK_MS))
  function tick() {
    left -= stopwatch.lap().awakeMs
    if (left > 0) timer = setTimeout(tick, Math.min(left, TICK_MS))
    else done()
  }
  return () => clearTimeout(timer)
}
