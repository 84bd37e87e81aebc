import { type ChildProcessByStdio, spawn } from "node:child_process"
import type { Writable } from "node:stream"
import { WINDOWS } from "./platform.ts"

/** How long the watchdog stays with nothing to watch, so that commands in a row share one. */
const IDLE_MS = 2000

/** Each line lists the groups that run. The pipe ends when this process does, however that happens. */
const WATCHDOG = `
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
for group in $groups; do kill -s TERM -- "-$group"; done
sleep 0.25
for group in $groups; do kill -s KILL -- "-$group"; done`

/** Has process groups ended if this process dies. Windows has no such groups, and ends a dead process's children itself. */
export class Tether {
  readonly #groups = new Set<number>()
  #watchdog: ChildProcessByStdio<Writable, null, null> | undefined
  #idle: NodeJS.Timeout | undefined

  /** To be called before a program starts, so that `hold` has only to write a line. */
  prepare(): void {
    if (WINDOWS || this.#watchdog) return
    // It has a group of its own, to outlive a signal to this one, and holds no folder open.
    const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "weft-watchdog"], {
      cwd: "/",
      env: { PATH: process.env.PATH },
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    })
    const gone = () => {
      if (this.#watchdog === watchdog) this.#watchdog = undefined
    }
    watchdog.on("error", gone).on("exit", gone).unref()
    watchdog.stdin?.on("error", () => {})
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
    this.#watchdog?.stdin?.write(`${[...this.#groups].join(" ")}\n`)
    if (this.#groups.size === 0) this.#idle = setTimeout(() => this.#dismiss(), IDLE_MS).unref()
  }

  #dismiss(): void {
    this.#watchdog?.stdin?.end()
    this.#watchdog = undefined
  }
}
