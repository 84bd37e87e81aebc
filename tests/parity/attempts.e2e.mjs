// An agent that is tried again, moves to another model, or must not be repeated; and what its script is told.
import assert from "node:assert/strict"
import fs from "node:fs"
import { gate, QUOTA_GONE, refuse, test, until } from "../e2e/suite.mjs"

async function killAndNotice(host, chat, runId) {
  await host.kill()
  await host.serve()
  assert.equal((await chat.notifiedOnLoad(runId)).status, "stopped")
}

test("W28 each retry is a new session, with a time limit of its own", async (host) => {
  const replies = [refuse(400, "invalid_value", "An image is not valid"), { text: "Hm", hold: gate() }, "third time"]
  host.model.on("keep trying", () => replies.shift())
  const chat = await host.plain.chat()
  const { result } = await chat.run(`return await agent("keep trying", { retries: 2, timeoutMs: 6000 })`)

  const requests = host.model.asked("keep trying")
  assert.equal(result, "third time")
  assert.equal(new Set(requests.map((request) => request.session)).size, 3)
  assert.deepEqual(
    requests.map((request) => request.step),
    [0, 0, 0],
  )
})

const TROUBLES = {
  "out of quota": QUOTA_GONE,
  down: { status: 500, headers: { "retry-after-ms": "1" }, error: { message: "Internal server error" } },
  "not offered": refuse(404, "model_not_found", "The model `m1` does not exist"),
}

for (const [trouble, error] of Object.entries(TROUBLES)) {
  test(`W28 agents move on from a model that is ${trouble}, and the run does not pause`, async (host) => {
    host.model.on(`it is ${trouble}`, ({ body }) => (body.model === "m1" ? error : body.model))
    const chat = await host.project({ options: { maxConcurrentAgents: 1 } }).chat()
    const { result, part } = await chat.run(`return await pipeline([1, 2, 3, 4],
      (n) => agent(n + ": it is ${trouble}", { model: "fake/m1", fallbackModels: ["fake/m2"] }))`)

    assert.deepEqual(result, Array(4).fill("m2"))
    assert.match(part("warnings"), /move on from fake\/m1 to fake\/m2/)
    assert.equal(host.model.asked(`4: it is ${trouble}`).length, 1)
  })
}

test("W28 an agent marked once whose session is gone starts over only on a yes, and then never again", async (host) => {
  const asked = () => host.model.asked("send the letter").length
  host.model.on("send the letter", () => (asked() > 1 ? "sent" : { text: "Hm", hold: gate() }))
  const chat = await host.project().chat()
  const first = await chat.launch(`return await agent("send the letter", { once: true })`)
  const { session } = await host.model.first("send the letter")
  await killAndNotice(host, chat, first.runId)
  await chat.client.remove(session)

  const { runId } = await chat.launch({ resumeFromRunId: first.runId })
  await until("the question", async () => /marked once/.test(await chat.workflows(runId)))
  assert.equal(asked(), 1)
  await chat.workflows(`answer ${runId} yes`)
  assert.equal((await chat.notified(runId)).result, "sent")
  assert.equal((await chat.run({ resumeFromRunId: runId, resumeMode: "prefix" })).result, "sent")
  assert.equal(asked(), 2)
})

test("W30 detail has an agent's files and spending, also when reused, and a failure's kind", async (host) => {
  const steps = [host.write("docs/new.md", "new\n"), host.shell("echo made > made.txt")]
  host.model.on("change things", ({ step }) => steps[step] ?? "changed")
  host.model.on("only write", ({ step }) => (step ? "written" : host.write("only.txt", "only\n")))
  const chat = await host.project({ files: { "a.txt": "a\n" } }).chat()
  const { runId, result } = await chat.run(`return [await agent("change things", { detail: true }),
    await agent("only write", { detail: true }),
    await agent("fail the check", { detail: true, verifyDiff: { check: "echo broken; false" } })]`)

  const [{ tokens, cost, ...changed }, written, checked] = result
  const expected = { ok: true, value: "changed", error: null, index: 0, model: "fake/m1", worktree: null }
  assert.deepEqual(changed, { ...expected, changed: ["docs/new.md", "made.txt"] })
  assert.ok(tokens > 0 && cost > 0, `${tokens} tokens, $${cost}`)
  assert.deepEqual(written.changed, ["only.txt"])
  assert.deepEqual([checked.ok, checked.error.kind, checked.error.output], [false, "check", "broken\n"])
  assert.deepEqual((await chat.run({ resumeFromRunId: runId })).result.slice(0, 2), result.slice(0, 2))
  assert.equal(host.model.asked("change things").length, 3)
})

test("W27 a thread keeps its worktree's files through turns, a fork and a kill, and merges them once", async (host) => {
  const project = host.project({ files: { "log.txt": "start\n" } })
  const turn = (task, command) =>
    host.model.on(
      ({ messages }) => messages.findLast((m) => m.role === "user" && /grow/.test(m.text))?.text.includes(task),
      ({ messages, last }) => (messages.at(-1).role === "tool" ? last.trim() : command()),
    )
  const tries = [{ hold: gate() }, host.shell("echo three >> log.txt; cat log.txt")]
  turn("grow one", () => host.shell("echo one >> log.txt; pwd"))
  turn("grow two", () => host.shell("echo two >> log.txt; pwd"))
  turn("grow aside", () => host.shell("cat log.txt"))
  turn("grow three", () => tries.shift())
  const chat = await project.chat()
  const { runId } = await chat.launch(`const o = { thread: "t", isolation: "worktree" }
    return [await agent("grow one", { ...o, merge: true }), await agent("grow two", o),
      await agent("grow aside", { fork: "t" }), await agent("grow three", { ...o, merge: true })]`)
  await host.model.first("grow three")
  assert.equal(project.read("log.txt"), "start\none\n")
  await killAndNotice(host, chat, runId)
  const { result } = await chat.run({ resumeFromRunId: runId })

  assert.equal(result[1], result[0])
  assert.deepEqual(result.slice(2), ["start\none\ntwo", "start\none\ntwo\nthree"])
  assert.equal(project.read("log.txt"), "start\none\ntwo\nthree\n")
  await until("the worktree to go", () => !fs.existsSync(result[0]))
  assert.equal(host.model.asked("grow three").at(-1).results.length, 3, "it has the earlier turns' tool calls")
})
