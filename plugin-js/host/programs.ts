import { type ChildProcessByStdio, type StdioOptions, spawn } from "node:child_process"
import type { Readable, Writable } from "node:stream"
import type { Exec, ExecResult } from "../abi.gen.ts"
import { afterAwake } from "./awake.ts"
import { Excerpt } from "./excerpt.ts"
import { changedEnv, messageOf, signalTree, WINDOWS } from "./platform.ts"
import { Tether } from "./tether.ts"

/** How long a program gets to clean up, as git does its lock files, and its pipes to drain. */
const GRACE_MS = 250
/** How much of a command line an error repeats. */
const MAX_NAME = 200

type Program = ChildProcessByStdio<Writable | null, Readable, Readable>

/** Runs the programs of Exec effects, each in a process group of its own. */
export class Programs {
  readonly #stoppers = new Map<number, () => void>()
  readonly #tether = new Tether()

  /** `watch` hears of each group, so that another thread can end it if this one dies. */
  constructor(private readonly watch: (pid: number, running: boolean) => void) {}

  /** Rejects only if the program could not start. */
  async run(id: number, exec: Exec): Promise<ExecResult> {
    if (exec.tethered) this.#tether.prepare()
    const child = start(exec)
    const { pid } = child
    if (pid === undefined) throw cannotRun(exec, await new Promise((resolve) => child.on("error", resolve)))
    if (exec.tethered) this.#tether.hold(pid)
    this.watch(pid, true)
    const { stop, result } = supervise(child, pid, exec)
    this.#stoppers.set(id, stop)
    try {
      return await result
    } finally {
      this.#stoppers.delete(id)
      this.#tether.drop(pid)
      this.watch(pid, false)
    }
  }

  cancel(id: number): void {
    this.#stoppers.get(id)?.()
  }
}

function start(exec: Exec): Program {
  const { argv, shell = false, dir, env: changes, keepsEmpty } = exec
  const [program = "", ...args] = argv
  const env = changedEnv(changes, keepsEmpty)
  // Given even an empty pipe, a program such as rg reads that in place of the files.
  const stdio = [exec.stdin?.length ? "pipe" : "ignore", "pipe", "pipe"] satisfies StdioOptions
  try {
    return spawn(program, args, {
      cwd: dir || undefined,
      env,
      shell,
      stdio,
      detached: !WINDOWS,
      windowsHide: true,
    }) as Program
  } catch (error) {
    throw cannotRun(exec, error)
  }
}

function cannotRun({ argv: [program = ""], dir }: Exec, error: unknown): Error {
  const name = program.length > MAX_NAME ? `${program.slice(0, MAX_NAME)}…` : program
  const tooLong = (error as { code?: string }).code === "E2BIG"
  const reason = tooLong ? "its arguments and environment are longer than the system allows (E2BIG)" : messageOf(error)
  return new Error(`cannot run ${name} in ${dir}: ${reason}`)
}

function supervise(child: Program, pid: number, exec: Exec) {
  const cancels: (() => void)[] = []
  const after = (ms: number, call: () => void) => cancels.push(afterAwake(ms, call))
  const stdout = collect(child.stdout, exec)
  const stderr = collect(child.stderr, exec)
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

  child.stdin?.on("error", () => {}).end(exec.stdin)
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
      const cuts = { truncated: stdout.cut + stderr.cut > 0, stdoutCut: stdout.cut, stderrCut: stderr.cut }
      resolve({ code: code ?? -1, stdout: stdout.bytes(), stderr: stderr.bytes(), timedOut, ...cuts })
    })
  })
  return { stop, result }
}

/** Drains a stream, so that the writer never blocks. */
function collect(stream: Readable, { maxOutput, keepsEnd }: Exec): Excerpt {
  const tail = keepsEnd ? Math.floor(maxOutput / 2) : 0
  const excerpt = new Excerpt(maxOutput - tail, tail)
  stream.on("data", (chunk: Buffer) => excerpt.add(chunk))
  return excerpt
}
