import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process"
import type { Readable } from "node:stream"
import type { Exec, ExecResult } from "../abi.gen.ts"
import { afterAwake } from "./awake.ts"
import { messageOf, signalTree, WINDOWS } from "./platform.ts"

/** How long a program gets to clean up, as git does its lock files, and its pipes to drain. */
const GRACE_MS = 250

/** Runs the programs of Exec effects, each in a process group of its own. */
export class Programs {
  readonly #stoppers = new Map<number, () => void>()

  /** `watch` hears of each group, so that another thread can end it if this one dies. */
  constructor(private readonly watch: (pid: number, running: boolean) => void) {}

  /** Rejects only if the program could not start. */
  async run(id: number, exec: Exec): Promise<ExecResult> {
    const child = start(exec)
    const { pid } = child
    if (pid === undefined) {
      const error = await new Promise((resolve) => child.on("error", resolve))
      throw new Error(`cannot run ${exec.argv[0]} in ${exec.dir}: ${messageOf(error)}`)
    }
    this.watch(pid, true)
    const { stop, result } = supervise(child, pid, exec)
    this.#stoppers.set(id, stop)
    try {
      return await result
    } finally {
      this.#stoppers.delete(id)
      this.watch(pid, false)
    }
  }

  cancel(id: number): void {
    this.#stoppers.get(id)?.()
  }
}

function start({ argv: [program = "", ...args], shell = false, dir, env: changes = {} }: Exec) {
  const env = { ...process.env }
  for (const [name, value] of Object.entries(changes)) {
    if (value === "") delete env[name]
    else env[name] = value
  }
  return spawn(program, args, { cwd: dir || undefined, env, shell, detached: !WINDOWS, windowsHide: true })
}

function supervise(child: ChildProcessWithoutNullStreams, pid: number, exec: Exec) {
  const cancels: (() => void)[] = []
  const after = (ms: number, call: () => void) => cancels.push(afterAwake(ms, call))
  const stdout = collect(child.stdout, exec.maxOutput)
  const stderr = collect(child.stderr, exec.maxOutput)
  let stopped = false
  let timedOut = false

  function stop() {
    if (stopped) return
    stopped = true
    signalTree(pid, "SIGTERM")
    after(GRACE_MS, () => {
      signalTree(pid, "SIGKILL")
      // A process that has left the group can hold the pipes open for ever.
      after(GRACE_MS, () => {
        for (const stream of child.stdio) stream?.destroy()
      })
    })
  }

  child.stdin.on("error", () => {}).end(exec.stdin)
  // What the program left running in the background must not hold up its result.
  child.on("exit", () => after(GRACE_MS, stop))
  if (exec.timeoutMs > 0) {
    after(exec.timeoutMs, () => {
      timedOut = child.exitCode === null
      stop()
    })
  }
  const result = new Promise<ExecResult>((resolve) => {
    child.on("close", (code) => {
      for (const cancel of cancels) cancel()
      if (stopped) signalTree(pid, "SIGKILL")
      const truncated = stdout.truncated() || stderr.truncated()
      resolve({ code: code ?? -1, stdout: stdout.bytes(), stderr: stderr.bytes(), timedOut, truncated })
    })
  })
  return { stop, result }
}

/** Keeps the start of a stream and drains the rest, so that the writer never blocks. */
function collect(stream: Readable, limit: number) {
  const chunks: Buffer[] = []
  let seen = 0
  stream.on("data", (chunk: Buffer) => {
    if (seen < limit) chunks.push(chunk.subarray(0, limit - seen))
    seen += chunk.length
  })
  return { bytes: () => Buffer.concat(chunks), truncated: () => seen > limit }
}
