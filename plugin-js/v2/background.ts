// opencode gives a plugin no way to end a background command, nor its process ID. It starts
// each as a process group under its own process, with the session in its environment.

import { execFile } from "node:child_process"
import { readdir, readFile } from "node:fs/promises"
import { setTimeout as sleep } from "node:timers/promises"
import { promisify } from "node:util"
import type { Child } from "../adapter/children.ts"
import { signalTree, WINDOWS } from "../host/platform.ts"

const GRACE_MS = 1000
const LOOK_AGAIN_MS = 25

/** Ends the commands of an idle child, and waits until opencode has told the session so. */
export async function endCommands(child: Child): Promise<void> {
  if (WINDOWS) throw new Error("that cannot be done on Windows")
  const groups = await groupsOf(child.id)
  const running = () => [...child.background.values()].includes(true)
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    for (const pid of groups) signalTree(pid, signal)
    for (let waited = 0; running() && waited < GRACE_MS; waited += LOOK_AGAIN_MS) await sleep(LOOK_AGAIN_MS)
  }
  if (running()) throw new Error("opencode has not reported its end")
}

async function groupsOf(session: string): Promise<number[]> {
  const mark = `OPENCODE_SESSION_ID=${session}`
  const processes = process.platform === "linux" ? await fromProc() : await fromPs()
  return processes.filter(({ parent, words }) => parent === process.pid && words.includes(mark)).map(({ pid }) => pid)
}

interface Process {
  pid: number
  parent: number
  /** Among them, its environment. */
  words: string[]
}

async function fromProc(): Promise<Process[]> {
  const read = (pid: string, file: string) => readFile(`/proc/${pid}/${file}`, "utf8").catch(() => "")
  const describe = async (pid: string) => {
    const parent = Number((await read(pid, "status")).match(/^PPid:\s*(\d+)/m)?.[1])
    return { pid: Number(pid), parent, words: parent === process.pid ? (await read(pid, "environ")).split("\0") : [] }
  }
  return Promise.all((await readdir("/proc")).filter(Number).map(describe))
}

async function fromPs(): Promise<Process[]> {
  const { stdout } = await promisify(execFile)("ps", ["-xEww", "-o", "pid=,ppid=,command="], { maxBuffer: 1 << 28 })
  return stdout.split("\n").map((line) => {
    const [pid, parent, ...words] = line.trim().split(/\s+/)
    return { pid: Number(pid), parent: Number(parent), words }
  })
}
