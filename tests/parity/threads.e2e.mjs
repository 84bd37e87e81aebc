// Conversations that go on over several calls, and copies of them.
import assert from "node:assert/strict"
import fs from "node:fs"
import { blocksOf, throughCache } from "../e2e/cache.mjs"
import { signatureOf } from "../e2e/protocols/content.mjs"
import { PROVIDERS } from "../e2e/rig.mjs"
import { gate, submitTo, test, until } from "../e2e/suite.mjs"

const schemaOf = (name) =>
  JSON.stringify({ type: "object", properties: { [name]: { type: "integer" } }, required: [name] })
const SUMMARY = "## Objective\nThe gist of it"
const asksForSummary = ({ last }) => /## Objective/.test(last) && /## Next/.test(last)

/**
 * Answers each task "TOPIC:NAME" by `replies[NAME]`, a list that its requests take in turn, or else with "NAME done".
 * Gives the requests of each task. Summaries count as the task "summary".
 */
function tasks(host, topic, replies = {}) {
  const seen = {}
  const sessions = new Map()
  const named = ({ prompt }) => [...prompt.matchAll(new RegExp(`${topic}:(\\w+)`, "g"))].at(-1)?.[1]
  host.model.on(
    (request) => named(request) || sessions.has(request.session),
    (request) => {
      const standing = request.system.match(new RegExp(`${topic}:(\\w+)`))?.[1]
      const name = asksForSummary(request) ? "summary" : (standing ?? named(request) ?? sessions.get(request.session))
      if (name !== "summary") sessions.set(request.session, name)
      seen[name] = [...(seen[name] ?? []), request]
      const reply = name === "summary" ? SUMMARY : (replies[name]?.shift() ?? `${name} done`)
      return typeof reply === "function" ? reply(request) : reply
    },
  )
  return seen
}

const submits = (answer, more) => (request) => ({ ...submitTo(request, answer), ...more })
const textsOf = (request) => blocksOf(request).map(({ text }) => text)

/** Asserts that a request begins exactly as an earlier one, and gives the blocks that it adds. */
function added(earlier, request) {
  const [before, after] = [textsOf(earlier), textsOf(request)]
  assert.deepEqual(after.slice(0, before.length), before)
  return after.slice(before.length).join("\n")
}

/** The tasks whose answers a request has. */
const answersIn = ({ messages }) => messages.flatMap(({ text }) => text.match(/\w+(?= done$)/gm) ?? [])

for (const provider of ["fake", "anthropic", "openai"]) {
  const { protocol, models } = PROVIDERS[provider]

  test(`W27 ${protocol}: turns share a session, and each request begins as the one before`, async (host) => {
    const seen = tasks(host, protocol, {
      look: [
        { reasoning: "where", ...host.shell("echo seen") },
        { reasoning: "so", text: "look done" },
      ],
      count: [submits({ files: 3 }, { reasoning: "three" })],
      left: [submits({ score: 1 })],
    })
    const project = host.project({
      files: { ".claude/agents/long.md": `---\nname: long\n---\n${"Take care. ".repeat(500)}` },
    })
    const chat = await project.chat({ provider, model: models[0] })
    const { result, part } = await chat.run(`const turn = (name, more) => agent("${protocol}:" + name, more)
      const look = await turn("look", { thread: "t", agentType: "long", detail: true })
      const early = await turn("early", { fork: "t" })
      const count = await turn("count", { thread: "t", schema: ${schemaOf("files")}, detail: true })
      const forks = [await turn("left", { fork: "t", schema: ${schemaOf("score")} }), await turn("right", { fork: "t" })]
      return [look.value, early, count.value, ...forks, await turn("last", { thread: "t" }), look.tokens / count.tokens]`)

    assert.deepEqual(result, ["look done", "early done", { files: 3 }, { score: 1 }, "right done", "last done", 2])
    assert.equal(part("warnings"), undefined)
    const order = [...seen.look, ...seen.early, ...seen.count, ...seen.left, ...seen.right, ...seen.last]
    const [, look, early, count, left, right, last] = order
    assert.equal(order.length, 7)
    assert.deepEqual([count.session, last.session], [look.session, look.session])
    assert.equal(new Set(order.map(({ session }) => session)).size, 4)
    for (const next of [early, count]) assert.match(added(look, next), /look done.*:(early|count)/s)
    for (const next of [left, right, last]) {
      assert.match(added(count, next), /workflow_submit.*:(left|right|last)/s)
      assert.deepEqual(
        next.messages.slice(-3).map(({ role }) => role),
        ["assistant", "tool", "user"],
      )
      assert.deepEqual(answersIn(next), ["look"])
      if (protocol !== "chat") assert.ok(added(count, next).includes(signatureOf("three")))
    }
    const cache = throughCache(order)
    assert.ok(cache[2].uncachedBlocks <= 3, "a fork reads the thread's last request from the cache")
    assert.equal(cache[5].uncachedBlocks, 1, "a second fork reads all but its own prompt")
    assert.equal(left.body.prompt_cache_key, look.body.prompt_cache_key)
    for (const { body } of order) assert.ok(JSON.stringify(body).split("cache_control").length <= 5)
  })
}

test("W27 a fork has the thread as it stood, its rules and its place, also as the copy of a copy", async (host) => {
  const hold = gate()
  const seen = tasks(host, "split", {
    second: [{ text: "second done", hold }],
    twig: [host.shell("touch forbidden"), () => "twig done"],
  })
  const project = host.project({ options: { childSessions: "nested" } })
  const chat = await project.chat({
    rules: [{ action: host.dialect.tools.shell, resource: "touch *", effect: "deny" }],
  })
  const { runId } = await chat.launch(`await agent("split:first", { thread: "t" })
    const branch = agent("split:branch", { fork: "t", thread: "b" })
    const second = agent("split:second", { thread: "t" })
    return Promise.all([branch, second, agent("split:further", { thread: "b" }), agent("split:twig", { fork: "b", label: "twig" })])`)
  await until("the fork's second step", () => seen.twig?.length === 2 && seen.second)
  hold.open()

  assert.deepEqual((await chat.notified(runId)).result, ["branch done", "second done", "further done", "twig done"])
  assert.equal(seen.further[0].session, seen.branch[0].session)
  assert.deepEqual(answersIn(seen.second[0]), ["first"])
  assert.deepEqual(answersIn(seen.twig[1]), ["first", "branch", "further"])
  assert.equal(fs.existsSync(project.path("forbidden")), false)
  const { parentID, title, metadata } = await chat.client.get(seen.twig[0].session)
  assert.deepEqual([parentID, title, metadata], [chat.id, `[wf:${runId}] twig`, { workflowRunId: runId }])
})

test("W27 a history outlasts a compaction before its mark, after it, and in a fork", async (host) => {
  const full = { ...host.shell("true"), usage: { input: 199_000 } }
  const seen = tasks(host, "long", { grow: [full], big: [full], brim: [{ text: "brim done", usage: full.usage }] })
  const chat = await host.plain.chat()
  const { result, part } = await chat.run(`const turn = (name, more) => agent("long:" + name, more)
    await turn("first", { thread: "t" })
    await turn("kept", { fork: "t", thread: "k" })
    return [await turn("grow", { thread: "t" }), await turn("after", { fork: "t" }), await turn("big", { fork: "k", thread: "b" }),
      await turn("tiny", { fork: "b" }), await turn("brim", { thread: "k" }), await turn("over", { thread: "k" })]`)

  assert.equal(part("agent-failures"), undefined)
  assert.deepEqual(
    result,
    ["grow", "after", "big", "tiny", "brim", "over"].map((name) => `${name} done`),
  )
  assert.equal(seen.summary.length, 3)
  for (const summary of seen.summary) assert.ok(answersIn(summary).includes("first"))
  for (const request of [seen.after[0], seen.big[1], seen.tiny[0], seen.over[0]]) {
    assert.match(JSON.stringify(request.messages), /The gist of it/)
    assert.equal(answersIn(request).includes("first"), false)
  }
  assert.equal(seen.over[0].session, seen.brim[0].session)
  assert.deepEqual(answersIn(seen.brim[0]), ["first", "kept"])
  assert.deepEqual(seen.after[0].messages.slice(0, seen.grow[1].messages.length), seen.grow[1].messages)
})

test("W27 each turn has the agent's steps, and an isolated thread keeps its edits", async (host) => {
  const brief = { mode: "subagent", description: "Three steps", steps: 3 }
  const project = host.project({ config: { [host.version === "v1" ? "agent" : "agents"]: { brief } } })
  const echo = ({ results }) => results.at(-1).trim()
  const seen = tasks(host, "apart", {
    write: [host.shell("echo mine > note")],
    read: [host.shell("cat note"), echo],
    copy: [host.shell("cat note"), echo],
  })
  const { result } = await (await project.chat()).run(`return [
    await agent("apart:write", { thread: "t", isolation: "worktree", agentType: "brief" }),
    await agent("apart:read", { thread: "t" }), await agent("apart:copy", { fork: "t" })]`)

  assert.deepEqual(result, ["write done", "mine", "mine"])
  assert.deepEqual(
    seen.copy[0].results.map((text) => text.includes("mine")),
    [false, true],
  )
  assert.equal(fs.existsSync(project.path("note")), false)
})

test("W27 after a kill a live turn and a live fork have the history, and their own steps", async (host) => {
  const hang = [{ ...host.shell("echo first try") }, { text: "Hm", hold: gate() }]
  const seen = tasks(host, "killed", { look: [host.shell("echo found")], turn: [...hang], fork: [...hang] })
  const chat = await host.project().chat()
  const { runId } = await chat.launch(`await agent("killed:look", { thread: "t" })
    await agent("killed:aside", { fork: "t", thread: "idle" })
    const both = await Promise.all([agent("killed:fork", { fork: "t" }), agent("killed:turn", { thread: "t" })])
    return [...both, await agent("killed:resumed", { thread: "idle" })]`)
  await until("both to hang", () => seen.turn?.length === 2 && seen.fork?.length === 2)
  await host.kill()
  await host.serve()
  const { result, part } = await chat.run({ resumeFromRunId: runId })

  assert.deepEqual(result, ["fork done", "turn done", "resumed done"])
  assert.equal(part("warnings"), undefined)
  assert.deepEqual([seen.look.length, seen.aside.length], [2, 1])
  for (const [, cut, again] of [seen.turn, seen.fork]) assert.match(added(cut, again), /was interrupted/)
  assert.match(added(seen.aside[0], seen.resumed[0]), /aside done/)
})

test("W27 a deleted session loses no history, and a lost one is named", async (host) => {
  const dataDir = `${host.root}/threads-data`
  const [deleted, lost] = [gate(), gate()]
  const seen = tasks(host, "gone", {
    look: [host.shell("echo found")],
    a: [{ text: "a", hold: deleted }],
    b: [{ text: "b", hold: lost }],
  })
  const chat = await host.project({ options: { dataDir } }).chat()
  const { runId } = await chat.launch(`await agent("gone:look", { thread: "t" }); await agent("gone:a")
    await agent("gone:turn", { thread: "t" }); await agent("gone:b")
    return agent("gone:fork", { fork: "t" })`)
  await until("the first turn to end", () => seen.a)
  await chat.client.remove(seen.look[0].session)
  deleted.open()
  await until("the second turn to end", () => seen.b)
  for (const file of fs.readdirSync(`${dataDir}/threads`))
    assert.equal(fs.statSync(`${dataDir}/threads/${file}`).mode & 0o777, 0o600)
  fs.rmSync(`${dataDir}/threads`, { recursive: true })
  lost.open()

  const { result, part } = await chat.notified(runId)
  assert.equal(result, "fork done")
  assert.match(added(seen.look[1], seen.turn[0]), /look done/)
  assert.match(part("warnings"), /prompts and answers as text/)
  assert.deepEqual([answersIn(seen.fork[0]), seen.fork[0].results], [["look", "turn"], []])
})
