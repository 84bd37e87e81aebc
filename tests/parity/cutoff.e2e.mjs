// Agents that a kill or a stop has cut off, and that go on.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { gate, submitTo, test, until } from "../e2e/suite.mjs"

const HANG = { text: "half a thought", hold: gate() }
const NAMED = /job:(\w+)/g

/** Answers each task "job:NAME" by `replies[NAME]`, a list that its requests take in turn. Gives the requests of each. */
function jobs(host, replies) {
  const seen = Object.fromEntries(Object.keys(replies).map((name) => [name, []]))
  const nameOf = ({ messages }) => [...JSON.stringify(messages).matchAll(NAMED)].at(-1)?.[1]
  host.model.on(
    (request) => nameOf(request) in seen,
    (request) => {
      const name = nameOf(request)
      const reply = replies[name][seen[name].push(request) - 1] ?? `${name} was asked too often`
      return typeof reply === "function" ? reply(request) : reply
    },
  )
  const counts = () => Object.fromEntries(Object.entries(seen).map(([name, requests]) => [name, requests.length]))
  const reached = (want) =>
    until(`the requests ${JSON.stringify(want)}`, () => {
      assert.deepEqual({ ...counts(), ...want }, counts())
      return true
    })
  return { seen, counts, reached }
}

/** With `revived`, opencode comes back as v2's background service, which continues its sessions unasked. */
async function killed(host, chat, runId, revived = false) {
  await host.kill()
  if (revived) execFileSync(host.bin, ["service", "set", "password", host.env.OPENCODE_PASSWORD], { env: host.env })
  await host.serve(...(revived ? ["--service"] : []))
  await until("the project to load", () => chat.client.commands())
  return chat.notified(runId)
}

const worktreesOf = (project) => project.git("worktree", "list", "--porcelain").match(/^worktree /gm).length - 1
const recordOf = ({ scriptPath }, index) =>
  JSON.parse(fs.readFileSync(path.join(path.dirname(scriptPath), `agents/${index}.json`), "utf8"))

test("W37 P42 agents go on after two kills, in place and then under another session's rules", async (host) => {
  const { shell } = host.dialect.tools
  const [flag, waiting] = ["flag", "waiting"].map((name) => path.join(host.root, name))
  const { seen, counts, reached } = jobs(host, {
    plain: [
      host.shell("echo first-step"),
      HANG,
      host.shell("echo second-step"),
      HANG,
      host.shell("touch denied"),
      host.shell("echo asked"),
      "plain done",
    ],
    editor: [
      host.write("a.txt", "a\n"),
      host.shell("sh slow.sh"),
      host.write("b.txt", "b\n"),
      HANG,
      "editor done",
      host.write("e.txt", "e\n"),
      "editor again",
    ],
    reader: [host.shell("pwd"), HANG, host.shell("pwd"), HANG, host.shell("pwd"), "reader done"],
    checked: [host.write("c.txt", "c\n"), (request) => submitTo(request, { n: 1 })],
    mended: [host.write("d.txt", "wrong\n"), "too early", HANG, host.write("d.txt", "right\n"), HANG, "mended done"],
    first: ["first done"],
    second: [host.shell("echo in-turn"), HANG, HANG, "second done"],
    third: ["third done"],
    forked: [host.shell("echo in-fork"), HANG, HANG, "forked done"],
  })
  const project = host.project({
    files: {
      "check.sh": `touch ${flag}.began; test -e ${flag} || sleep 100\n`,
      "slow.sh": `touch ${waiting}; while test -e ${waiting}; do sleep 1; done\n`,
    },
  })
  const chat = await project.chat({ provider: "anthropic", model: "claude-sonnet-4-5" })
  const first = await chat.launch(`const job = (name, more) => agent("job:" + name, { label: name, ...more })
    const merged = { isolation: "worktree", merge: true }
    return Promise.all([
      job("plain"), job("editor", merged), job("reader", { isolation: "worktree" }),
      job("checked", { ...merged, verifyDiff: { check: "sh check.sh" }, schema: { type: "object", properties: { n: { type: "integer" } } } }),
      job("mended", { ...merged, verifyDiff: { check: "! grep -q wrong d.txt" }, repair: 1 }),
      job("first", { thread: "t" }), job("forked", { fork: "t" }), job("second", { thread: "t" }), job("third", { thread: "t" })])`)
  await reached({ plain: 2, editor: 2, reader: 2, checked: 2, mended: 3, second: 2, forked: 2 })
  await until("a command and a check", () => fs.existsSync(waiting) && fs.existsSync(`${flag}.began`))
  await chat.control("message", { runId: first.runId, agent: "plain", text: "Mind the gap." })
  await killed(host, chat, first.runId, host.version === "v2")
  fs.rmSync(waiting)
  assert.equal(worktreesOf(project), 3)

  const second = await chat.launch({ resumeFromRunId: first.runId })
  await reached({ plain: 4, editor: 4, reader: 4, mended: 5, second: 3, forked: 3 })
  for (const name of ["plain", "editor", "mended", "second", "forked"])
    assert.equal(seen[name].at(-1).session, seen[name][0].session, name)
  assert.equal(seen.plain[2].prompt.match(/Mind the gap/g).length, 1)
  assert.equal(seen.editor[2].results.length, 2)
  assert.match(seen.mended[3].prompt, /has not been accepted yet/)
  assert.equal(worktreesOf(project), 4)
  await killed(host, chat, second.runId)

  fs.writeFileSync(flag, "")
  const rule = (resource, effect) => ({ action: shell, resource, effect })
  const rules = [rule("touch denied", "deny"), rule("echo asked", "ask")]
  const other = await project.chat({ provider: "anthropic", model: "claude-sonnet-4-5", rules })
  const third = await other.launch({ resumeFromRunId: first.runId })
  await reached({ plain: 6 })
  const copy = seen.plain[5].session
  assert.equal((await project.client.get(copy)).parentID, other.id)
  await project.client.reply(await other.prompted(copy), "once")
  const { result, text } = await other.notified(third.runId)
  const answers = ["plain", "editor", "reader", "", "mended", "first", "forked", "second", "third"]
  assert.deepEqual(
    result,
    answers.map((name) => (name ? `${name} done` : { n: 1 })),
    text,
  )
  assert.deepEqual(counts(), {
    plain: 7,
    editor: 5,
    reader: 6,
    checked: 2,
    mended: 6,
    first: 1,
    second: 4,
    third: 1,
    forked: 4,
  })
  assert.match(seen.plain[6].results.join(), /first-step.*second-step.*asked/s)
  assert.equal(seen.plain[6].prompt.match(/Mind the gap/g).length, 1)
  assert.ok(!fs.existsSync(project.path("denied")))
  assert.equal(new Set(seen.reader[5].results.map((said) => said.match(/\/\S+/)[0])).size, 3)
  assert.match(JSON.stringify(seen.third[0].messages), /first done.*in-turn.*second done/)
  assert.match(JSON.stringify(seen.forked[3].messages), /first done.*in-fork/)
  assert.deepEqual(
    ["a", "b", "c", "d"].map((name) => project.read(`${name}.txt`)),
    ["a\n", "b\n", "c\n", "right\n"],
  )
  await until("the worktrees to go", () => worktreesOf(project) === 0)
  const [plain, checked, mended] = [0, 3, 4].map((index) => recordOf(third, index))
  assert.deepEqual([plain.usage.output, checked.usage, mended.repaired.length], [30, undefined, 1])
  assert.ok(plain.earlier.tokens > 0 && checked.earlier.tokens > 0)

  // An agent that has merged goes on in a new worktree, and one whose session is gone does not start over.
  const followUp = async (runId, agent, text) =>
    other.notified((await other.control("continue_agent", { runId, agent, text })).match(/wf_\w+/)[0])
  const more = await followUp(third.runId, "editor", "Add e.")
  assert.match(more.text, /has answered the message/)
  assert.match(JSON.stringify(seen.editor[5].body), /a\.txt.*b\.txt.*editor done.*Add e\./)
  assert.equal(project.read("e.txt"), "e\n")
  await project.client.remove(seen.reader[5].session)
  const lost = await followUp(more.runId, "reader", "More.")
  assert.match(lost.text, /its session cannot go on: .* has been deleted/)
  assert.equal(seen.reader.length, 6)
})

test("W37 W19 after a stop, a spent budget or a summary an agent goes on, unless its session is gone", async (host) => {
  const summary = "## Objective\nThe gist of job:long"
  const { seen, counts, reached } = jobs(host, {
    spender: [host.shell("echo one"), host.shell("echo two"), "spender done"],
    stopped: [host.shell("echo one"), HANG, "stopped done"],
    deleted: [host.write("f.txt", "old\n"), HANG, host.write("f.txt", "new\n"), "deleted done"],
    long: [{ ...host.shell("echo forgotten"), usage: { input: 5_000_000 } }, summary, HANG, "long done"],
  })
  const small = { limit: { context: 100_000, output: 4000 } }
  const config = { [host.version === "v2" ? "providers" : "provider"]: { fake: { models: { m1: small } } } }
  const project = host.project({ config })
  const chat = await project.chat()
  const spent = await chat.run({
    script: `export const meta = { name: "b", description: "b" }\nreturn agent("job:spender")`,
    budget: 15,
  })
  assert.equal(counts().spender, 2)
  assert.equal((await chat.run({ resumeFromRunId: spent.runId })).result, "spender done")
  assert.equal(seen.spender[2].results.length, 2)

  const { runId } = await chat.launch(`return Promise.all([agent("job:stopped"), agent("job:long"),
    agent("job:deleted", { isolation: "worktree", merge: true })])`)
  await reached({ stopped: 2, deleted: 2, long: 3 })
  await chat.control("stop", { runId })
  await chat.notified(runId)
  await project.client.remove(seen.deleted[0].session)
  const { result, text } = await chat.run({ resumeFromRunId: runId })
  assert.deepEqual(result, ["stopped done", "long done", "deleted done"], text)
  assert.equal(seen.stopped[2].session, seen.stopped[0].session)
  assert.match(seen.long[3].system, /subagent of a workflow script/)
  assert.match(text, /it starts over, as its session cannot go on/)
  assert.match(seen.deleted[2].prompt, /left its work in \S+worktrees/)
  assert.equal(project.read("f.txt"), "new\n")
  await until("the worktrees to go", () => worktreesOf(project) === 0)
})
