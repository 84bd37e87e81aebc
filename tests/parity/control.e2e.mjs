// Steering and controlling a run: by the model's tool, by /workflows, and over the RPC.
import assert from "node:assert/strict"
import fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { fileURLToPath } from "node:url"
import { gate, submit, test, until } from "../e2e/suite.mjs"

const LATE = fileURLToPath(new URL("../e2e/late", import.meta.url))
const SENT = /: sent; /

/** Holds an agent's first answer until `hold` opens. Once it has read a message, it answers with that. */
function steerable(host, prompt, hold) {
  const read = (request) => request.prompt.match(/<orchestrator-message from="(\w+)">\s*(.*?)\s*</s)
  host.model.on(prompt, (request) => read(request)?.slice(1).join(" says ") ?? { text: "unsteered", hold })
}

test("X01 a message changes a running agent's answer", async (host) => {
  const hold = gate()
  steerable(host, "pick a colour", hold)
  const chat = await host.plain.chat()
  const { runId } = await chat.launch(`return await agent("pick a colour", { label: "painter" })`)
  await host.model.first("pick a colour")

  await chat.workflows(`msg ${runId} painter use blue`)
  hold.open()
  const { result, part } = await chat.notified(runId)
  assert.equal(result, "user says use blue")
  assert.match(part("steering"), /use blue/)
  assert.equal(new Set(host.model.asked("pick a colour").map((request) => request.session)).size, 1)
})

test("X03 a message that is accepted after the turn has ended gets a turn, whose reply is the result", async (host) => {
  steerable(host, "finish early")
  const signals = fs.mkdtempSync(`${host.root}/signals-`)
  const chat = await host.project({ config: host.dialect.pluginConfig(LATE, { weft: host.plugin, signals }) }).chat()
  const { runId } = await chat.launch(`return await agent("finish early")`)
  await until("the turn to end", () => fs.existsSync(`${signals}/ended`))

  assert.match(await chat.workflows(`msg ${runId} 0 think again`), SENT)
  // A message that woke the session by itself would start a turn that nobody reads.
  await sleep(500)
  assert.equal(host.model.asked("finish early").length, 1)
  fs.writeFileSync(`${signals}/hear`, "")
  const { result, part } = await chat.notified(runId)
  assert.deepEqual([result, part("warnings")], ["user says think again", undefined])
  assert.match(part("steering"), /, delivered: think again/)
  assert.match(part("usage"), /tokens: 220\n/)
  const [first, ...later] = host.model.asked("finish early").map((request) => request.session)
  assert.deepEqual(later, [first])
})

test("X03 a message near the end of the turn is answered if it was accepted, and otherwise refused", async (host) => {
  const chat = await host.plain.chat()
  const send = (i) => chat.workflows(`msg ${runId} ${i} turn left`)
  const near = (delay) => (i, end) => {
    setTimeout(end, delay)
    return sleep(20).then(() => send(i))
  }
  const before = (i, end) => send(i).finally(end)
  const after = (i, end) => {
    end()
    return host.model.first(`race number ${i + 1}.`).then(() => send(i))
  }
  const timings = [before, ...[0, 2, 5, 10, 15, 20, 30, 45, 70, 110].map(near), after]
  // One more agent keeps the run going, so that each refusal is about its agent.
  const holds = Array.from({ length: timings.length + 1 }, gate)
  for (const [i, hold] of holds.entries()) steerable(host, `race number ${i}.`, hold)
  const { runId } = await chat.launch(
    `const all = []; for (let i = 0; i < ${holds.length}; i++) all.push(await agent("race number " + i + ".")); return all`,
  )
  const replies = []
  for (const [i, timing] of timings.entries()) {
    await host.model.first(`race number ${i}.`)
    replies.push(await timing(i, holds[i].open))
  }
  holds.at(-1).open()

  const { result } = await chat.notified(runId)
  assert.match(replies[0], SENT)
  assert.match(replies.at(-1), /refused \(finished\)/)
  for (const [i, reply] of replies.entries()) {
    const accepted = SENT.test(reply)
    if (!accepted) assert.match(reply, /refused \(finish(ed|ing)/)
    const requests = host.model.asked(`race number ${i}.`).length
    assert.deepEqual([result[i], requests], accepted ? ["user says turn left", 2] : ["unsteered", 1], reply)
  }
})

test("X08 an urgent message cuts the step, and the agent goes on", async (host) => {
  steerable(host, "ramble on", gate())
  const chat = await host.plain.chat()
  const { runId } = await chat.launch(`return await agent("ramble on")`)
  await host.model.first("ramble on")

  await chat.control("message", { runId, agent: "0", text: "be brief", urgent: true })
  assert.equal((await chat.notified(runId)).result, "model says be brief")
})

test("X01 a schema agent reads a message before its answer counts", async (host) => {
  const hold = gate()
  host.model.on("size the job", ({ prompt }) =>
    /make it large/.test(prompt) ? submit({ size: "large" }) : { ...submit({ size: "small" }), hold },
  )
  const chat = await host.plain.chat()
  const { runId } = await chat.launch(`return await agent("size the job", { schema: { type: "object" } })`)
  await host.model.first("size the job")

  await chat.workflows(`msg ${runId} * make it large`)
  hold.open()
  assert.deepEqual((await chat.notified(runId)).result, { size: "large" })
})

test("P51 stopping one agent gives null, and stopping the run ends every request", async (host) => {
  host.model.on("work forever", { text: "working", hold: gate() })
  const chat = await host.plain.chat()
  const { runId } = await chat.launch(`await agent("work forever after " + await agent("work forever, first"))`)
  await host.model.first("work forever, first")

  await chat.control("stop_agent", { runId, agent: 0 })
  await host.model.first("work forever after null")
  await chat.workflows(`stop ${runId}`)
  assert.equal((await chat.notified(runId)).status, "stopped")
  await until("the requests to close", () => host.model.asked("work forever").every((request) => request.closed))
})

test("P73 a restarted agent starts over in a new session", async (host) => {
  host.model.on("get stuck once", () => (host.model.asked("get stuck once").length > 1 ? "unstuck" : { hold: gate() }))
  const chat = await host.plain.chat()
  const { runId } = await chat.launch(`return await agent("get stuck once")`)
  await host.model.first("get stuck once")

  await chat.control("restart_agent", { runId, agent: "0" })
  assert.equal((await chat.notified(runId)).result, "unstuck")
  const [first, second] = host.model.asked("get stuck once")
  assert.notEqual(second.session, first.session)
  assert.ok(first.closed)
})

test("P51 a paused run starts no agent until it is resumed", async (host) => {
  const hold = gate()
  host.model.on("before the pause", { text: "one", hold })
  host.model.on("after the pause", "two")
  const chat = await host.plain.chat()
  const { runId } = await chat.launch(`return [await agent("before the pause"), await agent("after the pause")]`)
  await host.model.first("before the pause")

  await chat.control("pause", { runId })
  hold.open()
  await until("the second agent to queue", async () => /#1 .*queued/.test(await chat.workflows(runId)))
  assert.deepEqual(host.model.asked("after the pause"), [])
  await chat.workflows(`resume ${runId}`)
  assert.deepEqual((await chat.notified(runId)).result, ["one", "two"])
})

test("X11 the user sees what an agent writes, and the model only that it writes", async (host) => {
  const hold = gate()
  host.model.on("draft a line", { text: "Call me Ishmael", hold })
  const chat = await host.plain.chat()
  const { runId } = await chat.launch(`return await agent("draft a line")`)

  await until("the activity", async () => /writing: Call me Ishmael/.test(await chat.workflows(runId)))
  const status = await chat.control("status", { runId })
  assert.match(status, /fake\/m1.*writing…/s)
  assert.doesNotMatch(status, /Ishmael/)
  hold.open()
  await chat.notified(runId)
})

test(
  "X12 the RPC lists, shows and controls the runs of its own location",
  async (host) => {
    const hold = gate()
    steerable(host, "await orders", hold)
    const { rpc } = host.plain.client
    const chat = await host.plain.chat()
    const { runId } = await chat.launch(`return await agent("await orders", { label: "cadet" })`)
    await host.model.first("await orders")

    assert.deepEqual(
      (await rpc("list", { sessionID: chat.id })).runs.map((run) => run.runId),
      [runId],
    )
    assert.deepEqual(
      (await rpc("status", { runId })).agents.map(({ label, status }) => [label, status]),
      [["cadet", "running"]],
    )
    const elsewhere = host.project().client
    assert.equal((await until("the other location", () => elsewhere.rpc("status", { runId }))).ok, false)

    const message = { action: "message", runId, agent: "cadet" }
    await assert.rejects(rpc("control", { ...message, text: "x".repeat(4001) }), /invalid_input/)
    assert.equal((await rpc("control", { ...message, text: "march" })).ok, true)
    hold.open()
    assert.equal((await chat.notified(runId)).result, "user says march")
  },
  { skip: { v1: "v1 has no plugin RPC" } },
)

test(
  "X13 the RPC sends numbered deltas, and then finished",
  async (host) => {
    const chat = await host.plain.chat()
    const { events, close } = await host.plain.events("rpc.dynamic-workflows.")
    const hold = gate()
    host.model.on("tick 3", { text: "tock", hold })
    const { runId } = await chat.launch(`await parallel([1, 2, 3].map((n) => () => agent("tick " + n)))`)
    await until("a delta in mid-run", () => events.some(({ data }) => data.runs?.[0]?.agents.completed === 2))
    hold.open()
    await chat.notified(runId)
    await until("finished", () => events.at(-1)?.type.endsWith("finished"))
    close()

    const deltas = events.slice(0, -1).map((event) => event.data)
    assert.deepEqual(
      deltas.map((delta) => delta.seq - deltas[0].seq),
      [...deltas.keys()],
    )
    assert.equal(new Set(deltas.map((delta) => delta.epoch)).size, 1)
    assert.equal(deltas.at(-1).runs[0].agents.completed, 3)
    const { data } = events.at(-1)
    assert.deepEqual(
      [data.runId, data.status, data.parentSessionID, data.directory],
      [runId, "completed", chat.id, host.plain.directory],
    )
  },
  { skip: { v1: "v1 has no plugin RPC" } },
)

test(
  "X17 with rpcControl off, the RPC only reads",
  async (host) => {
    host.model.on("stay put", { hold: gate() })
    const project = host.project({ options: { rpcControl: false } })
    const chat = await project.chat()
    const { runId } = await chat.launch(`await agent("stay put")`)

    const refusal = await project.client.rpc("control", { action: "stop", runId })
    assert.deepEqual([refusal.ok, /read-only/.test(refusal.message)], [false, true])
    assert.equal((await project.client.rpc("status", { runId })).run.status, "running")
    await chat.control("stop", { runId })
    assert.equal((await chat.notified(runId)).status, "stopped")
  },
  { skip: { v1: "v1 has no plugin RPC" } },
)
