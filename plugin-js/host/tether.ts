import { type ChildProcess, spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { closeSync, openSync, unlinkSync, writeSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { WINDOWS } from "./platform.ts"

/** How long the watchdog stays with nothing to watch, so that commands in a row share one. */
const IDLE_MS = 2000

/**
 * Its input ends when this process does, however that happens. The first line of file 3 lists the groups that run.
 * $1 is how many twentieths of a second they get to end, and $2 a line of the environment of what may have left them.
 */
const WATCHDOG = `
signal() {
  name=$1 hit=1
  shift
  for target; do kill -s "$name" -- "$target" && hit=0; done
  return $hit
}
end() {
  left=$1
  shift
  signal TERM "$@" || return
  while [ $((left -= 1)) -ge 0 ] && sleep 0.05; do signal 0 "$@" || return; done
  signal KILL "$@"
}
read -r _
read -r groups <&3
end "$1" $(for group in $groups; do echo "-$group"; done)
[ -z "$2" ] || end 5 $(printf '%s\\n' /proc/[0-9]*/environ | xargs grep -lsxzF "$2" | cut -d/ -f3)`

interface Terms {
  /** How long a group gets between SIGTERM and SIGKILL. */
  graceMs?: number
  /** As NAME=value. On Linux, every process with it in its environment is ended too. */
  mark?: string
}

interface Watchdog {
  readonly child: ChildProcess
  /** A file, since Bun holds back what is written to a pipe until its event loop turns, which a kill does not wait for. */
  readonly list: number
}

/** Has process groups ended if this process dies. Windows has no such groups, and ends a dead process's children itself. */
export class Tether {
  readonly #groups = new Set<number>()
  #watchdog: Watchdog | undefined
  #idle: NodeJS.Timeout | undefined

  constructor(private readonly terms: Terms = {}) {}

  /** To be called before a program starts, so that `hold` has only to write a line. */
  prepare(): void {
    if (WINDOWS || this.#watchdog) return
    const list = namelessFile()
    if (list === undefined) return
    // It has a group of its own, to outlive a signal to this one, and holds no folder open.
    const { graceMs = 250, mark = "" } = this.terms
    const child = spawn("/bin/sh", ["-c", WATCHDOG, "weft-watchdog", String(Math.ceil(graceMs / 50)), mark], {
      cwd: "/",
      env: { PATH: process.env.PATH },
      stdio: ["pipe", "ignore", "ignore", list],
      detached: true,
    })
    const watchdog = { child, list }
    const gone = () => {
      if (this.#watchdog === watchdog) this.#dismiss()
    }
    child.on("error", gone).on("exit", gone).unref()
    child.stdin?.on("error", () => {})
    this.#watchdog = watchdog
    this.#tell()
  }

  hold(group: number): void {
    this.#groups.add(group)
    this.#tell()
  }

  drop(group: number): void {
    if (this.#groups.delete(group)) this.#tell()
  }

  /** Ends what it holds, as the death of this process would, and waits for that. Gives false if there is no watchdog. */
  async cut(): Promise<boolean> {
    const child = this.#watchdog?.child
    if (!child) return false
    child.ref()
    this.#dismiss()
    await once(child, "exit")
    return true
  }

  #tell(): void {
    clearTimeout(this.#idle)
    if (!this.#watchdog) return
    try {
      writeSync(this.#watchdog.list, `${[...this.#groups].join(" ")}\n`, 0)
    } catch {
      // On a full disk the program runs untethered.
    }
    if (this.#groups.size === 0) this.#idle = setTimeout(() => this.#dismiss(), IDLE_MS).unref()
  }

  #dismiss(): void {
    if (!this.#watchdog) return
    this.#watchdog.child.stdin?.end()
    closeSync(this.#watchdog.list)
    this.#watchdog = undefined
  }
}

function namelessFile(): number | undefined {
  const path = join(tmpdir(), `weft-tether-${randomUUID()}`)
  try {
    const file = openSync(path, "wx+", 0o600)
    unlinkSync(path)
    return file
  } catch {
    return undefined
  }
}
