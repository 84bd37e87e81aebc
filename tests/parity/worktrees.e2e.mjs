// Agents in git worktrees, each of which has an opencode instance of its own.
import assert from "node:assert/strict"
import fs from "node:fs"
import { gate, submit, test, until } from "../e2e/suite.mjs"

const worktrees = (project) => project.git("worktree", "list").trim().split("\n").length - 1

test("D08 three worktree agents edit at once: two merge, one conflicts, and the user's file is intact", async (host) => {
  const project = host.project({ files: { "shared.txt": "old\n", "notes.txt": "committed\n" } })
  project.write({ "notes.txt": "not committed\n", "draft.txt": "untracked\n" })
  const late = gate()
  const edits = { one: "own.txt", two: "shared.txt", three: "shared.txt" }
  for (const [name, file] of Object.entries(edits)) {
    host.model.on(`editor ${name}`, async ({ step }) => {
      if (step === 0) return host.write(file, `${name}\n`)
      await until("all three to edit", () => host.model.asked("editor ").length === 6)
      return { ...submit({ name }), hold: name === "three" ? late : undefined }
    })
  }
  const chat = await project.chat()
  const { runId } = await chat.launch(`return await parallel(["one", "two", "three"].map((name) => () =>
    agent("editor " + name, { label: name, isolation: "worktree", merge: true, schema: { type: "object" } })))`)
  await until("the first merge", () => project.read("shared.txt") === "two\n")
  late.open()
  const { result, text } = await chat.notified(runId)

  assert.deepEqual(result, [{ name: "one" }, { name: "two" }, null])
  assert.deepEqual(
    ["own.txt", "shared.txt", "notes.txt", "draft.txt"].map((file) => project.read(file)),
    ["one\n", "two\n", "not committed\n", "untracked\n"],
  )
  assert.match(text, /conflict.*shared\.txt/s)
  assert.equal(worktrees(project), 1)
  assert.equal(project.git("rev-list", "--count", "HEAD"), "1\n")
  assert.equal(host.model.asked("editor ").length, 6)
})

test("W11 a worktree shows uncommitted work, takes steering, and costs a schema agent one request", async (host) => {
  const project = host.project()
  project.write({ "draft.txt": "work in progress\n" })
  const hold = gate()
  host.model.on("answer at once", submit({ quick: true }))
  host.model.on("look around", ({ step, results, prompt }) =>
    step ? `${results[0]} ${/hurry up/.test(prompt)}` : { ...host.shell("pwd; cat draft.txt"), hold },
  )
  const chat = await project.chat()
  const { runId } = await chat.launch(`return await parallel([
    () => agent("answer at once", { isolation: "worktree", schema: { type: "object" } }),
    () => agent("look around", { isolation: "worktree" }),
  ])`)
  await host.model.first("look around")
  await chat.workflows(`msg ${runId} 1 hurry up`)
  hold.open()
  const { result } = await chat.notified(runId)

  assert.deepEqual(result[0], { quick: true })
  assert.equal(host.model.asked("answer at once").length, 1)
  assert.match(result[1], /worktrees.*work in progress\s+true$/s)
  await until("the unchanged worktrees to go", () => worktrees(project) === 0)
})

test("P73 an agent restarted in a worktree goes on there", async (host) => {
  host.model.on("settle in", ({ step, last }) => {
    if (host.model.asked("settle in").length === 1) return { hold: gate() }
    return step ? last : host.shell("sleep 1; pwd")
  })
  const chat = await host.plain.chat()
  const { runId } = await chat.launch(`return await agent("settle in", { isolation: "worktree" })`)
  await host.model.first("settle in")
  await chat.workflows(`restart ${runId} 0`)

  assert.match((await chat.notified(runId)).result, new RegExp(`^/\\S+/worktrees/${runId}-0\\s*$`))
  if (host.version === "v1") {
    const freed = new RegExp(`disposing instance.*${runId}`)
    await until("the worktree's instance to be freed", () => freed.test(fs.readFileSync(host.log, "utf8")))
  }
})
