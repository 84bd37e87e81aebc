import assert from "node:assert/strict"
import { gate, until } from "./wait.mjs"

const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&" }

/** A whole script from its body. */
export const script = (body, meta) =>
  `export const meta = ${JSON.stringify({ name: "test", description: "A test", ...meta })};\n${body}`

/** A body that gives each of `count` agents the prompt and its number. */
export const fanOut = (count, prompt, options = {}) =>
  `return await parallel(Array.from({ length: ${count} }, (_, i) => () => agent("${prompt} " + i, ${JSON.stringify(options)})))`

/** A notification's text, and its parts by tag. A result that is JSON is parsed. */
export function parseNotification(text) {
  const part = (tag) => text.match(new RegExp(`<${tag}>\\n?(.*?)\\n?</${tag}>`, "s"))?.[1]
  let result = part("result")?.replace(/&(lt|gt|amp);/g, (entity) => ENTITIES[entity])
  try {
    result = JSON.parse(result)
  } catch {
    // It is plain text.
  }
  return { text, part, runId: part("run-id"), status: part("status"), result }
}

/** A user's session. The scripted model makes the tool calls that a test asks for, and otherwise says "noted". */
export class Chat {
  #next
  #said = 0

  constructor(project, id) {
    this.id = id
    this.client = project.client
    this.model = project.host.model
    this.model.onSession(id, (request) => this.#next?.(request) ?? "noted")
  }

  /** This session's model requests so far. */
  get requests() {
    return this.model.requests.filter((request) => request.session === this.id)
  }

  /** Sends a message, and gives the model request that it leads to. */
  async say(text) {
    await this.client.prompt(this.id, text)
    const request = await until("the model to be asked", () => this.requests.find((r) => r.prompt.includes(text)))
    await this.client.idle(this.id)
    return request
  }

  /** Has the model give this reply to the next request that holds the cue. Gives a promise of that request. */
  answer(cue, reply) {
    const asked = gate()
    this.#next = (request) => {
      if (!request.prompt.includes(cue)) return undefined
      this.#next = undefined
      asked.open(request)
      return reply
    }
    return asked
  }

  /** Starts a turn in which the model gives this reply, and gives the request that it answers. */
  async #elicit(reply) {
    const cue = `Please do step ${++this.#said}.`
    const asked = this.answer(cue, reply)
    await this.client.prompt(this.id, cue)
    await until("the model to be asked", () => this.#next === undefined)
    return asked
  }

  /** Keeps the session in mid-turn until `hold` settles. */
  async occupy(hold) {
    await this.#elicit({ text: "Thinking", hold })
  }

  /** Has the model call a tool, without waiting for the result. Gives a function that finds it. */
  async start(tool, input) {
    const before = (await this.#elicit({ tool, input })).results.length
    return () => this.requests.find((request) => request.results.length > before)?.results[before]
  }

  /** Has the model call a tool, and gives the result as the model reads it. */
  async call(tool, input) {
    const result = await until(`the result of ${tool}`, await this.start(tool, input))
    await this.client.idle(this.id)
    return result
  }

  /** Launches a script's body, or the workflow tool's whole input, and gives the launch record. */
  async launch(input) {
    const text = await this.call("workflow", typeof input === "string" ? { script: script(input) } : input)
    assert.match(text, /^\{/)
    const launch = JSON.parse(text)
    assert.equal(launch.error, undefined)
    return launch
  }

  control(action, input) {
    return this.call("workflow_control", { action, ...input })
  }

  /** The notifications that the model has been given. */
  get notifications() {
    const texts = (this.requests.at(-1)?.messages ?? []).filter((m) => m.role === "user").map((m) => m.text)
    return texts
      .flatMap((text) => text.match(/<task-notification>.*?<\/task-notification>/gs) ?? [])
      .map(parseNotification)
  }

  /** Waits for the model to be given a run's notification. */
  async notified(runId) {
    const found = await until(`the notification of ${runId}`, () => this.notifications.find((n) => n.runId === runId))
    await this.client.idle(this.id)
    return found
  }

  /** The same after a restart: opencode loads a project, and with it the plugin, only when a client asks about it. */
  async notifiedOnLoad(runId) {
    await until("the project to load", async () => (await this.client.commands()) && this.notifications.length > 0)
    return this.notified(runId)
  }

  /** Launches, and gives the notification. */
  async run(input) {
    return this.notified((await this.launch(input)).runId)
  }

  /** Runs a slash command once opencode knows it. */
  async command(name, text = "") {
    await until(`/${name}`, async () => (await this.client.commands()).includes(name))
    await this.client.command(this.id, name, text)
  }

  /** Runs /workflows, and gives what it shows the user. */
  async workflows(text) {
    const before = (await this.shown()).length
    await this.command("workflows", text)
    return (await this.shown()).slice(before).join("\n")
  }

  /** What Weft has put before the user in this session. */
  shown() {
    return this.client.shown(this.id)
  }

  /** Waits until Weft has put text that matches before the user. */
  told(pattern) {
    return until(`the user to be told ${pattern}`, async () => (await this.shown()).find((text) => pattern.test(text)))
  }

  /** Waits until this many of opencode v2's forms are open in this session, and gives them. */
  forms(count) {
    return until(`${count} forms`, async () => {
      const forms = await this.client.forms(this.id)
      return forms.length === count && forms
    })
  }

  /** Waits for a permission prompt in this session or another. */
  prompted(session = this.id) {
    return until("a permission prompt", async () => (await this.client.prompts(session))[0])
  }
}
