// Work that goes back to its agent, and merges that are checked on the tree which they produce.
import assert from "node:assert/strict"
import { gate, submit, test, until } from "../e2e/suite.mjs"

const worktrees = (project) => project.git("worktree", "list").trim().split("\n").length - 1

test("W32 a missing change, a red check and a conflict go back to one session, whose history only grows", async (host) => {
  const project = host.project({ files: { "a.txt": "old\n" } })
  const steps = [
    () => submit({ round: 0 }),
    () => host.write("a.txt", "agent\n"),
    () => {
      project.write({ "a.txt": "user\n" })
      return submit({ round: 1 })
    },
    () => host.shell("cat a.txt"),
    () => submit({ round: 2 }),
    () => host.shell("printf 'user\\nagent\\n' > a.txt"),
    () => submit({ round: 3 }),
  ]
  host.model.on("mend it", () => steps.shift()())
  const plain = ["idle", host.write("b.txt", "b\n"), "written"]
  host.model.on("in place", () => plain.shift())
  const chat = await project.chat()
  const { result } = await chat.run(`return [
    await agent("mend it", { isolation: "worktree", merge: true, repair: 3, schema: { type: "object" },
      verifyDiff: { check: "grep agent a.txt || { echo NOT''YET; false; }" } }),
    await agent("in place", { verifyDiff: true, repair: 1 })]`)

  assert.deepEqual(result, [{ round: 3 }, "written"])
  assert.equal(project.read("a.txt"), "user\nagent\n")
  const requests = host.model.asked("mend it")
  assert.equal(new Set(requests.map((request) => request.session)).size, 1)
  assert.equal(requests.length, 7)
  assert.match(requests[1].last, /exited with code 1.*NOTYET/s)
  assert.match(requests[3].last, /Both sides changed.*a\.txt/s)
  assert.match(requests[4].last, /<{7} \w+\nuser\n={7}\nagent\n>{7}/)
  assert.match(requests[5].last, /still have conflict markers/)
  for (const [i, request] of requests.slice(1).entries()) {
    const { system, tools, messages } = requests[i]
    assert.deepEqual([request.system, request.tools], [system, tools])
    assert.deepEqual(request.messages.slice(0, messages.length), messages)
  }
  assert.match(host.model.asked("in place")[1].last, /no file has changed/)
  await until("the worktrees to go", () => worktrees(project) === 0)
})

test("W33 of two changes that fail together one lands, and a kept attempt is merged after a kill", async (host) => {
  const project = host.project({ files: { check: "! test -e left -a -e right || { echo CLASH; false; }\n" } })
  project.write({ "draft.txt": "mine\n" })
  const second = gate()
  for (const name of ["left", "right", "spare"]) {
    host.model.on(`bring in ${name}`, async ({ step }) => {
      if (step === 0) return host.write(name, `${name}\n`)
      if (name === "left") await host.model.first("bring in right")
      return { text: "made", hold: name === "right" ? second : undefined }
    })
  }
  host.model.on("be the judge", () => (host.model.asked("be the judge").length > 1 ? "spare" : { hold: gate() }))
  const chat = await project.chat()
  const first = await chat.launch(`const apart = { isolation: "worktree", detail: true }
    const spare = await agent("bring in spare", apart)
    const [, right] = await parallel(["left", "right"].map((name) => () =>
      name === "left" ? agent("bring in left", { ...apart, merge: true, verifyDiff: { check: "sh check" } }) : agent("bring in right", apart)))
    await agent("be the judge")
    return [(await mergeWorktree(right)).error.output, await mergeWorktree(spare, { check: "test -e spare" })]`)
  await until("the first merge", () => project.read("left"))
  second.open()
  await host.model.first("be the judge")
  await host.kill()
  await host.serve()
  await chat.notifiedOnLoad(first.runId)
  const { result } = await chat.run({ resumeFromRunId: first.runId })

  assert.deepEqual(result, ["CLASH\n", { ok: true, error: null, changed: ["spare"] }])
  assert.equal(project.git("status", "--short"), "?? draft.txt\n?? left\n?? spare\n")
  assert.equal(host.model.asked("bring in ").length, 6)
  await until("only the refused worktree to be left", () => worktrees(project) === 1)
})
