// The weft command of the packed package, as a user's shell starts it in a project of the rig.
import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import fs from "node:fs"
import path from "node:path"
import { stripVTControlCharacters } from "node:util"
import { REPOSITORY } from "./package.mjs"
import { until } from "./wait.mjs"

const PTY = path.join(REPOSITORY, "tests/tui/pty.mjs")
const running = new Set()
process.once("exit", () => {
  for (const child of running) child.kill("SIGKILL")
})

/** The host's environment, with `weft` and its `opencode` on the PATH. */
export function shellEnv(host) {
  const bin = path.join(host.root, "bin")
  if (!fs.existsSync(bin)) {
    fs.mkdirSync(bin)
    fs.symlinkSync(host.bin, path.join(bin, "opencode"))
  }
  const { OPENCODE_PASSWORD: _, ...env } = host.env
  return { ...env, PATH: [bin, path.join(host.plugin, "../.bin"), env.PATH].join(path.delimiter) }
}

/** A project whose opencode.json holds `config`, and does not name Weft. */
export const withoutWeft = (host, files, config) =>
  host.project({ files: { "opencode.json": { $schema: "https://opencode.ai/config.json", ...config }, ...files } })

/** Starts `weft`. With `tty` it has a terminal, and all that it prints is `stdout`. */
export const startWeft = (project, args, settings) => new Command(project, ["weft", ...args], settings)

/** Runs `weft` to its end. */
export const weft = (project, args, settings) => startWeft(project, args, settings).ended

/** Runs a line of a shell to its end. */
export const sh = (project, line, settings) => new Command(project, ["sh", "-ec", line], settings).ended

class Command {
  stdout = ""
  stderr = ""
  #tag = randomUUID()

  constructor({ host, directory }, argv, { env, tty } = {}) {
    const [program, ...args] = tty ? [host.bin, PTY, "100", "30", ...argv] : argv
    const terminal = tty && { BUN_BE_BUN: "1", TERM: "xterm-256color" }
    this.child = spawn(program, args, {
      cwd: directory,
      env: { ...shellEnv(host), PWD: directory, WEFT_TEST_TAG: this.#tag, ...terminal, ...env },
    })
    running.add(this.child)
    for (const name of ["stdout", "stderr"]) {
      this.child[name].setEncoding("utf8").on("data", (text) => {
        this[name] += text
      })
    }
    this.ended = once(this.child, "close").then(([code]) => {
      running.delete(this.child)
      return Object.assign(this, { code })
    })
  }

  get json() {
    return JSON.parse(this.stdout)
  }

  get screen() {
    return stripVTControlCharacters(this.stdout)
  }

  /** The command that it says goes on from its run. */
  get advice() {
    return /^To [^:\n]*: (weft run .*)$/m.exec(this.stderr)?.[1]
  }

  /** The processes that it has started, and they in turn, which are still there. */
  get processes() {
    return fs.readdirSync("/proc").flatMap((pid) => {
      try {
        const ours = fs.readFileSync(`/proc/${pid}/environ`, "utf8").includes(this.#tag)
        return ours ? [{ pid: Number(pid), argv: fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0") }] : []
      } catch {
        return []
      }
    })
  }

  shows(text) {
    return until(`the terminal to show "${text}"`, () => this.screen.includes(text))
  }

  type(keys) {
    this.child.stdin.write(`${JSON.stringify({ keys })}\n`)
  }
}
