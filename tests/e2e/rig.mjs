// Real opencode, offline, in a throwaway home, with the scripted model and the packed Weft.
//
//   const host = await createHost("v2")
//   await host.serve()
//   const project = host.project({ options: { maxAgents: 5 } })
//   const chat = await project.chat()
//   const { result } = await chat.run(`return await agent("hello")`)
//   await host.stop()
import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import fs from "node:fs"
import http from "node:http"
import os from "node:os"
import path from "node:path"
import readline from "node:readline"
import { text as readAll } from "node:stream/consumers"
import { Chat } from "./chat.mjs"
import { startModel } from "./model.mjs"
import { binary, installedPackage, REPOSITORY } from "./package.mjs"
import { claimPort } from "./port.mjs"
import * as v1 from "./v1.mjs"
import * as v2 from "./v2.mjs"
import { until } from "./wait.mjs"

/** The providers, each with the protocol that it speaks and its models. fake/m1 is the default. */
export const PROVIDERS = {
  fake: { protocol: "chat", models: ["m1", "m2", "claude-sonnet-4-5"] },
  anthropic: { protocol: "anthropic", models: ["claude-sonnet-4-5"] },
  openai: { protocol: "responses", models: ["gpt-5.4"] },
  google: { protocol: "gemini", models: ["gemini-2.5-pro"] },
}

const DIALECTS = { v1, v2 }
const PTY = path.join(REPOSITORY, "tests/tui/pty.mjs")
const ONE_SHOT_LIMIT_MS = 120_000
const running = new Set()
process.once("exit", () => {
  for (const child of running) child.kill("SIGKILL")
})

function start(command, args, options) {
  const child = spawn(command, args, options)
  running.add(child)
  child.once("exit", () => running.delete(child))
  return child
}

function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content, null, 2))
}

/** `version` is "v1" or "v2". `config` is added to opencode's global configuration, `env` to its environment. */
export async function createHost(version, { config, env } = {}) {
  return new Host(version, await startModel(), config, env)
}

class Host {
  #projects = 0

  constructor(version, model, config, env) {
    this.version = version
    this.dialect = DIALECTS[version]
    this.model = model
    this.bin = binary(version)
    this.plugin = installedPackage()
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), `weft-${version}-`)))
    this.configDir = path.join(this.root, "config/opencode")
    this.log = path.join(this.root, "server.log")
    const homes = ["config", "data", "state", "cache"].map((d) => [
      `XDG_${d.toUpperCase()}_HOME`,
      path.join(this.root, d),
    ])
    this.env = {
      PATH: process.env.PATH,
      HOME: this.root,
      TMPDIR: this.root,
      npm_config_offline: "true",
      ...Object.fromEntries(homes),
      ...this.dialect.env,
      ...env,
    }
    write(path.join(this.configDir, "opencode.json"), { ...this.dialect.globalConfig(model.url, PROVIDERS), ...config })
    // v1 installs its plugin package into a configuration folder unless it looks installed.
    fs.mkdirSync(path.join(this.configDir, "node_modules"))
    write(path.join(this.configDir, "package-lock.json"), {
      packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
    })
  }

  /** `flags` are added to `opencode serve`. */
  async serve(...flags) {
    const port = await claimPort()
    const log = fs.openSync(this.log, "a")
    const args = ["serve", "--hostname", "127.0.0.1", "--port", String(port), "--print-logs", ...flags]
    this.url = `http://127.0.0.1:${port}`
    this.server = start(this.bin, args, { cwd: this.root, env: this.env, stdio: ["ignore", log, log] })
    fs.closeSync(log)
    await until("opencode to listen", () => this.healthy())
    return this
  }

  /** Starts v1's TUI, whose server is a worker of its own, and gives a function that quits it. */
  async serveInTUI(directory) {
    const port = await claimPort()
    const command = [PTY, "100", "30", this.bin, "--hostname", "127.0.0.1", "--port", String(port)]
    const env = { ...this.env, BUN_BE_BUN: "1", PWD: directory, TERM: "xterm-256color" }
    this.url = `http://127.0.0.1:${port}`
    this.server = start(this.bin, command, { cwd: directory, env, stdio: ["pipe", "pipe", "inherit"] })
    const { stdin, stdout } = this.server
    let screen = ""
    stdout.on("data", (bytes) => {
      screen += bytes
    })
    await until("opencode to listen", () => this.healthy())
    return async () => {
      await until("the TUI's prompt", () => screen.includes("Ask anything"))
      stdin.write(`${JSON.stringify({ keys: "\x03" })}\n`)
      await until("the TUI to quit", () => !running.has(this.server))
    }
  }

  async healthy() {
    const { prefix, health, headers } = this.dialect
    return (await fetch(this.url + prefix + health, { headers, signal: AbortSignal.timeout(2000) })).ok
  }

  /** Sends a request to the server, at a directory, and gives the JSON answer. */
  async api(method, route, body, directory) {
    const headers = {
      ...this.dialect.headers,
      "content-type": "application/json",
      "x-opencode-directory": encodeURIComponent(directory),
    }
    const response = await fetch(this.url + this.dialect.prefix + route, {
      method,
      headers,
      body: body && JSON.stringify(body),
    })
    const text = await response.text()
    if (!response.ok) throw new Error(`${method} ${route}: ${response.status} ${text}`)
    return text ? JSON.parse(text) : undefined
  }

  /**
   * A new git repository whose opencode.json loads Weft with `options`, and also
   * holds `config`. `files` maps paths to contents; all are committed.
   */
  project({ options = {}, config, files, directory = path.join(this.root, `project-${++this.#projects}`) } = {}) {
    const project = new Project(this, directory)
    const settings = { maxConcurrentAgents: 8, prefixStaggerMs: 0, ...options }
    project.write({ "opencode.json": { ...this.dialect.pluginConfig(this.plugin, settings), ...config }, ...files })
    if (!fs.existsSync(project.path(".git"))) project.git("init", "-q", "-b", "main")
    project.git("add", "-A")
    project.git("commit", "-q", "-m", "Start")
    return project
  }

  /** A model's reply that runs a command. */
  shell(command) {
    return { tool: this.dialect.tools.shell, input: { command, description: "A test" } }
  }

  /** A model's reply that writes a file. */
  write(file, content) {
    return { tool: "write", input: { [this.dialect.tools.pathKey]: file, content } }
  }

  async kill(signal = "SIGKILL") {
    if (running.has(this.server) && this.server.kill(signal)) await once(this.server, "exit")
  }

  /** Set WEFT_E2E_KEEP to look at the home and server.log afterwards. */
  async stop() {
    await this.kill()
    this.model.close()
    if (process.env.WEFT_E2E_KEEP) console.error(`kept ${this.root}`)
    else fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 3 })
  }
}

class Project {
  constructor(host, directory) {
    this.host = host
    this.directory = directory
    this.api = (method, route, body, at = directory) => host.api(method, route, body, at)
    this.client = host.dialect.client(this.api, directory)
  }

  path(file) {
    return path.join(this.directory, file)
  }

  read(file) {
    return fs.readFileSync(this.path(file), "utf8")
  }

  write(files) {
    for (const [file, content] of Object.entries(files)) write(this.path(file), content)
  }

  git(...args) {
    const author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return execFileSync("git", [...author, ...args], { cwd: this.directory, env: this.host.env, encoding: "utf8" })
  }

  /** A new session, optionally with an `agent`, a `provider`, a `model` ID and permission `rules`. */
  async chat(settings = {}) {
    return new Chat(this, await this.client.create(settings))
  }

  /** Collects the server's events whose type starts with `prefix`, until `close`. */
  async events(prefix) {
    const { url, dialect } = this.host
    const [response] = await once(http.get(`${url}${dialect.prefix}/event`, { headers: dialect.headers }), "response")
    const events = []
    const lines = readline.createInterface({ input: response }).on("error", () => {})
    lines.on("line", (line) => {
      const event = line.startsWith("data:") && JSON.parse(line.slice(5))
      if (event?.type?.startsWith(prefix)) events.push(event)
    })
    return { events, close: () => response.destroy() }
  }

  /** Runs `opencode run` in a process of its own, to its end. */
  async oneShot(message) {
    const { bin, dialect, env } = this.host
    const child = start(bin, [...dialect.oneShot, message], {
      cwd: this.directory,
      env: { ...env, PWD: this.directory },
      stdio: ["ignore", "pipe", "pipe"],
      timeout: ONE_SHOT_LIMIT_MS,
    })
    const [stdout, stderr, [code]] = await Promise.all([
      readAll(child.stdout),
      readAll(child.stderr),
      once(child, "exit"),
    ])
    return { code, stdout, stderr }
  }
}
