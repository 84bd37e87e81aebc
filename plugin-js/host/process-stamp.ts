import { execFileSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { WINDOWS } from "./platform.ts"

const UNKNOWN = "?"
let own: string | undefined

/** When a process started, which tells it from a later one with its pid. Undefined if it is gone. */
export function processStamp(pid: number): string | undefined {
  if (pid !== process.pid) return exists(pid) ? read(pid) : undefined
  own ??= read(pid)
  return own
}

function exists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM"
  }
}

function read(pid: number): string | undefined {
  try {
    if (process.platform === "linux") return fromProc(pid)
    if (WINDOWS)
      return ask("powershell.exe", "-NoProfile", "-Command", `(Get-Process -Id ${pid}).StartTime.ToFileTimeUtc()`)
    return ask("ps", "-o", "lstart=", "-p", String(pid))
  } catch {
    return UNKNOWN
  }
}

function fromProc(pid: number): string | undefined {
  const stat = readFileSync(`/proc/${pid}/stat`, "latin1")
  // The program's name comes first, in parentheses, and may hold anything.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ")
  if (fields[0] === "Z" || fields[0] === "X") return undefined
  return `${readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim()}/${fields[19]}`
}

function ask(program: string, ...args: string[]): string {
  const env = { ...process.env, LC_ALL: "C", TZ: "UTC" }
  return (
    execFileSync(program, args, { env, encoding: "utf8", stdio: "pipe", timeout: 5000, windowsHide: true }).trim() ||
    UNKNOWN
  )
}
