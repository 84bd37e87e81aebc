import { spawn } from "node:child_process"
import type { Connect } from "../abi.gen.ts"
import { Excerpt } from "../host/excerpt.ts"
import { changedEnv, signalTree, WINDOWS } from "../host/platform.ts"
import { Tether } from "../host/tether.ts"

/** How much of the end of its output says why a server has ended. */
const KEPT_BYTES = 2000
/** How long a server has to stop its agents and store its state. */
const GRACE_MS = 3000
/** How long its pipes get to drain. What it has started may hold them open. */
const DRAIN_MS = 100

/** An opencode server that ends with this process. */
export class Server {
  /** Rejects if the server ends first. */
  readonly url: Promise<string>
  /** Gives the end of its output. */
  readonly ended: Promise<string>
  readonly #tether: Tether
  readonly #pid: number | undefined

  constructor({ argv: [program = "", ...args] = [], env, mark, directory }: Connect) {
    this.#tether = new Tether({ mark, graceMs: GRACE_MS })
    this.#tether.prepare()
    // In a group of its own, it does not hear the Ctrl-C that is to stop the run.
    const child = spawn(program, args, {
      cwd: directory,
      env: changedEnv(env),
      stdio: ["ignore", "pipe", "pipe"],
      detached: !WINDOWS,
      windowsHide: true,
    })
    this.#pid = child.pid
    if (child.pid) this.#tether.hold(child.pid)
    const output = new Excerpt(0, KEPT_BYTES)
    const printed = () => Buffer.from(output.bytes()).toString()
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk: Buffer) => output.add(chunk))
    this.ended = new Promise((resolve) =>
      child.on("exit", (code, signal) =>
        setTimeout(() => resolve(`${signal ?? `exit status ${code}`}\n${printed()}`), DRAIN_MS),
      ),
    )
    this.url = new Promise((resolve, reject) => {
      const look = () => {
        const [, url] = /listening on (http:\S+)\r?\n/.exec(printed()) ?? []
        if (!url) return
        child.stdout.off("data", look)
        resolve(url)
      }
      child.stdout.on("data", look)
      child.on("error", reject)
      void this.ended.then((why) => reject(new Error(`it ended with ${why}`)))
    })
  }

  /** Settles once the server and all that it started have gone. */
  async end(): Promise<void> {
    if (!(await this.#tether.cut()) && this.#pid) signalTree(this.#pid, "SIGKILL")
  }
}
