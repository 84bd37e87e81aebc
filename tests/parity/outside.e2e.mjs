// A resume after the user has changed files, with opencode's own tools.
import assert from "node:assert/strict"
import fs from "node:fs"
import { test } from "../e2e/suite.mjs"

test("W36 a resume pays for what read a changed file, and makes again what is gone", async (host) => {
  const files = { ".gitignore": "*.log\n", "a.js": "a\n", "data.js": "d\n", "run.log": "l\n", "src/b.js": "b\n" }
  const project = host.project({ files })
  fs.symlinkSync("src", project.path("link"))
  const read = (file) => ({ tool: "read", input: { [host.dialect.tools.pathKey]: file } })
  const steps = {
    plain: [read(project.path("a.js"))],
    data: [read("data.js")],
    ignored: [host.shell("cat run.log")],
    linked: [read("link/b.js")],
    isolated: [read("a.js")],
    // opencode's search tools would download ripgrep where it is missing.
    searcher: [read(project.directory)],
    tool: [host.write(project.path("one.txt"), "one\n")],
    command: [host.shell("f=two; echo two >>$f.txt")],
    merger: [host.shell("echo three >>three.txt")],
  }
  for (const [name, replies] of Object.entries(steps))
    host.model.on(`task ${name}`, ({ step }) => replies[step] ?? "done")
  const started = (name) => host.model.asked(`task ${name}`).filter(({ step }) => step === 0).length
  const chat = await project.chat()
  let { runId } = await chat.launch(`const task = (label, options) => agent("task " + label, { label, ...options })
    await parallel([...["plain", "data", "ignored", "linked", "searcher"].map((name) => () => task(name)),
      () => task("isolated", { isolation: "worktree" })])
    await task("tool")
    await task("command")
    await task("merger", { isolation: "worktree", merge: true })`)
  await chat.notified(runId)
  async function resume() {
    const before = Object.keys(steps).map(started)
    ;({ runId } = await chat.launch({ resumeFromRunId: runId }))
    const { text } = await chat.notified(runId)
    return { text, paid: Object.keys(steps).filter((name, i) => started(name) > before[i]) }
  }

  project.write({ "a.js": "changed\n", "run.log": "changed\n", "src/b.js": "changed\n" })
  const edited = await resume()
  assert.deepEqual(edited.paid, ["plain", "ignored", "linked", "isolated"])
  assert.match(edited.text, /calls ran again: .*a\.js/)
  assert.match(edited.text, /Possibly stale: 4 reused results/)
  assert.match(await chat.workflows(runId), /ran because: read a file that has changed: link\/b\.js/)

  project.git("stash", "-u", "--", "two.txt", "three.txt")
  project.write({ "one.txt": "one\nand mine\n" })
  assert.deepEqual((await resume()).paid, ["command", "merger"])
  assert.deepEqual(
    ["one.txt", "two.txt", "three.txt"].map((file) => project.read(file)),
    ["one\nand mine\n", "two\n", "three\n"],
  )
  assert.deepEqual((await resume()).paid, [])
})

test("W37 continue_agent gives an ended agent a message, and a resume uses its new answer", async (host) => {
  host.model.on("task draft", ({ prompt }) => (prompt.includes("Shorter, please") ? "short" : "long"))
  host.model.on("task polish", ({ prompt }) => `polished ${prompt.match(/task polish (\w+)/)[1]}`)
  const chat = await host.project().chat()
  const first = await chat.launch(`return agent("task polish " + await agent("task draft", { label: "draft" }))`)
  assert.equal((await chat.notified(first.runId)).result, "polished long")

  const answer = await chat.control("continue_agent", { runId: "last", agent: "draft", text: "Shorter, please" })
  const { text } = await chat.notified(answer.match(/wf_\w+/)[0])
  assert.match(text, /has answered the message/)
  assert.equal(host.model.asked("task draft").at(-1).step, 1)
  assert.equal(host.model.asked("task polish").length, 1)

  assert.equal((await chat.run({ resumeFromRunId: first.runId })).result, "polished short")
  assert.equal(host.model.asked("task draft").length, 2)
})
