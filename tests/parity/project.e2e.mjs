// A project's runs, from other sessions and after restarts, until they are pruned.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { gate, test, until } from "../e2e/suite.mjs"

const record = ({ transcriptDir }, index) => JSON.parse(fs.readFileSync(`${transcriptDir}/agents/${index}.json`))

test("W39 another session lists, reads and resumes a run by a short ID, and cannot stop it", async (host) => {
  const hold = gate()
  host.model.on("first of two", "alpha")
  host.model.on("second of two", { text: "beta", hold })
  const [first, second] = [await host.plain.chat(), await host.plain.chat()]
  const { runId } = await first.launch(`return [await agent("first of two"), await agent("second of two")]`)
  await host.model.first("second of two")
  const end = runId.slice(-5)

  assert.match(await second.workflows("all"), new RegExp(`${runId}.*running.*session ${first.id}`, "s"))
  assert.match(await second.control("stop", { runId: end }), /belongs to another session/)
  await first.control("stop", { runId: "last" })
  await first.notified(runId)
  hold.open()
  assert.match(await second.control("list", { all: true }), new RegExp(`${runId}.*stopped`))
  assert.match(await second.control("result", { runId: end, agent: "0" }), /alpha/)
  assert.match(await (await host.project().chat()).workflows(`status ${runId}`), /not found in this project/)

  const resumed = JSON.parse(await second.control("resume", { runId: "last" }))
  assert.deepEqual((await second.notified(resumed.runId)).result, ["alpha", "beta"])
  assert.equal(host.model.asked("first of two").length, 1)
  assert.equal(first.notifications.length, 1)
})

test("W40 weft prune and keepDays remove runs and worktrees, and the next start their sessions", async (host) => {
  const dataDir = path.join(host.root, "pruned-data")
  const project = host.project({ options: { dataDir, keepDays: 5, childSessions: "root" } })
  host.model.on("leave a file", (request) => (request.step ? "Left." : host.shell("echo kept > kept.txt")))
  const [chat, usersOwn] = [await project.chat(), await project.chat()]
  const launches = []
  for (const body of [
    `await agent("only look", { isolation: "worktree" }); await agent("leave a file", { isolation: "worktree" })`,
    `await agent("grow old")`,
    `await agent("stay young")`,
  ]) {
    launches.push(await chat.launch(body))
    await chat.notified(launches.at(-1).runId)
  }
  const [isolated, old, young] = launches
  const doomed = [record(isolated, 0), record(isolated, 1), record(old, 0)].map(({ sessionID }) => sessionID)
  const age = ({ transcriptDir }, days) => {
    const file = `${transcriptDir}/run.json`
    const endedAt = Date.now() - days * 86_400_000
    fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(fs.readFileSync(file)), startedAt: endedAt, endedAt }))
  }
  const prune = (...flags) =>
    execFileSync(process.execPath, [`${host.plugin}/dist/cli.js`, "prune", "--data-dir", dataDir, ...flags], {
      env: host.env,
      encoding: "utf8",
    })
  await until("the runs to be reported", () => fs.readdirSync(`${dataDir}/active`).length === 0)
  await host.kill()
  age(isolated, 40)
  age(old, 10)
  // Even if a journal names it, a session that Weft did not make stays.
  fs.appendFileSync(`${old.transcriptDir}/journal.jsonl`, `{"type":"start","sessionID":"${usersOwn.id}"}\n`)

  assert.match(prune(), /Nothing to remove.*has unmerged edits to kept.txt/s)
  assert.match(prune("--force"), /Removed 1 run and 1 worktree.*2 child sessions/s)
  assert.doesNotMatch(project.git("worktree", "list"), /wf_/)

  const logged = fs.statSync(host.log).size
  await host.serve()
  await until("the sessions to be removed", async () => {
    await project.client.commands()
    return !fs.existsSync(old.transcriptDir) && fs.readdirSync(`${dataDir}/pruned`).length === 0
  })
  // v1 starts an instance in each of the two worktrees, although they are gone.
  const freed = () => String(fs.readFileSync(host.log).subarray(logged)).match(/disposing instance.*\/worktrees\//g)
  if (host.version === "v1") await until("the instances to be freed", () => freed()?.length === 2)
  for (const id of doomed) await assert.rejects(project.client.get(id), /404/)
  for (const id of [chat.id, usersOwn.id, record(young, 0).sessionID])
    assert.equal((await project.client.get(id)).id, id)
  assert.deepEqual(fs.readdirSync(`${dataDir}/worktrees`), [])
})
