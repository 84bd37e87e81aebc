// weft report in headless Chromium, on runs of real opencode with the scripted model.
import assert from "node:assert/strict"
import { setTimeout as sleep } from "node:timers/promises"
import * as migration from "../e2e/migration.mjs"
import { gate, test, until } from "../e2e/suite.mjs"
import { copied, flawsOf, open, rowsOf } from "./pages.mjs"

const EDITED = "Done.\r\n\x1b[32mAll green\x1b[0m"

test("W45 a report tells what a real run cost, changed and waited for, and what its resume did", async (host, t) => {
  const project = host.project({ files: migration.files, options: { maxConcurrentAgents: 3 } })
  project.write({ "draft.txt": "mine\n" })
  const chat = await project.chat({ rules: migration.rulesFor(host) })
  const gates = migration.teach(host)
  const report = (runId, options) => open(t, runId, { env: host.env, ...options })
  const status = (runId) => chat.workflows(runId)
  const { runId } = await chat.launch(migration.input)

  await until("three agents to end", async () => /3\/9 agents \(3 running/.test(await status(runId)))
  await until("the last of the next to be asked", () => host.model.asked(migration.fileOf("steered")).length > 0)
  await chat.workflows(`msg ${runId} 5 keep the <b>old</b> name`)
  await chat.workflows(`pause ${runId}`)
  gates.asking.open()
  const prompt = await until("the prompt", async () => {
    const session = host.model.asked(migration.fileOf("asking"))[0].session
    return (await chat.client.prompts(session))[0]
  })
  await sleep(1500)
  const live = await report(runId)
  assert.match(await live.innerText("main"), /3 queued: about \$0\.\d+ more/)
  assert.match(await live.innerText("#agent-4 .remarks"), /waiting for permission: .*echo hello/)
  await chat.client.reply(prompt, "once")
  gates.steered.open()
  await until("two more to end", async () => /5\/9 agents/.test(await status(runId)))
  await chat.workflows(`resume ${runId}`)
  await until("the queue to end", async () => /8\/9 agents/.test(await status(runId)))
  gates.stuck.open()
  await chat.notified(runId)

  const page = await report(runId)
  assert.match(await page.innerText("#dearest li"), /#0 .*edited\.ts\s+\$0\.09\d\d/s)
  assert.match(await page.innerText("#slowest li"), /#3 .*stuck\.ts/s)
  const costs = (await page.innerText("main")).match(/\$\d+\.\d+/g)
  assert.deepEqual(new Set(costs.map((cost) => cost.split(".")[1].length)), new Set([4]))
  assert.match(await page.innerText(".pause"), /Paused\s+for \d+s: paused by the user/)
  assert.match(await page.innerText("#agent-1 .remarks"), /1 repair, 1 file changed/)
  assert.match(await page.innerText("#agent-4 .remarks"), /waited \d+s/)
  assert.match(await page.innerText("#changes"), /edited\.ts by #0 .*repaired\.ts by #1 /s)
  assert.doesNotMatch(await page.textContent("main"), /draft\.txt/)
  await page.click("#changes li:last-child a")
  await page.locator("#agent-1 ins").waitFor()
  assert.deepEqual(await page.locator("#agent-1 :is(del, ins)").allInnerTexts(), [
    '-export const api = "old"',
    '+export const api = "new"',
  ])
  assert.match(await page.innerText("#agent-1 dl"), /repair 1 followed\s.*exited with code 1/)
  await page.fill("#search", "<b>old")
  assert.deepEqual(await rowsOf(page), [5])
  assert.match(await page.textContent("#agent-5 dl"), /from user, delivered: keep the <b>old<\/b> name/)
  await page.click("#dearest a")
  assert.equal(await copied(page, "#agent-0 h3:text('Result') + .copy"), EDITED)
  for (const width of [390, 320]) {
    await page.setViewportSize({ width, height: 700 })
    assert.deepEqual(await flawsOf(page), [])
  }

  // The resume has six more files, and is stopped while most of them are queued.
  const more = Array.from({ length: 6 }, (_, i) => `more-${i}.ts`)
  host.model.on("Migrate more-", { text: "Looking", hold: gate() })
  const resumed = await chat.launch({
    ...migration.input,
    args: [...migration.input.args, ...more],
    resumeFromRunId: runId,
    resumeMode: "keyed",
  })
  await until("three of them to be asked", () => host.model.asked("Migrate more-").length === 3)
  await chat.workflows(`stop ${resumed.runId}`)
  await chat.notified(resumed.runId)

  const second = await report(resumed.runId)
  assert.match(await second.innerText("main"), /7 reused, 5 ran \(.*\), 3 not started\./)
  await second.selectOption("#status", "ran again")
  assert.deepEqual(await rowsOf(second), [2, 5, 9, 10, 11])
  assert.match(await second.innerText("#agent-2 .remarks"), /ran because: failed before/)
  assert.match(await second.textContent("#agent-0 ins"), /"new"/)
})
