import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { closeSync, openSync, unlinkSync, writeSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import type { Writable } from "node:stream"
import { WINDOWS } from "./platform.ts"

/** How long the watchdog stays with nothing to watch, so that commands in a row share one. */
const IDLE_MS = 2000

/** Its input ends when this process does, however that happens. The first line of file 3 lists the groups that run. */
const WATCHDOG = `
read -r _
read -r groups <&3
[ -n "$groups" ] || exit 0
for group in $groups; do kill -s TERM -- "-$group"; done
sleep 0.25
for group in $groups; do kill -s KILL -- "-$group"; done`

interface Watchdog {
  readonly input: Writable | null
  /** A file, since Bun holds back what is written to a pipe until its event loop turns, which a kill does not wait for. */
  readonly list: number
}

/** Has process groups ended if this process dies. Windows has no such groups, and ends a dead process's children itself. */
export class Tether {
  readonly #groups = new Set<number>()
  #watchdog: Watchdog | undefined
  #idle: NodeJS.Timeout | undefined

  /** To be called before a program starts, so that `hold` has only to write a line. */
  prepare(): void {
    if (WINDOWS || this.#watchdog) return
    const list = namelessFile()
    if (list === undefined) return
    // It has a group of its own, to outlive a signal to this one, and holds no folder open.
    const child = spawn("/bin/sh", ["-c", WATCHDOG, "weft-watchdog"], {
      cwd: "/",
      env: { PATH: process.env.PATH },
      stdio: ["pipe", "ignore", "ignore", list],
      detached: true,
    })
    const watchdog = { input: child.stdin, list }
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
    this.#watchdog.input?.end()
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
