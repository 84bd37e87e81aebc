// Runs that go on through a reload of the plugin, or by themselves after opencode has ended.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { gate, submitTo, test, until } from "../e2e/suite.mjs"

const SHAPE = `{ type: "object", properties: { n: { type: "number" } }, required: ["n"] }`

/** Loads Weft from `folder` with these options, or not at all, and waits until opencode has taken the old one away. */
async function reconfigure(project, options, folder = project.host.plugin) {
  const { host } = project
  const { $schema, ...plugin } = host.dialect.pluginConfig(folder, { prefixStaggerMs: 0, ...options })
  project.write({ "opencode.json": { $schema, ...(options && plugin) } })
  if (host.version === "v1") await project.client.reload()
}

/** Reloads by an edit of the options, and waits for the new instance. */
async function editOptions(project, sizeGuideline) {
  await reconfigure(project, { sizeGuideline })
  const chat = await project.chat()
  const offered = async () => JSON.stringify((await chat.say(`Is it ${sizeGuideline} at ${Date.now()}?`)).body.tools)
  await until("the new options", async () => (await offered()).includes(`guideline: ${sizeGuideline}`))
}

test("W38 a run goes on through reloads, with its agents, prompts, questions and options", async (host) => {
  const project = host.project()
  const chat = await project.chat({
    rules: [{ action: host.dialect.tools.shell, resource: "echo asked", effect: "ask" }],
  })
  const over = gate()
  const v1 = host.version === "v1"
  const wrote = ({ results }) => results.some((result) => !/abort|cancelled|interrupted/i.test(result))
  host.model.on("carried plain", () => ({ text: "plain", hold: over }))
  host.model.on("carried typed", (request) => ({ ...submitTo(request, { n: 1 }), text: "Hm", hold: over }))
  host.model.on("carried editor", (r) =>
    wrote(r) ? "edited" : { ...host.write("made.txt", "x"), text: "Hm", hold: over },
  )
  host.model.on("carried isolated", (r) => (wrote(r) ? "isolated" : over.then(() => host.write("merged.txt", "y"))))
  const { runId } = await chat.launch(`const first = await Promise.all([
      agent("carried plain"), agent("carried typed", { schema: ${SHAPE} }), agent("carried editor"),
      agent("carried isolated", { isolation: "worktree", merge: true }),
      ask("Go on", { default: "unasked" }), shell("echo asked").then((r) => r.stdout.trim()),
    ])
    await parallel(Array.from({ length: 3 }, (_, i) => () => agent("carried later " + i)))
    return first`)
  await Promise.all(["plain", "typed", "editor", "isolated"].map((name) => host.model.first(`carried ${name}`)))
  await chat.prompted()

  await editOptions(project, "small")
  if (v1) await project.api("POST", "/global/dispose")
  else await project.client.reload()
  if (v1) await until("the agents to go on", () => host.model.asked("carried isolated").length > 1)
  else await chat.forms(1)
  await reconfigure(project, { maxAgents: 2 })
  const feed = await project.events("rpc.")
  assert.match(await until("the run's status", () => chat.workflows(runId)), /running/)
  over.open()
  await chat.workflows(`answer ${runId} yes`)
  await until("the prompt to be allowed", async () => {
    await chat.client.reply(await chat.prompted(), "once")
    return true
  })

  const { status, result, text } = await chat.notified(runId)
  assert.equal(status, "completed", text)
  assert.deepEqual(result, ["plain", { n: 1 }, "edited", "isolated", "yes", "asked"])
  assert.equal(project.read("merged.txt"), "y")
  assert.match(await chat.workflows(`diff ${runId}`), /made\.txt/)
  assert.equal(chat.notifications.length, 1)
  assert.deepEqual(await chat.client.prompts(chat.id), [])
  const requests = host.model.asked("carried")
  assert.equal(new Set(requests.map(({ session }) => session)).size, 7)
  for (const { tools, prompt } of requests) assert.equal(tools.includes("workflow_submit"), prompt.includes("typed"))
  if (!v1) {
    assert.equal(host.model.asked("carried plain").length + host.model.asked("carried typed").length, 2)
    await chat.forms(0)
    assert.equal(feed.events.filter(({ type }) => type.endsWith("finished")).length, 1)
  }
  feed.close()
})

test("W38 disabling, removing or replacing the plugin stops its runs, and they can be resumed", async (host) => {
  const other = path.join(host.root, "other-version")
  fs.cpSync(host.plugin, other, { recursive: true })
  const { version } = JSON.parse(fs.readFileSync(path.join(other, "package.json"), "utf8"))
  const entry = path.join(other, "dist/server.js")
  fs.writeFileSync(entry, fs.readFileSync(entry, "utf8").replaceAll(`"${version}"`, `"${version}-other"`))

  const ends = { disabled: [{ disabled: true }], removed: [], replaced: [{}, other] }
  const stop = async ([how, change]) => {
    const project = host.project()
    const chat = await project.chat()
    let stopped = false
    host.model.on(`${how} end`, () => (stopped ? "finished" : { text: "Hm", hold: gate() }))
    const { runId } = await chat.launch(`await agent("${how} part"); return await agent("${how} end")`)
    const request = await host.model.first(`${how} end`)
    await reconfigure(project, ...change)

    const { status, result } = await chat.notified(runId)
    assert.equal(status, "stopped")
    assert.match(result, /disabled, removed, or replaced.*resumeFromRunId/s)
    await until("the child to stop", () => request.closed)
    assert.equal(host.model.asked(`${how} end`).length, 1)
    stopped = true
    if (how !== "replaced") await editOptions(project, "small")
    const resumed = await chat.run({ resumeFromRunId: runId })
    assert.equal(resumed.result, "finished", resumed.text)
    assert.equal(host.model.asked(`${how} part`).length, 1)
    assert.equal(chat.notifications.length, 2)
  }
  await Promise.all(Object.entries(ends).map(stop))
})

test("W38 autoResume finishes a run after a quit, and gives up on one that kills opencode", async (host) => {
  const project = host.project({ options: { autoResume: true } })
  const [chat, fatal] = [await project.chat(), await project.chat()]

  async function restart() {
    await host.serve()
    project.write({ pid: String(host.server.pid) })
    await project.client.commands()
  }
  let quit = false
  host.model.on("automatic end", () => (quit ? "finished" : { text: "Hm", hold: gate() }))
  await chat.launch(`await agent("automatic part"); return await agent("automatic end")`)
  await host.model.first("automatic end")
  await host.kill("SIGTERM")
  quit = true
  await restart()
  const [done] = await until("the notification", () => chat.notifications.length > 0 && chat.notifications)
  assert.equal(done.result, "finished")
  assert.match(done.part("warnings"), /autoResume has resumed it.*try 1 of 3/)
  assert.equal(host.model.asked("automatic part").length, 1)
  await chat.told(/goes on by itself/)

  const launched = gate()
  host.model.on("fatal part", () => launched.then(() => "done"))
  await fatal.launch(`await agent("fatal part"); await shell("echo >> deaths; kill -9 $(cat pid); sleep 9")`)
  launched.open()
  for (let life = 0; life < 4; life++) {
    await until("the run to kill opencode", () => host.server.signalCode)
    assert.deepEqual(fatal.notifications, [])
    await restart()
  }
  const [last] = await until("the notification", () => fatal.notifications.length > 0 && fatal.notifications)
  assert.match(last.part("warnings"), /does not resume this run: it has done so 3 times/)
  assert.equal(project.read("deaths"), "\n".repeat(4))
  assert.equal(host.model.asked("fatal part").length, 1)
  assert.equal(chat.notifications.length, 1)
})

test(
  "W38 in v1's TUI a reload keeps a run, and a quit stops and stores it",
  async (host) => {
    const project = host.project()
    await host.kill()
    const quit = await host.serveInTUI(project.directory)
    const chat = await project.chat()
    host.model.on("embedded", () => ({ text: "Hm", hold: gate() }))
    const { transcriptDir } = await chat.launch(`await agent("embedded")`)
    await host.model.first("embedded")
    await project.client.reload()
    await until("the agent to go on", () => host.model.asked("embedded").length === 2)

    await quit()
    const { status, reason } = JSON.parse(fs.readFileSync(path.join(transcriptDir, "run.json"), "utf8"))
    assert.equal(status, "stopped")
    assert.match(reason, /it quit/)
    assert.equal(host.model.asked("embedded").length, 2)
  },
  { hosts: ["v1"] },
)
