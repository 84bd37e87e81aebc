import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { test } from "node:test"
import { until } from "../e2e/wait.mjs"
import { agent, load, run } from "./support.mjs"

const { Archive, STORE } = await load("v1/archive", "engine.gen")

/** A data directory with a run for each record, and an archive that has found them. */
async function stored(t, ...records) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "weft-archive-"))
  t.after(() => fs.rmSync(root, { recursive: true }))
  for (const record of records.map((more) => run({ format: 1, owner: { pid: process.pid }, ...more }))) {
    fs.mkdirSync(path.join(root, "ses_1", record.runId), { recursive: true })
    fs.writeFileSync(path.join(root, "ses_1", record.runId, "run.json"), `\ufeff${JSON.stringify(record)}`)
  }
  const archive = new Archive(root, ["/project"])
  await archive.discover()
  const folder = path.join(root, "ses_1/wf_1")
  const feed = async (bytes) => {
    fs.appendFileSync(path.join(folder, "feed.jsonl"), bytes)
    await archive.follow()
    return archive.runs.get("wf_1")
  }
  return { root, folder, archive, feed }
}

const agentLine = (...args) => `${JSON.stringify({ type: "agent", agent: agent(...args) })}\r\n`

test("D13 a feed is read once, in whole lines, past damaged ones", async (t) => {
  const { feed } = await stored(t, {})
  const bytes = Buffer.from(
    `{"type":"log","log":{"text":"once"}}\n{oops\nnull\n{"run":{}}\n${agentLine(0, { label: "界" })}`,
  )
  const cut = bytes.indexOf("界") + 1
  assert.equal((await feed(bytes.subarray(0, cut))).agents.size, 0)
  const { agents, logs } = await feed(bytes.subarray(cut))
  assert.deepEqual([agents.get(0).label, logs], ["界", [{ text: "once" }]])
})

test("D13 a run whose process died shows as interrupted", async (t) => {
  const { feed } = await stored(t, { owner: { pid: spawnSync(process.execPath, ["-v"]).pid } })
  const { view, agents } = await feed(agentLine(0))
  assert.deepEqual([view.status, agents.get(0).status], ["interrupted", "stopped"])
})

test("D13 other projects' runs, dry runs and newer formats are left out", async (t) => {
  const { archive } = await stored(
    t,
    {},
    { runId: "wf_2", directory: "/other" },
    { runId: "wf_3", dryRun: true },
    { runId: "wf_4", format: STORE.format + 1 },
  )
  assert.deepEqual(
    archive.runs.list().map(({ view }) => view.runId),
    ["wf_1"],
  )
  assert.match(archive.problem, /wf_4 .* newer/)
})

test("D13 a command gets the engine's answer, or is withdrawn", async (t) => {
  const { root, folder, archive } = await stored(t, {})
  const inbox = path.join(folder, "inbox")
  const answered = archive.order({ action: "pause", runId: "wf_1" })
  await until("the run to be listed as having orders", () => fs.existsSync(path.join(root, "inbox/wf_1")))
  const file = path.join(inbox, fs.readdirSync(inbox)[0])
  assert.equal(JSON.parse(fs.readFileSync(file)).action, "pause")
  fs.writeFileSync(file.replace(/json$/, "reply"), '{"ok":true,"message":"Paused."}')
  assert.deepEqual(await answered, { ok: true, message: "Paused." })
  assert.match((await archive.order({ action: "stop", runId: "wf_1" }, 1)).message, /did not answer/)
  assert.deepEqual(fs.readdirSync(inbox), [])
})

test("D13 a line that keeps the phases and warnings is filled in", async (t) => {
  const { feed } = await stored(t, {})
  const line = (phases, more, keeps) => `${JSON.stringify({ type: "run", run: run({ phases, ...more }), ...keeps })}\n`
  await feed(line([{ title: "a" }, { title: "b" }, { title: "" }], { warnings: ["w"] }))
  const changed = [{ title: "a", endedAt: 1 }, { title: "c" }]
  const { view } = await feed(line(changed, {}, { keepsPhases: true, keepsWarnings: true }))
  assert.deepEqual([view.phases, view.warnings], [[changed[0], { title: "b" }, changed[1], { title: "" }], ["w"]])
})
