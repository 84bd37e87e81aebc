// What users and models find in opencode: commands, the skill, saved and bundled workflows, and the drawers tools.
import assert from "node:assert/strict"
import { gate, script, submit, test, until } from "../e2e/suite.mjs"

const GREET = script(`return await agent("greet " + args)`, { name: "greet", whenToUse: "for saying hello" })

test("P50 /workflows shows runs to the user without a model request", async (host) => {
  host.model.on("name a colour", "ultramarine")
  const chat = await host.plain.chat()
  const { runId } = await chat.run(`phase("Paint"); return await agent("name a colour")`)
  const requests = chat.requests.length

  assert.match(await chat.workflows(""), new RegExp(`${runId}.*completed.*Paint`, "s"))
  assert.match(await chat.workflows(runId), /name a colour.*ultramarine/s)
  assert.match(await (await host.plain.chat()).workflows(""), /No workflow runs in this session/)
  await chat.say("Thanks.")
  assert.equal(chat.requests.length, requests + 1)
})

test("P53 a saved workflow runs as /name", async (host) => {
  const chat = await host.project({ files: { ".opencode/workflows/greet.js": GREET } }).chat()
  chat.answer("the world", { tool: "workflow", input: { name: "greet", args: "the world" } })
  await chat.command("greet", "the world")

  const notification = await until("the notification", () => chat.notifications[0])
  assert.match(notification.result, /greet the world/)
  assert.match(chat.requests[0].prompt, /greet.*for saying hello.*the world/s)
})

test("P59 a workflow saved from a run is offered to the model, and runs by name", async (host) => {
  const project = host.project()
  const chat = await project.chat()
  const { runId } = await chat.run({ script: GREET, args: "Ada" })
  await chat.workflows(`save ${runId} welcome`)

  assert.match(project.read(".opencode/workflows/welcome.js"), /welcome/)
  const { body } = await chat.say("What can you run?")
  assert.match(
    body.tools.find((tool) => tool.function.name === "workflow").function.description,
    /welcome.*for saying hello/,
  )
  assert.match((await chat.run({ name: "welcome", args: "Grace" })).result, /greet Grace/)
})

test(
  "P52 a saved run becomes a command at once",
  async (host) => {
    const chat = await host.project().chat()
    const { runId } = await chat.run({ script: GREET, args: "Ada" })
    await chat.control("save", { runId, name: "hail" })
    await chat.command("hail", "Alan")
    await until("the prompt", () => chat.requests.some(({ last }) => /hail.*Alan/s.test(last)))
  },
  { skip: { v1: "v1 reads commands once" } },
)

test("P58 the authoring reference is a skill and a command", async (host) => {
  const chat = await host.plain.chat()
  assert.match(JSON.stringify((await chat.say("Hello")).body), /workflow-authoring.*Reference for workflow scripts/)
  // v1 downloads ripgrep to load any skill, and these tests stay offline.
  if (host.version === "v2") assert.match(await chat.call("skill", { id: "workflow-authoring" }), /pipeline\(/)
  await chat.command("workflow-authoring", "audit the tests")
  await until("the reference", () => chat.requests.some(({ last }) => /pipeline\(.*audit the tests/s.test(last)))
})

test("P57 disabled, Weft offers no tool and no command", async (host) => {
  async function offered(project) {
    await project.client.started()
    const { tools } = await (await project.chat()).say("Hello")
    return [tools, await project.client.commands()].map((names) => names.some((n) => /workflow|deep-research/.test(n)))
  }
  const project = host.project({ options: { disabled: true } })
  assert.deepEqual(await offered(host.project()), [true, true])
  assert.deepEqual(await offered(project), [false, false])
  if (project.client.rpc) await assert.rejects(project.client.rpc("list", {}), /unavailable/)
})

test("P54 deep-research runs to its report", async (host) => {
  const claim = (claim) => ({ claim, url: "https://example.invalid/", quote: claim })
  host.model.on("Split this research question", submit({ angles: [{ title: "history", brief: "Find its origin" }] }))
  host.model.on(
    "Research one angle",
    submit({ access: "ok", claims: [claim("Looms are old"), claim("Wefts run across")] }),
  )
  host.model.on("Claim: Looms are old", submit({ verdict: "supported", reason: "It says so" }))
  host.model.on("Claim: Wefts run across", submit({ verdict: "couldNotCheck", reason: "The page is down" }))
  host.model.on("Write a Markdown report", "# Weaving")
  const { result } = await (await host.plain.chat()).run({ name: "deep-research", args: "What is a weft?" })

  assert.equal(result.report, "# Weaving")
  assert.deepEqual([result.confirmed.length, result.unverified.length, result.refuted.length], [1, 1, 0])
  const { tools } = await host.model.first("Research one angle")
  assert.ok(tools.includes("webfetch") && !tools.includes(host.dialect.tools.shell))
})

test("D11 rolling-wave implements, reviews the real diff, fixes and reports", async (host) => {
  const project = host.project()
  const write = (content) => (request) => (request.step ? "Written." : host.write(project.path("hello.txt"), content))
  host.model.on(
    "plan the following goal",
    submit({ tasks: [{ title: "Greet", brief: "Add hello.txt", done: "It greets" }] }),
  )
  host.model.on("Implement this task", write("helo\n"))
  host.model.on("+helo\n", submit({ verdict: "fix", issues: ["hello.txt:1 is misspelt"] }))
  host.model.on("Fix what the review", write("hello\n"))
  host.model.on("+hello\n", submit({ verdict: "pass", issues: [] }))
  host.model.on("Write a short report", "All done.")
  const { result } = await (await project.chat()).run({
    name: "rolling-wave",
    args: { goal: "Greet", testCmd: "test -s hello.txt" },
  })

  assert.deepEqual([result.status, result.report], ["done", "All done."])
  assert.equal(project.read("hello.txt"), "hello\n")
  assert.equal(project.git("rev-list", "--count", "HEAD"), "1\n")
})

test("D15 with compat drawers, its scripts and tool calls work unchanged", async (host) => {
  const hold = gate()
  host.model.on("triage slowly", { text: "severe", hold })
  host.model.on("never stop", { hold: gate() })
  const project = host.project({ options: { compat: "drawers" } })
  const chat = await project.chat()
  const body = `return [args, await agent("triage slowly", { agentType: "domain-engineer" })]`
  const { runId } = await chat.launch({ script: script(body), args: "7", budget_tokens: 1000 })

  assert.match(await chat.call("workflow_status", { run_id: runId }), /running/)
  const waiting = await chat.start("workflow_status", { run_id: runId, wait_ms: 120000 })
  hold.open()
  assert.match(await until("the result", waiting), /\[7,"severe"\]/)
  await chat.client.idle(chat.id)

  await chat.call("workflow_save_run", { run_id: runId, name: "triage" })
  assert.match(project.read(".opencode/workflows/triage.js"), /triage slowly/)
  assert.deepEqual(chat.notifications, [])
  assert.deepEqual((await chat.run({ resume_from_run_id: runId })).result, [7, "severe"])
  assert.equal(host.model.asked("triage slowly").length, 1)

  const endless = await chat.launch(`await agent("never stop")`)
  await chat.call("workflow_stop", { run_id: endless.runId })
  assert.match(await chat.call("workflow_status", { run_id: endless.runId, wait_ms: 120000 }), /stopped/)
})
