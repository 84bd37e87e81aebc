// The forecast of `weft dry-run --replay`, held against the resume that follows it.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { weft } from "../e2e/command.mjs"
import { test } from "../e2e/suite.mjs"

const script = (more) => `export const meta = { name: "audit", description: "d" }
const files = await glob("src/*.js")
const found = await parallel(files.map((file) => () => agent("task review " + file, { label: file, phase: "Review" })))
await agent("task fix", { label: "fix" })
await shell("cat fixed.txt")
return agent("task sum " + found.length + "${more}", { label: "sum" })`

/** Every file below some folders, with its bytes. */
const contents = (...folders) =>
  folders
    .flatMap((folder) => fs.readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name))
    .map((file) => [file, fs.readFileSync(file, "base64")])

test("W44 a replay forecasts what a real resume reuses, runs and costs, and changes nothing", async (host) => {
  const project = host.project({ files: { "src/a.js": "a\n", "src/b.js": "b\n", "src/c.js": "c\n" } })
  const read = (file) => ({ tool: "read", input: { [host.dialect.tools.pathKey]: file } })
  host.model.on("task review", ({ step, prompt }) => (step ? "fine" : read(prompt.match(/task review (\S+)/)[1])))
  host.model.on("task fix", ({ step }) => (step ? "fixed" : host.write(project.path("fixed.txt"), "fixed\n")))
  host.model.on("task sum", () => "the real sum")
  const chat = await project.chat()
  let { runId } = await chat.launch({ script: script("") })
  await chat.notified(runId)
  const stored = async () => (await weft(project, ["runs", "--json"])).json.find((run) => run.runId === runId)

  async function compare(more, expected) {
    const file = path.join(host.root, "audit.js")
    fs.writeFileSync(file, script(more))
    const { transcriptDir } = await stored()
    const before = contents(project.directory, transcriptDir)
    const requests = host.model.asked("task ").length
    const tried = await weft(project, ["dry-run", file, "--replay", "last", "--json"])
    assert.equal(tried.code, 0, tried.stdout + tried.stderr)
    assert.deepEqual(contents(project.directory, transcriptDir), before)
    assert.equal(host.model.asked("task ").length, requests)
    const { replay, result } = tried.json
    assert.deepEqual([replay.runId, result], [runId, "the real sum"])
    assert.deepEqual(
      replay.calls.filter(({ action }) => action === "run").map(({ label }) => label),
      expected,
    )

    ;({ runId } = await chat.launch({ resumeFromRunId: runId, script: script(more) }))
    await chat.notified(runId)
    const real = await stored()
    const records = fs
      .readdirSync(path.join(real.transcriptDir, "agents"))
      .map((name) => JSON.parse(fs.readFileSync(path.join(real.transcriptDir, "agents", name), "utf8")))
      .sort((a, b) => a.index - b.index)
    assert.deepEqual(
      replay.calls.map(({ label, action, reason }) => [label, action === "reuse", reason ?? undefined]),
      records.map(({ label, cached, rerun }) => [label, cached ?? false, rerun?.split(": ")[0]]),
    )
    assert.equal(real.spend.cost > 0, expected.length > 0)
    assert.ok(Math.abs(replay.cost - real.spend.cost) <= real.spend.cost / 10, `${replay.cost}, not ${real.spend.cost}`)
  }

  await compare("", [])
  project.write({ "src/b.js": "changed\n" })
  await compare(" briefly", ["src/b.js", "cat fixed.txt", "sum"])
  project.write({ "src/d.js": "new\n" })
  fs.rmSync(project.path("fixed.txt"))
  await compare(" briefly", ["src/*.js", "src/d.js", "fix", "cat fixed.txt", "sum"])
})
