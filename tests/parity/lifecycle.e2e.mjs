// Runs that outlive a turn, a process, or a version of opencode.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import path from "node:path"
import { gate, script, sharedHost, test, until } from "../e2e/suite.mjs"

/** Launches three agents of which the last hangs the first time, and waits until it does. */
async function launchHalfDone(host, chat, topic) {
  host.model.on(`${topic} end`, () =>
    host.model.asked(`${topic} end`).length > 1 ? "finished" : { text: "Hm", hold: gate() },
  )
  const { runId } = await chat.launch(`await parallel([() => agent("${topic} part a"), () => agent("${topic} part b")])
    return await agent("${topic} end")`)
  await host.model.first(`${topic} end`)
  return runId
}

test("D06 after SIGKILL, resumeFromRunId alone finishes the run and repeats no finished agent", async (host) => {
  const project = host.project()
  const chat = await project.chat()
  const runId = await launchHalfDone(host, chat, "killed")
  await host.kill()
  await host.serve()

  assert.equal((await chat.notifiedOnLoad(runId)).status, "stopped")
  assert.ok(chat.requests.at(-1).tools.includes("workflow"))
  assert.match(await chat.workflows(""), /interrupted/)
  assert.equal((await chat.run({ resumeFromRunId: runId })).result, "finished")
  assert.equal(host.model.asked("killed part").length, 2)
  assert.equal(chat.notifications.length, 2)
})

test(
  "D06 a child that the background service revives makes no request",
  async (host) => {
    const chat = await host.project({ options: { childSessions: "root" } }).chat()
    await launchHalfDone(host, chat, "revived")
    const { session } = await host.model.first("revived end")
    await host.kill()
    execFileSync(host.bin, ["service", "set", "password", host.env.OPENCODE_PASSWORD], { env: host.env })
    await host.serve("--service")

    await until("the child to be revived", async () => (await chat.client.shown(session)).length > 0)
    await until("the child to be halted", async () => (await chat.client.get(session)).outcome === "interrupted")
    assert.equal(host.model.asked("revived end").length, 1)
  },
  { skip: { v1: "v1 revives no session" } },
)

test("P44 quitting opencode stops the run, and does not hand its script a null", async (host) => {
  const chat = await host.project().chat()
  const runId = await launchHalfDone(host, chat, "quit")
  await host.kill("SIGTERM")
  await host.serve()

  await chat.say("I am back.")
  assert.equal((await chat.notified(runId)).status, "stopped")
  assert.equal((await chat.run({ resumeFromRunId: runId })).result, "finished")
  assert.equal(chat.notifications.length, 2)
})

test("P53 the commands are there as soon as the plugin has started, also after a restart", async (host) => {
  const project = host.project({ files: { ".opencode/workflows/early.js": script("return 1", { name: "early" }) } })
  for (const restart of [true, false]) {
    await project.client.started()
    const names = await project.client.commands()
    assert.ok(names.includes("workflows") && names.includes("early"), names.join())
    if (restart) await host.kill().then(() => host.serve())
  }
})

test("W10 opencode run prints the model's answer to a run that outlasts the launching turn", async (host) => {
  const launched = gate()
  // On v1 the tool call itself waits for the run.
  host.model.on("count sheep", () => ({ text: "forty-two", hold: host.version === "v2" ? launched : undefined }))
  host.model.on("Launch-it", ({ step, last }) => {
    if (step === 0) return { tool: "workflow", input: { script: script(`return await agent("count sheep")`) } }
    if (last.includes("<task-notification>")) return `The count is ${last.match(/<result>(.*)<\/result>/s)[1].trim()}.`
    setTimeout(launched.open, 1000)
    return "It is under way."
  })
  const { code, stdout, stderr } = await host.project().oneShot("Launch-it")

  assert.equal(code, 0, stderr)
  assert.equal(stdout.match(/The count is forty-two\./g)?.length, 1, stdout)
})

test(
  "D01 a run started under v1 resumes under v2 with nothing paid twice",
  async (v2) => {
    const v1 = await sharedHost("v1")
    const options = { dataDir: path.join(v1.root, "shared-data") }
    const old = v1.project({ options })
    const runId = await launchHalfDone(v1, await old.chat(), "upgraded")
    await v1.kill()

    v2.model.on("upgraded end", "finished")
    const chat = await v2.project({ options, directory: old.directory }).chat()
    assert.equal((await chat.run({ resumeFromRunId: runId })).result, "finished")
    assert.deepEqual(v2.model.asked("upgraded part"), [])
  },
  { hosts: ["v2"] },
)
