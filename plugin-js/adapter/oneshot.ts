import { execFile } from "node:child_process"
import { readFile } from "node:fs/promises"
import { promisify } from "node:util"

const SWITCHES = new Set(["--print-logs", "--pure", "--standalone"])

/** Whether these arguments of opencode, without the program, are a non-interactive `opencode run`. */
export function isOneShot(args: string[]): boolean {
  const end = args.indexOf("--")
  const words = end < 0 ? args : args.slice(0, end)
  const command = words.find((word, i) => {
    const isLogLevel = word.startsWith("--log-level") || words[i - 1] === "--log-level"
    return !isLogLevel && !SWITCHES.has(word)
  })
  return command === "run" && !words.includes("--interactive") && !words.includes("-i")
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
