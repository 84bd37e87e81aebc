// Rules and limits that only opencode can show to hold: on workflows' names, and from agent files.
import assert from "node:assert/strict"
import fs from "node:fs"
import { script, test } from "../e2e/suite.mjs"

const agentFile = (fields) => `---\n${fields}\n---\nDo as you are told.\n`

test("W20 a workflow deny holds for every name and path of the workflow", async (host) => {
  const file = ".opencode/workflows/checks.js"
  const project = host.project({ files: { [file]: script(`return await agent("audit it")`, { name: "audit" }) } })
  const chat = await project.chat({ rules: [{ action: "workflow", resource: "audit", effect: "deny" }] })

  for (const input of [{ name: "Audit" }, { name: "checks.js" }, { scriptPath: file }]) {
    assert.match(await chat.call("workflow", input), /deny the workflow \W+audit/)
  }
  const { status, text } = await chat.run(`return await workflow("CHECKS")`)
  assert.equal(status, "failed")
  assert.match(text, /deny the workflow "audit"/)
  assert.equal(host.model.asked("audit it").length, 0)
})

test("W22 an agent file's isolation, permission mode and turn limit hold", async (host) => {
  const files = {
    "app.env": "SECRET",
    ".claude/agents/apart.md": agentFile("isolation: worktree"),
    ".claude/agents/planner.md": agentFile("permissionMode: plan"),
    ".claude/agents/quiet.md": agentFile("permissionMode: dontAsk"),
    ".claude/agents/brief.md": agentFile("maxTurns: 2\ncolor: red"),
  }
  const project = host.project({ files })
  const read = { tool: "read", input: { [host.dialect.tools.pathKey]: "app.env" } }
  host.model.on("Be apart", ({ step }) => (step === 0 ? host.write("apart.txt", "x") : "apart"))
  host.model.on("Be planner", ({ tools }) => String(tools.includes("write")))
  host.model.on("Be quiet", ({ step, last }) => (step === 0 ? read : String(last.includes("SECRET"))))
  host.model.on("Be brief", host.shell("true"))
  const { result, text, part } = await (await project.chat()).run(
    `return await pipeline(["apart", "planner", "quiet", "brief"], (agentType) => agent("Be " + agentType, { agentType }))`,
  )

  assert.deepEqual(result, ["apart", "false", "false", null])
  assert.ok(!fs.existsSync(project.path("apart.txt")))
  assert.ok(fs.existsSync(`${part("warnings").match(/kept in the worktree (\S+)/)[1]}/apart.txt`))
  assert.equal(host.model.asked("Be brief").length, 2)
  assert.match(text, /after 2 turns/)
  assert.match(part("warnings"), /"brief" are ignored: color/)
})
