// What ends or holds a run that would go on spending, and what must not.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { createHost } from "../e2e/rig.mjs"
import { fanOut, gate, script, test, until } from "../e2e/suite.mjs"

const CENT = { output: 5000 }

function storedRun({ transcriptDir }) {
  return JSON.parse(fs.readFileSync(path.join(transcriptDir, "run.json"), "utf8"))
}

test("W19 the user's maxCost holds a looping agent, and only the user lifts it", async (host) => {
  host.model.on("loop and spend", ({ step }) => (step < 5 ? { ...host.shell(`echo ${step}`), usage: CENT } : "done"))
  const chat = await host.project({ options: { maxCost: 0.025 } }).chat()
  const { runId } = await chat.launch({ script: script(`return agent("loop and spend")`), maxCost: 100 })

  await chat.told(/is paused.*maxCost is \$0.025/)
  assert.match(await chat.control("resume", { runId, maxCost: 100 }), /only the user/)
  assert.equal(host.model.asked("loop and spend").length, 3)
  await chat.workflows(`resume ${runId} 1`)
  assert.equal((await chat.notified(runId)).result, "done")
  assert.equal(host.model.asked("loop and spend").length, 6)
})

test("W19 the budget stops an agent that needs another request", async (host) => {
  host.model.on("loop and talk", ({ step }) => ({ ...host.shell(`echo ${step}`), usage: CENT }))
  const chat = await host.plain.chat()
  const { result, part } = await chat.run({
    script: script(`return [await agent("loop and talk"), budget.spent()]`),
    budget: 10_000,
  })
  assert.deepEqual(result, [null, 10_000])
  assert.match(part("agent-failures"), /budget is exhausted/)
})

test("W19 maxCost names a model without prices", async (host) => {
  const [key, free] = host.version === "v1" ? ["provider", { tool_call: true }] : ["providers", {}]
  const chat = await host.project({ config: { [key]: { fake: { models: { free } } } } }).chat()
  const { part } = await chat.run({
    script: script(`await agent("a", { model: "fake/free" }); await agent("b")`),
    maxCost: 1,
  })
  assert.deepEqual(part("warnings").match(/no prices for the model \S+/g), ["no prices for the model fake/free,"])
})

for (const childSessions of ["nested", "root"]) {
  test(`W19 deleting the launching session stops a run of ${childSessions} children`, async (host) => {
    const prompt = `lose a ${childSessions} parent`
    const late = gate()
    host.model.on(prompt, ({ prompt }) => (/ [0-3]$/.test(prompt) ? "served" : { text: "served", hold: late }))
    const project = host.project({ options: { maxConcurrentAgents: 2, childSessions } })
    const chat = await project.chat()
    const launch = await chat.launch(fanOut(9, prompt))
    await until("two agents to wait", () => host.model.asked(prompt).length === 6)
    await project.client.remove(chat.id)

    await until("the run to end", () => storedRun(launch).endedAt)
    const { status, reason, agents } = storedRun(launch)
    assert.deepEqual([status, reason, agents.failed], ["stopped", "the session that launched it was deleted", 0])
    late.open()
    const heir = await project.chat()
    assert.deepEqual((await heir.run({ resumeFromRunId: launch.runId })).result, Array(9).fill("served"))
    assert.equal(host.model.asked(prompt).length, 11)
  })
}

test("W48 time asleep counts toward no limit, and an interrupted run reports what it spent", async ({ version }) => {
  const host = await (await createHost(version)).serve()
  try {
    const project = host.project({ options: { agentTimeoutMs: 12_000, stallMs: 12_000 } })
    const woken = gate()
    host.model.on("sleep through", { text: "rested", hold: woken })
    const chat = await project.chat()
    const { runId } = await chat.launch(`return agent("sleep through")`)
    await host.model.first("sleep through")
    host.server.kill("SIGSTOP")
    await sleep(13_000)
    host.server.kill("SIGCONT")
    await sleep(500)
    woken.open()
    const { result, part } = await chat.notified(runId)
    assert.deepEqual([result, part("warnings")], ["rested", undefined])

    host.model.on("be cut off", ({ step }) => (step ? { hold: gate() } : { ...host.shell("true"), usage: CENT }))
    const cut = await chat.launch(`return agent("be cut off")`)
    await until("the cost to be stored", () =>
      fs.readFileSync(path.join(cut.transcriptDir, "feed.jsonl"), "utf8").includes('"cost":0.01'),
    )
    await host.kill()
    await host.serve()
    await project.client.started()
    assert.match((await chat.notified(cut.runId)).part("usage"), /cost_usd: 0.0101/)
  } finally {
    await host.stop()
  }
})
