// A host whose agents answer at once. It sends the requests and replies that an adapter would.
import fs from "node:fs"

export const SHELL = "/bin/sh"
export const CONCURRENCY = 16

const MODEL = { provider: "fake", id: "m1" }
const RULES = [{ action: "*", resource: "*", effect: "allow" }]
const PARENT = {
  agent: "build",
  model: MODEL,
  rules: [],
  agents: [
    { id: "build", mode: "primary", rules: RULES },
    { id: "general", mode: "subagent", rules: RULES },
  ],
  models: [{ ...MODEL, variants: [] }],
}
const USAGE = { input: 100, output: 10, reasoning: 0, cacheRead: 0, cacheWrite: 0, nanoUSD: 1000 }

export class StandIn {
  /** What each agent says, or submits if it is an object. */
  answer = "done"
  /** What each agent does first, given its session, its prompt's text and its worktree. */
  work
  prompts = 0
  #sessions = 0
  #worktrees = new Map()
  #delivered
  #firstPromptAt

  /** Its runs are stored where XDG_DATA_HOME says. */
  constructor({ attach, Standbys }, folder, concurrency = CONCURRENCY) {
    const directory = `${folder}/project`
    fs.mkdirSync(directory, { recursive: true })
    const options = { maxConcurrentAgents: concurrency, maxAgents: 10_000, prefixStaggerMs: 0 }
    const open = { directory, project: directory, hostVersion: "2.2.5", options: JSON.stringify(options) }
    this.line = attach(open, (effect) => this.#carry(effect), new Standbys(open).recall())
  }

  async #carry({ describe, findShell, create, prompt, deliver }) {
    if (describe) return { parent: PARENT }
    if (findShell) return { shell: SHELL }
    if (create) return { session: this.#create(create) }
    if (prompt) return { turn: await this.#turn(prompt) }
    if (deliver) this.#delivered(deliver.text)
  }

  #create({ directory }) {
    const session = `child-${++this.#sessions}`
    if (directory) this.#worktrees.set(session, directory)
    return session
  }

  async #turn({ session, text }) {
    this.prompts++
    this.#firstPromptAt ??= performance.now()
    const step = () => this.line.request({ session, step: {} }).response
    await step()
    this.line.activity({ session, kind: "step", model: MODEL })
    this.line.activity({ session, kind: "usage", usage: USAGE })
    if (this.work) await this.work({ session, text, directory: this.#worktrees.get(session) })
    if (typeof this.answer === "string") {
      return { messages: [{ text }, { assistant: true, text: this.answer, finish: "stop" }], usage: USAGE }
    }
    await this.call("workflow_submit", this.answer, session)
    await step()
    const tools = [{ name: "workflow_submit", completed: true }]
    return { interrupted: true, messages: [{ text }, { assistant: true, tools, finish: "tool-calls" }], usage: USAGE }
  }

  /** Announces a tool call of an agent. */
  async admit(session, name, input) {
    const { error } = await this.line.request({ session, admit: { name, input: JSON.stringify(input) } }).response
    if (error) throw new Error(error)
  }

  async call(name, input, session = "parent") {
    const tool = { name, input: JSON.stringify(input), agent: "build" }
    const { text, error } = await this.line.request({ session, tool }).response
    if (error) throw new Error(error)
    return text
  }

  /** Runs a script's body to its notification, and checks that it returned `agents` and paid for `live` of them, unless null. */
  async run(body, agents, { live = agents, ...input } = {}) {
    const delivered = new Promise((resolve) => {
      this.#delivered = resolve
    })
    this.prompts = 0
    this.#firstPromptAt = undefined
    const script = `export const meta = { name: "bench", description: "A benchmark" }\nconst n = ${agents}\n${body}`
    const [began, cpu] = [performance.now(), process.cpuUsage()]
    const { runId, error } = JSON.parse(await this.call("workflow", { script, ...input }))
    const launchMs = performance.now() - began
    const text = error ?? (await delivered)
    const [ms, { user, system }] = [performance.now() - began, process.cpuUsage(cpu)]
    if (!new RegExp(`<result>\\s*${agents}\\s*<`).test(text) || this.prompts !== (live ?? this.prompts)) {
      throw new Error(`${this.prompts} prompts, and ${text}`)
    }
    return { runId, ms, launchMs, cpuMs: (user + system) / 1000, firstPromptMs: this.#firstPromptAt - began }
  }
}
