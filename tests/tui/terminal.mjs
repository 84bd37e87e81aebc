// opencode's real TUI in an emulated terminal.
import { spawn } from "node:child_process"
import { once } from "node:events"
import fs from "node:fs"
import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { fileURLToPath } from "node:url"
import unicode from "@xterm/addon-unicode11"
import xterm from "@xterm/headless"
import { until } from "../e2e/wait.mjs"

const PTY = fileURLToPath(new URL("pty.mjs", import.meta.url))

const KEYS = {
  enter: "\r",
  backspace: "\x7f",
  escape: "\x1b",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  home: "\x1b[H",
  end: "\x1b[F",
  "ctrl+o": "\x0f",
  "ctrl+x": "\x18",
}

/** Keys that arrive together are taken for a paste, or for one escape sequence. */
const KEY_GAP_MS = 80
const LEADER_PATIENCE_MS = 8000

export class Terminal {
  /** Every window title that was set. */
  titles = []
  #child
  #astray = false

  /** Attaches a TUI to a served host, showing a session of a project. */
  constructor(project, sessionID, columns, rows) {
    const { host, directory } = project
    if (host.version === "v1")
      fs.writeFileSync(path.join(host.configDir, "tui.json"), JSON.stringify({ plugin: [host.plugin] }))
    const attach = host.version === "v1" ? ["attach", host.url, "--dir", directory] : ["--server", host.url]
    const command = [host.bin, ...attach, "--session", sessionID]
    this.xterm = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true })
    this.xterm.loadAddon(new unicode.Unicode11Addon())
    this.xterm.unicode.activeVersion = "11"
    this.#child = spawn(host.bin, [PTY, String(columns), String(rows), ...command], {
      cwd: directory,
      env: {
        ...host.env,
        BUN_BE_BUN: "1",
        PWD: directory,
        TERM: "xterm-256color",
        COLORTERM: "truecolor",
        LANG: "C.UTF-8",
      },
      stdio: ["pipe", "pipe", "inherit"],
    })
    this.#child.stdin.on("error", () => {})
    this.#child.stdout.on("data", (bytes) => this.xterm.write(bytes))
    this.xterm.onData((keys) => this.#send({ keys }))
    this.xterm.onTitleChange((title) => this.titles.push(title))
  }

  #send(message) {
    this.#child.stdin.write(`${JSON.stringify(message)}\n`)
  }

  get text() {
    const { active } = this.xterm.buffer
    return Array.from({ length: this.xterm.rows }, (_, y) =>
      active.getLine(active.viewportY + y).translateToString(true, 0, this.xterm.cols),
    ).join("\n")
  }

  /** Presses each named key, and types anything else. */
  async press(...keys) {
    for (const key of keys) {
      this.#send({ keys: KEYS[key] ?? key })
      await sleep(KEY_GAP_MS)
    }
  }

  /** Presses the leader and a key until `pattern` shows. opencode forgets the leader when the focus moves, and types the key. */
  async leader(key, pattern) {
    for (let tries = 0; tries < 3 && !this.#astray; tries++) {
      await this.press("ctrl+x", key)
      if (await until("", () => this.#shows(pattern), LEADER_PATIENCE_MS).catch(() => false)) return
      await this.press("backspace")
    }
    await this.sees(pattern)
  }

  resize(columns, rows) {
    this.xterm.resize(columns, rows)
    this.#send({ columns, rows })
  }

  #shows(pattern) {
    return typeof pattern === "string" ? this.text.includes(pattern) : pattern.test(this.text)
  }

  /** After one wait has failed the screen is in no known state, so later ones fail at once. */
  #until(what, check) {
    if (this.#astray) throw new Error("an earlier step failed")
    return until(what, check).catch((error) => {
      this.#astray = true
      throw new Error(`${error.message}; the screen is:\n${this.text}`)
    })
  }

  /** Waits until the screen shows all these strings and regular expressions at once. */
  sees(...patterns) {
    return this.#until(patterns.join(" and "), () => patterns.every((pattern) => this.#shows(pattern)))
  }

  loses(pattern) {
    return this.#until(`${pattern} to go`, () => !this.#shows(pattern))
  }

  async close() {
    this.#child.stdin.end()
    if (this.#child.exitCode === null) await once(this.#child, "exit")
  }
}
