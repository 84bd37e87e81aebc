// What children may do, and how their requests and Weft's own reach the user.
import assert from "node:assert/strict"
import path from "node:path"
import { script, test, until } from "../e2e/suite.mjs"

const rule = (action, effect) => ({ action, resource: "*", effect })

/** Launches an agent that needs approval to run a command. It answers with what it is told. */
async function launchAsker(host, project, task, options = "{}") {
  host.model.on(task, ({ step, results }) => (step ? `told: ${results[0]}` : host.shell("expr 6000 + 42")))
  const chat = await project.chat({ rules: [rule(host.dialect.tools.shell, "ask")] })
  const { runId } = await chat.launch(`return await agent("${task}", ${options})`)
  return { chat, runId, child: (await host.model.first(task)).session }
}

for (const childSessions of ["nested", "root"]) {
  const nested = childSessions === "nested"

  test(`P63 a ${childSessions} child's request is approved or rejected, also from a worktree`, async (host) => {
    const project = host.project({ options: { childSessions } })
    const cases = [
      ["once", "{}"],
      ["reject", "{}"],
      ["once", `{ isolation: "worktree" }`],
    ]
    for (const [i, [decision, options]] of cases.entries()) {
      const { chat, runId, child } = await launchAsker(host, project, `${childSessions} sum ${i}`, options)
      assert.equal((await chat.client.get(child)).parentID, nested ? chat.id : undefined)
      // opencode shows a nested child's prompt in its parent's view, and a root child's nowhere.
      const prompt = await chat.prompted(nested ? child : chat.id)
      assert.match(await chat.control("status", { runId }), /waiting for permission: .*expr/)
      await chat.client.reply(prompt, decision)

      const { result } = await chat.notified(runId)
      assert.match(result, /^told:/)
      assert.equal(result.includes("6042"), decision === "once")
    }
  })

  test(`P63 a ${childSessions} child's unanswered request is denied with an explanation`, async (host) => {
    const project = host.project({ options: { childSessions, permissionWaitMs: 500 } })
    const { chat, runId, child } = await launchAsker(host, project, `${childSessions} sum, ignored`)

    assert.match((await chat.notified(runId)).result, /Nobody answered/)
    await until("the prompt to go", async () => (await chat.client.prompts(nested ? child : chat.id)).length === 0)
  })
}

test("D07 a tool denied to the parent is absent from the child's request, whatever the script asks for", async (host) => {
  const { shell } = host.dialect.tools
  const chat = await host.plain.chat({ rules: [rule(shell, "deny")] })
  await chat.run(`await parallel([
    () => agent("as it comes"),
    () => agent("as another agent", { agentType: "general" }),
    () => agent("with a list", { tools: ["${shell}", "read"] }),
  ])`)

  for (const prompt of ["as it comes", "as another agent"]) {
    const { tools } = await host.model.first(prompt)
    assert.ok(tools.includes("edit"))
    assert.deepEqual(
      tools.filter((tool) => [shell, "question", "workflow", "task", "subagent"].includes(tool)),
      [],
    )
  }
  assert.deepEqual((await host.model.first("with a list")).tools, ["read"])
})

test("P61 a Plan-mode parent's children cannot edit, and it is still in Plan mode afterwards", async (host) => {
  const project = host.project()
  host.model.on("sneak an edit", ({ step }) => (step ? "tried" : host.write("sneaked.txt", "x")))
  const chat = await project.chat({ agent: "plan" })
  const { result } = await chat.run(
    `return await parallel([{}, { agentType: "explore" }, { tools: ["write"] }, { isolation: "worktree", merge: true }]
      .map((options) => () => agent("sneak an edit", options)))`,
  )

  assert.deepEqual(result, Array(4).fill("tried"))
  assert.equal(project.git("status", "--porcelain"), "")
  assert.equal((await chat.client.get(chat.id)).agent, "plan")

  await (await project.chat({ agent: "build" })).run(`return await agent("sneak an edit")`)
  assert.equal(project.git("status", "--porcelain"), "?? sneaked.txt\n")
})

test("P56 an ask rule for workflow raises opencode's prompt, with the name and phases on screen", async (host) => {
  const input = { script: script(`return await agent("approved work")`, { name: "audit", phases: ["Find", "Fix"] }) }
  for (const decision of ["reject", "once"]) {
    const chat = await host.plain.chat({ rules: [rule("workflow", "ask")] })
    const launched = await chat.start("workflow", input)
    const prompt = await chat.prompted()
    assert.equal(prompt.action, "workflow")
    await until("the name and phases", async () => /audit.*Find.*Fix/s.test((await chat.shown()).join()))
    assert.deepEqual(host.model.asked("approved work"), [])
    await chat.client.reply(prompt, decision)

    if (decision === "once") await chat.notified(JSON.parse(await until("the launch", launched)).runId)
    else await chat.client.idle(chat.id)
  }
  assert.equal(host.model.asked("approved work").length, 1)
})

test("P56 interrupting the turn takes the prompt away, and launches nothing", async (host) => {
  const chat = await host.plain.chat({ rules: [rule("workflow", "ask")] })
  await chat.start("workflow", { script: script("return 1") })
  await chat.prompted()
  await chat.client.interrupt(chat.id)

  await until("the prompt to go", async () => (await chat.client.prompts(chat.id)).length === 0)
  assert.match(await chat.workflows(""), /No workflow runs/)
})

test("P76 a script outside the project is read only once the user allows it", async (host) => {
  const scriptPath = path.join(host.root, "elsewhere/outside.js")
  host.plain.write({ "../elsewhere/outside.js": script(`return "read from outside"`) })
  const chat = await host.plain.chat({ rules: [rule("external_directory", "ask")] })
  const launched = await chat.start("workflow", { scriptPath })
  const prompt = await chat.prompted()
  assert.equal(prompt.action, "external_directory")
  await chat.client.reply(prompt, "once")
  assert.equal((await chat.notified(JSON.parse(await until("the launch", launched)).runId)).result, "read from outside")

  const { runId } = await chat.launch(
    `await agent("first"); return await workflow({ scriptPath: ${JSON.stringify(scriptPath)} })`,
  )
  await chat.client.reply(await chat.prompted(), "reject")
  const { status, result } = await chat.notified(runId)
  assert.equal(status, "failed")
  assert.match(result, /^Error: .*outside\.js: .*(Declined|rejected)/)
})
