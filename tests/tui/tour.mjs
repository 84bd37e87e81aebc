// One session in a real TUI, with one run, and the steps that are the same on both hosts. The steps build on each other.
import assert from "node:assert/strict"
import { script } from "../e2e/chat.mjs"
import { createHost } from "../e2e/rig.mjs"
import { gate, until } from "../e2e/wait.mjs"
import { Terminal } from "./terminal.mjs"

/** Sets the window's title, then clears the screen. */
const HOSTILE = "\x1b]0;HIJACKED\x07\x1b[2J"

const SCRIPT = script(
  `phase("Find")
  const labels = ["quick", "检查 🚀", "doomed", ${JSON.stringify(`later${HOSTILE}`)}]
  const found = await parallel(labels.map((label, i) => () => agent("Task " + i, { label })))
  phase("Verify")
  return [...found, await agent("Task 4", { label: "asker", model: "fake/m2" })]`,
  { name: "tour", phases: [{ title: "Find", model: "speedy" }, { title: "Verify" }] },
)

const ASK_SHELL = [{ resource: "*", effect: "ask" }]

export class Tour {
  gates = Array.from({ length: 5 }, gate)

  async start(version, columns) {
    this.host = await (await createHost(version)).serve()
    const { model, dialect } = this.host
    this.project = this.host.project({ options: { maxConcurrentAgents: 3 } })
    this.chat = await this.project.chat({ rules: ASK_SHELL.map((rule) => ({ action: dialect.tools.shell, ...rule })) })
    this.tui = new Terminal(this.project, this.chat.id, columns, 40)
    for (const [i, hold] of this.gates.entries()) {
      model.on(`Task ${i}`, ({ step, prompt }) => {
        if (prompt.includes("look closer")) return "looked closer"
        if (i === 4 && step === 0)
          return { tool: dialect.tools.shell, input: { command: "echo hello", description: "Greet" } }
        return { text: i === 3 ? `${HOSTILE}answer 3` : `answer ${i}`, hold }
      })
    }
    this.runId = (await this.chat.launch({ script: SCRIPT })).runId
  }

  async stop() {
    await this.tui?.close()
    await this.host?.stop()
  }

  /** Puts the cursor on an agent of the first phase. */
  async select(index) {
    await this.tui.press("home", ...Array(index + 2).fill("down"))
    await this.tui.sees(`prompt: Task ${index}`)
  }

  async confirm(question) {
    await this.tui.sees(question)
    await this.tui.press("enter")
    await this.tui.loses(question)
  }

  async answer(question, text) {
    await this.tui.sees(question)
    await this.tui.press(text)
    await this.tui.sees(text)
    await this.confirm(question)
  }

  async watchCounts() {
    await this.tui.sees(/Find speedy 0\/4/, /· Verify pending/, /○ #3 later.* queued/, /● #1 检查 🚀 .*m1 .*answer 1/)
    this.gates[0].open()
    await this.tui.sees(/Find speedy 1\/4/, /✓ #0 quick .* 110 +\$0\.0001/, /● #3 later.*answer 3/)
    assert.ok(!this.tui.titles.includes("HIJACKED"))
  }

  async openAgent(reopen) {
    await this.select(1)
    await this.tui.press("enter")
    await this.tui.loses("x stop")
    await this.tui.sees("Task 1")
    await reopen()
    await this.tui.sees(/tour .*running 1\/4/)
    await this.tui.press("home", "enter")
    await this.tui.loses("x stop")
    await this.tui.sees("Please do step 1.")
    await reopen()
  }

  async messageAgent() {
    await this.select(1)
    await this.tui.press("m")
    await this.answer("Message to #1", "look closer")
    await this.tui.sees("messages: 1")
    this.gates[1].open()
    await this.tui.sees("result: looked closer")
  }

  async restartAndStopAgent() {
    await this.select(2)
    await this.tui.press("r")
    await this.confirm("Restart agent #2 doomed?")
    await until("a second start", () => this.host.model.asked("Task 2").length === 2)
    await this.tui.press("x")
    await this.confirm("Stop agent #2 doomed?")
    await this.tui.sees(/#2 doomed failed/)
  }

  async pause() {
    await this.tui.press("p")
    await this.tui.sees(/tour .*paused/, "paused by the user")
    this.gates[3].open()
    await this.tui.sees(/○ #4 asker queued/)
    assert.equal(this.host.model.asked("Task 4").length, 0)
  }

  async save() {
    await this.tui.press("s")
    await this.answer("Save as a project workflow", "-saved")
    await this.tui.sees(/Saved/)
    const file = ".opencode/workflows/tour-saved.js"
    const saved = this.project.read(file)
    assert.match(saved, /Task 4/)
    this.project.write({ [file]: `${saved}\n// edited` })
    await this.tui.press("s")
    await this.answer("Save as a project workflow", "-saved")
    await this.confirm("Replace tour-saved?")
    await until("the file to be replaced", () => this.project.read(file) === saved)
  }

  async resumeAndPermit(reopen) {
    await this.tui.press("p")
    await this.tui.sees("1 waiting for permission: #4 asker", /\? #4 asker waiting .*echo hello/)
    await this.tui.press("n")
    await this.tui.sees("prompt: Task 4")
    await this.tui.press("enter")
    await this.tui.loses("x stop")
    await this.confirm("Permission required")
    await reopen()
    await this.tui.sees(/● #4 asker .*m2/)
  }

  async finish(...notices) {
    this.gates[4].open()
    await this.tui.sees(...notices)
    await this.tui.sees(/tour .*completed 5\/5/)
  }

  /** Launches a run that reuses the first agent and queues a thousand. */
  async launchHuge() {
    await this.chat.notified(this.runId)
    this.host.model.on("Chore", { text: "working", hold: gate() })
    const body = `await agent("Task 0", { label: "quick" })
      await parallel(Array.from({ length: 999 }, (_, i) => () => agent("Chore " + i, { label: "检查 🚀 " + i })))`
    await this.chat.launch({ script: script(body, { name: "huge" }), resumeFromRunId: this.runId })
  }

  async browseAndStopHuge() {
    this.tui.resize(80, 40)
    await this.tui.sees(/huge .*running 1\/1000/, /↺ #0 quick cached/, /● #3 检查 🚀 2 .* 0 +\$0\.00 +\d+s/)
    await this.tui.press("G")
    await this.tui.sees("○ #999 检查 🚀 998 queued")
    await this.tui.press("g", "x")
    await this.confirm("Stop the run huge?")
    await this.tui.sees(/huge .*stopped 1000\/1000/)
  }
}
