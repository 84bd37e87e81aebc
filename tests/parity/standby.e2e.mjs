// What Weft does while no workflow is used.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { script, test, until } from "../e2e/suite.mjs"

const saved = (name) => script("return 1", { name, description: `The ${name} workflow` })

/** A project with a copy of Weft of its own. Once that has no engine, any start of one shows in the log. */
function withOwnCopy(host, name, files) {
  const folder = path.join(host.root, name)
  fs.cpSync(host.plugin, folder, { recursive: true })
  const project = host.project({ files, config: host.dialect.pluginConfig(folder, { maxCost: 5 }) })
  return { project, removeEngine: () => fs.rmSync(path.join(folder, "dist/engine.wasm")) }
}

const engineFailed = (host) => fs.readFileSync(host.log, "utf8").includes("engine stopped")

async function restart(host) {
  await host.kill("SIGTERM")
  fs.writeFileSync(host.log, "")
  await host.serve()
}

test("a start and a chat need no engine, and a workflow that cannot have one says so", async (host) => {
  const { project, removeEngine } = withOwnCopy(host, "first")
  removeEngine()
  const chat = await project.chat()
  const { tools, body } = await chat.say("Hello")
  assert.deepEqual(tools.filter((name) => name.startsWith("workflow")).sort(), ["workflow", "workflow_control"])
  assert.match(JSON.stringify(body.tools), /deep-research \(bundled\)/)
  assert.match(JSON.stringify(body), /Reference for workflow scripts/)
  assert.ok((await chat.client.commands()).includes("workflows"))
  if (host.version === "v2") assert.deepEqual((await chat.client.rpc("list", { all: true })).runs, [])
  assert.equal(engineFailed(host), false)
  assert.equal(fs.existsSync(path.join(host.root, "data/opencode-weft")), false)

  assert.match(await chat.call("workflow", { script: script("return 1") }), /engine stopped.*engine\.wasm/s)
  await restart(host)
})

test("saved workflows need the engine only when one has changed", async (host) => {
  const { project, removeEngine } = withOwnCopy(host, "second", { ".opencode/workflows/early.js": saved("early") })
  const offered = async (cue) => JSON.stringify((await (await project.chat()).say(cue)).body.tools)
  assert.match(await offered("One"), /The early workflow/)
  project.write({ ".claude/workflows/late.js": saved("late") })
  // v1 has read a request's tools before Weft hears of the request.
  if (host.version === "v1") await offered("Once more")
  assert.match(await offered("Two"), /The early workflow.*The late workflow/)
  const cache = path.join(host.root, "cache/opencode-weft")
  await until("the standby to be kept", () =>
    fs
      .readdirSync(cache)
      .some((name) => name.endsWith(".json") && fs.readFileSync(path.join(cache, name)).includes("The late")),
  )

  removeEngine()
  await restart(host)
  assert.match(await offered("Three"), /The early workflow.*The late workflow/)
  assert.ok((await project.client.commands()).includes("late"))
  assert.equal(engineFailed(host), false)
  await restart(host)
})

test(
  "a step that began before a reload, and before any engine, can launch",
  async (host) => {
    const project = host.project()
    const chat = await project.chat()
    let reloaded
    const hold = new Promise((resolve) => {
      reloaded = resolve
    })
    const asked = chat.answer("Begin", {
      text: "Writing",
      hold,
      tool: "workflow",
      input: { script: script("return 7") },
    })
    await chat.client.prompt(chat.id, "Begin")
    await asked
    project.write({ "opencode.json": host.dialect.pluginConfig(host.plugin, { maxAgents: 9 }) })
    await until(
      "the reload",
      () => fs.readFileSync(host.log, "utf8").match(/loading plugin.*opencode-weft/g).length > 1,
    )
    await chat.client.commands()
    reloaded()
    assert.equal((await until("the notification", () => chat.notifications[0])).result, 7)
  },
  { skip: { v1: "v1 aborts every step when it reloads" } },
)

test("after a run the engine ends, and the next one knows the run", async (host) => {
  const project = host.project()
  const chat = await project.chat()
  const scratch = path.join(host.root, "data/opencode-weft/scratch")
  const deltas = await project.events("rpc.")
  const before = host.version === "v2" && (await chat.client.rpc("list", { all: true }))
  const { runId } = await chat.run(`return await agent("rested")`)
  await until("the engine to rest", () => fs.readdirSync(scratch).length === 0)

  assert.equal((await chat.run({ resumeFromRunId: runId })).status, "completed")
  assert.equal(host.model.asked("rested").filter(({ session }) => session !== chat.id).length, 1)
  assert.equal(chat.notifications.length, 2)
  deltas.close()
  if (!before) return
  const sent = deltas.events.filter(({ type }) => type.endsWith("delta")).map(({ data }) => [data.epoch, data.seq])
  assert.ok(sent.length > 1)
  assert.deepEqual(
    sent,
    sent.map((_, i) => [before.epoch, i + 1]),
  )
})
