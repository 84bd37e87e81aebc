// Providers that throttle, run out, stall and drop streams.
import assert from "node:assert/strict"
import { setTimeout as sleep } from "node:timers/promises"
import { fanOut, gate, QUOTA_GONE, RATE_LIMITED, refuse, test, until } from "../e2e/suite.mjs"

test("W09 a silent agent is continued in its session, and one in a long tool call is left alone", async (host) => {
  host.model.on("fall silent", ({ prompt }) =>
    /cut short/.test(prompt) ? "continued" : { text: "Let me", hold: gate() },
  )
  host.model.on("run something slow", ({ step, last }) => (step ? last : host.shell("sleep 6; echo rested")))
  const chat = await host.plain.chat()
  const { result } = await chat.run(
    `return await parallel(["fall silent", "run something slow"].map((prompt) => () => agent(prompt, { stallMs: 4000 })))`,
  )

  assert.equal(result[0], "continued")
  assert.equal(new Set(host.model.asked("fall silent").map((request) => request.session)).size, 1)
  assert.match(result[1], /rested/)
})

test("P20 a dropped stream loses none of the answer, and an empty reply is a failure", async (host) => {
  // v2 asks the model to go on from the break; v1 asks again from the start.
  host.model.on("lose the line", ({ step }) => {
    if (host.model.asked("lose the line").length === 1) return { text: "first half, ", hold: sleep(200), drop: true }
    return step ? "second half" : "first half, second half"
  })
  host.model.on("say nothing", { text: "" })
  const chat = await host.plain.chat()
  const { result } = await chat.run(`return await parallel([() => agent("lose the line"), () => agent("say nothing")])`)
  assert.deepEqual(result, ["first half, second half", null])
})

test("W08 with the quota gone the run pauses, fails no agent, and goes on after resume", async (host) => {
  let paid = false
  host.model.on("spend the quota", () => (paid ? "paid for" : QUOTA_GONE))
  const chat = await host.project({ options: { maxConcurrentAgents: 2 } }).chat()
  const { runId } = await chat.launch(fanOut(6, "spend the quota"))

  await chat.told(/paused.*quota/is)
  const status = await chat.workflows(runId)
  assert.match(status, /paused · 0\/6 agents/)
  assert.doesNotMatch(status, /failed/)
  paid = true
  await chat.workflows(`resume ${runId}`)
  assert.deepEqual((await chat.notified(runId)).result, Array(6).fill("paid for"))
})

test("W07 maxCost pauses a run by what opencode says that it cost", async (host) => {
  const chat = await host.plain.chat()
  const { runId } = await chat.launch({
    script: `export const meta = { name: "costly", description: "d" }\nawait agent("cost one"); await agent("cost two")`,
    maxCost: 0.00005,
  })

  await chat.told(/paused.*maxCost/is)
  assert.deepEqual(host.model.asked("cost two"), [])
  await chat.control("resume", { runId, maxCost: 1 })
  assert.match((await chat.notified(runId)).part("usage"), /cost_usd: 0\.0002/)
})

test("P71 a fan-out waits for its first response to begin", async (host) => {
  const first = gate()
  host.model.on("share a prefix", () => first.then(() => "cached"))
  const chat = await host.project({ options: { prefixStaggerMs: 600_000 } }).chat()
  const { runId } = await chat.launch(fanOut(3, "share a prefix"))

  await host.model.first("share a prefix")
  await chat.control("status", { runId })
  assert.equal(host.model.asked("share a prefix").length, 1)
  first.open()
  assert.deepEqual((await chat.notified(runId)).result, Array(3).fill("cached"))
})

test("W08 against a provider that allows four requests at once, 60 agents all complete", async (host) => {
  let open = 0
  let refused = 0
  host.model.on("join the crowd", async () => {
    if (open >= 4) {
      refused++
      return RATE_LIMITED
    }
    open++
    // The first four stay open until the limit has been met, however slowly the others arrive.
    await until("a refusal", () => refused)
    await sleep(100)
    open--
    return "served"
  })
  const chat = await host.project({ options: { maxConcurrentAgents: 16 } }).chat()
  assert.deepEqual((await chat.run(fanOut(60, "join the crowd"))).result, Array(60).fill("served"))
})

test("W18 an outage that lasts pauses the run, and loses no agent", async (host) => {
  let down = true
  host.model.on("outlast it", ({ step }) =>
    step && down ? refuse(502, "", "Bad gateway") : step ? "served" : host.shell("true"),
  )
  host.model.on("start late", () => (down ? refuse(502, "", "Bad gateway") : "served"))
  const chat = await host.project({ options: { maxConcurrentAgents: 2, outageWaitMs: 3000 } }).chat()
  const { runId } = await chat.launch(
    `return Promise.all(["outlast it", "start late 1", "start late 2", "start late 3"].map((p) => agent(p)))`,
  )

  assert.match(await chat.told(/is paused/), /not answering.*outageWaitMs.*Bad gateway/)
  down = false
  await chat.workflows(`resume ${runId}`)
  assert.deepEqual((await chat.notified(runId)).result, Array(4).fill("served"))
  assert.equal(host.model.asked("outlast it").filter(({ step }) => step === 0).length, 1)
})

test("W18 a 500 for one bad request holds nobody, and its cause is in the notification", async (host) => {
  const message = `The request could not be rendered:\n${"at a line of the template\n".repeat(40)}the role is not known`
  host.model.on("meet a template", ({ prompt }) =>
    prompt.endsWith(" 0") ? refuse(500, "server_error", message) : "served",
  )
  const chat = await host.project({ options: { maxConcurrentAgents: 2 } }).chat()
  const { result, part } = await chat.run(fanOut(4, "meet a template"))
  assert.deepEqual(result, [null, "served", "served", "served"])
  assert.match(part("agent-failures"), /could not be rendered.*the role is not known/)
})

test("W18 agents that fail alike hold the queue", async (host) => {
  let frozen = true
  host.model.on("meet the unknown", () => (frozen ? refuse(400, "E77", "Tenant is frozen") : "served"))
  const chat = await host.project({ options: { maxConcurrentAgents: 2 } }).chat()
  const { runId } = await chat.launch(fanOut(8, "meet the unknown"))

  assert.match(await chat.told(/is paused/), /failed alike.*Tenant is frozen/)
  frozen = false
  await chat.workflows(`resume ${runId}`)
  assert.deepEqual((await chat.notified(runId)).result, Array(8).fill("served"))
})
