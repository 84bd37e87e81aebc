// meta.argsSchema at each way into a run.
import assert from "node:assert/strict"
import { weft } from "../e2e/command.mjs"
import { script, test, until } from "../e2e/suite.mjs"

const argsSchema = {
  type: "object",
  required: ["who"],
  properties: { who: { type: "string", description: "Whom to hail" }, times: { type: "integer", default: 2 } },
}
const HAIL = script(`await agent("hail " + args.who); return args`, { name: "hail", argsSchema })
const files = { ".opencode/workflows/hail.js": HAIL }
const REFUSAL = /args\.who must be a string, but is 7/

test("W42 the model is shown the schema, and bad args are refused at a launch, nested and on resume", async (host) => {
  const chat = await host.project({ files }).chat()
  await chat.command("hail", "Ada")
  const { prompt, body } = await until("the model to be asked", () => chat.requests[0])
  await chat.client.idle(chat.id)
  assert.ok(prompt.includes(JSON.stringify(argsSchema)), prompt)
  assert.match(JSON.stringify(body.tools), /Whom to hail/)

  assert.match(await chat.call("workflow", { name: "hail", args: { who: 7 } }), REFUSAL)
  assert.match(await chat.call("workflow", { script: HAIL }), /args\.who is required/)
  const nested = await chat.run(`return workflow("hail", { who: 7 }).catch((error) => error.message)`)
  assert.match(nested.result, REFUSAL)

  const { runId, result } = await chat.run({ name: "hail", args: { who: "Ada" } })
  assert.deepEqual(result, { who: "Ada", times: 2 })
  assert.match(await chat.call("workflow", { resumeFromRunId: runId, args: { who: 7 } }), REFUSAL)
  // The run has stored its defaults.
  const resumed = await chat.run({ resumeFromRunId: runId, script: HAIL.replace('"default":2', '"default":3') })
  assert.deepEqual(resumed.result, result)
  assert.deepEqual([host.model.asked("hail 7").length, host.model.asked("hail undefined").length], [0, 0])
})

test("W42 weft run refuses bad args, and a schema that is not valid only warns", async (host) => {
  const loose = script(`return args`, { argsSchema: { type: "text" } })
  const project = host.project({ files: { ...files, "loose.js": loose } })
  const refused = await weft(project, ["run", "hail", "--args", '{"who": 7}'])
  assert.deepEqual([refused.code, refused.stdout, host.model.asked("hail 7").length], [1, "", 0])
  assert.match(refused.stderr, REFUSAL)

  const warned = await weft(project, ["run", "loose.js", "--args", "7", "--json"])
  assert.deepEqual([warned.code, warned.json.result], [0, 7], warned.stderr)
  assert.match(warned.json.warnings.join(), /argsSchema is not a valid JSON Schema/)
})
