// weft run: what it prints, how it exits, and how it resumes.
import assert from "node:assert/strict"
import { sh, weft, withoutWeft } from "../e2e/command.mjs"
import { fanOut, QUOTA_GONE, refuse, script, submitTo, test } from "../e2e/suite.mjs"

const CENT = { output: 5000 }
const REFUSED = refuse(400, "invalid_request_error", "No such luck")

test("W41 a script file runs with no entry in opencode.json and no parent request", async (host) => {
  const body = `log("two\\n::error::lines"); phase("Ask"); return await agent("greet " + args.who, { label: "greeter" })`
  const project = withoutWeft(host, { "my flow.js": `\ufeff${script(body).replaceAll("\n", "\r\n")}` })
  host.model.on("greet Ada", "Hello,\n\x1b[1mAda")
  const before = host.model.requests.length
  const run = await weft(project, ["run", "my flow.js", "--args", '{"who": "Ada"}', "--report", "run.html"])

  assert.deepEqual([run.code, run.stdout], [0, "Hello,\n\x1b[1mAda\n"], run.stderr)
  assert.match(run.stderr, /^log: two\n {2}\| ::error::lines\n#0 "greeter" completed · Ask.*\ntest completed/m)
  assert.equal(host.model.requests.length, before + 1)
  assert.deepEqual(run.processes, [])
  assert.equal(project.git("status", "--porcelain", "--ignored"), "?? run.html\n")
  assert.match(project.read("run.html"), /greet Ada/)
  assert.equal((await weft(project, ["result", "last"])).stdout, run.stdout)
  assert.equal((await weft(project, ["result", "last", "--agent", "greeter"])).stdout, run.stdout)
})

test("W41 a bundled workflow runs by its name", async (host) => {
  const project = withoutWeft(host, { "sum.js": "export const sum = (a, b) => a + b\n" })
  project.write({ "sum.js": "export const sum = (a, b) => a - b\n" })
  const finding = { file: "sum.js", line: 1, severity: "high", issue: "It subtracts" }
  host.model.on("Review it for", (request) => submitTo(request, { outcome: "reviewed", findings: [finding] }))
  host.model.on("refute this finding", (request) => submitTo(request, { verdict: "confirmed", reason: "Traced" }))
  const { code, json, stderr } = await weft(project, ["run", "deep-review", "--json", "--auto"])

  assert.equal(code, 0, stderr)
  assert.deepEqual(Object.keys(json), ["runId", "status", "result", "error", "warnings", "failures", "usage"])
  assert.deepEqual([json.status, json.error, json.failures], ["completed", null, []])
  assert.deepEqual(json.result.confirmed, [{ ...finding, reason: "Traced" }])
  assert.ok(json.usage.agents > 1 && json.usage.cost > 0, JSON.stringify(json.usage))
  assert.deepEqual((await weft(project, ["result", json.runId, "--json"])).json, json)
})

test("W41 a throw exits 1 with its line, and the mended script pays for nothing again", async (host) => {
  const flow = (property) =>
    script(`const answer = await agent("count the ways")\nreturn answer.${property}.toString()`)
  const project = withoutWeft(host, { "flow.js": flow("size") })
  host.model.on("count the ways", "three")
  const thrown = await weft(project, ["run", "flow.js"])
  assert.deepEqual([thrown.code, thrown.stdout], [1, ""])
  assert.match(thrown.stderr, /TypeError.*answer\.size/s)
  assert.equal((await weft(project, ["result", "last"])).code, 1)

  project.write({ "flow.js": flow("length") })
  const mended = await sh(project, thrown.advice)
  assert.deepEqual([mended.code, mended.stdout], [0, "5\n"], mended.stderr)
  assert.equal(host.model.asked("count the ways").length, 1)
})

test("W41 a failed agent exits 1 unless failures are allowed, and a resume runs it alone", async (host) => {
  const project = withoutWeft(host, { "flow.js": script(fanOut(3, "try your luck")) })
  host.model.on("try your luck", ({ prompt }) => (prompt.endsWith("1") ? REFUSED : "won"))
  const partial = await weft(project, ["run", "flow.js", "--json"])
  assert.deepEqual([partial.code, partial.json.result], [1, ["won", null, "won"]])
  assert.deepEqual(
    partial.json.failures.map(({ index, error }) => [index, /No such luck/.test(error)]),
    [[1, true]],
  )

  const allowed = await weft(project, ["run", "--resume", "last", "--allow-failures"])
  assert.deepEqual([allowed.code, allowed.json], [0, ["won", null, "won"]])
  assert.match(allowed.stderr, /No such luck/)

  host.model.on("try your luck", "won at last")
  const whole = await sh(project, partial.advice)
  assert.deepEqual([whole.code, whole.json.result], [0, ["won", "won at last", "won"]], whole.stderr)
})

test("W41 --max-cost exits 3, and the agent that it held goes on in the resume", async (host) => {
  const project = withoutWeft(host, { "flow.js": script(`return agent("loop and spend")`) })
  host.model.on("loop and spend", ({ step }) => (step < 4 ? { ...host.shell(`echo ${step}`), usage: CENT } : "done"))
  const held = await weft(project, ["run", "flow.js", "--max-cost", "0.025", "--model", "fake/m2", "--json"])
  assert.deepEqual([held.code, held.json.status, held.json.result], [3, "stopped", null], held.stderr)
  assert.match(held.json.error, /\$0\.025/)
  assert.equal(host.model.asked("loop and spend").length, 3)

  const rest = await sh(project, held.advice)
  assert.deepEqual([rest.code, rest.json.result], [0, "done"], rest.stderr)
  assert.deepEqual(
    host.model.asked("loop and spend").map(({ body }) => body.model),
    Array(5).fill("m2"),
  )
})

test("W41 a spent budget and a spent quota exit 3, whatever failures are allowed", async (host) => {
  const project = withoutWeft(host, { "flow.js": script(fanOut(3, "talk at length")) })
  host.model.on("talk at length", { text: "said", usage: CENT })
  const flags = ["--budget", "6000", "--concurrency", "1", "--allow-failures"]
  const spent = await weft(project, ["run", "flow.js", ...flags])
  assert.equal(spent.code, 3, spent.stderr)
  assert.match(spent.stderr, /budget of 6000 tokens is spent/)

  host.model.on("talk at length", { ...QUOTA_GONE, headers: REFUSED.headers })
  const unpaid = await sh(project, spent.advice)
  assert.deepEqual([unpaid.code, unpaid.stdout], [3, ""], unpaid.stderr)
  assert.match(unpaid.stderr, /exceeded your current quota/)

  host.model.on("talk at length", "said again")
  const paid = await sh(project, unpaid.advice)
  assert.deepEqual([paid.code, paid.json], [0, ["said", "said", "said again"]], paid.stderr)
})

test("W41 --resume last pays for what read a changed file, under the user's own options", async (host) => {
  const body = `return pipeline(await glob("*.txt"), (file) => agent("sum up " + file, { label: file }))`
  const files = { "flow.js": script(body), "a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n" }
  const project = host.project({ files, options: { maxAgents: 3 } })
  host.model.on("sum up", ({ step, prompt }) =>
    step ? "summed" : { tool: "read", input: { [host.dialect.tools.pathKey]: prompt.match(/\w\.txt/)[0] } },
  )
  assert.equal((await weft(project, ["run", "flow.js"])).code, 0)

  project.write({ "b.txt": "changed\n" })
  const again = await weft(project, ["run", "--resume", "last", "--json"])
  assert.deepEqual([again.code, again.json.usage.cached, host.model.asked("sum up").length], [0, 2, 8], again.stderr)
  assert.match(again.stderr, /ran because: read a file that has changed: b\.txt/)

  project.write({ "d.txt": "d\n" })
  const capped = await weft(project, ["run", "flow.js"])
  assert.equal(capped.code, 1, capped.stderr)
  assert.match(capped.stderr, /maxAgents/)
})
