import { execFile } from "node:child_process"
import { readFile } from "node:fs/promises"
import { promisify } from "node:util"

const SWITCHES = new Set(["--print-logs", "--pure", "--standalone"])

function wordsOf(args: string[]): string[] {
  const end = args.indexOf("--")
  return end < 0 ? args : args.slice(0, end)
}

/** The subcommand in these arguments of opencode, without the program. For the TUI it is a flag, a path or "". */
export function commandOf(args: string[]): string {
  const command = wordsOf(args).find((word, i) => {
    const isLogLevel = word.startsWith("--log-level") || args[i - 1] === "--log-level"
    return !isLogLevel && !SWITCHES.has(word)
  })
  return command ?? ""
}

/** Whether they are a non-interactive `opencode run`. */
export function isOneShot(args: string[]): boolean {
  return commandOf(args) === "run" && !wordsOf(args).some((word) => word === "--interactive" || word === "-i")
}

/** The arguments of the process that started this one; none where the platform does not tell. */
export async function parentArguments(): Promise<string[]> {
  try {
    if (process.platform === "linux")
      return (await readFile(`/proc/${process.ppid}/cmdline`, "utf8")).split("\0").slice(1)
    if (process.platform === "win32") return []
    const { stdout } = await promisify(execFile)("ps", ["-ww", "-o", "args=", "-p", String(process.ppid)])
    return stdout.trim().replace(process.execPath, "opencode").split(" ").slice(1)
  } catch {
    return []
  }
}
