// Replies that come in parts, are compacted, or are no answer at all.
import assert from "node:assert/strict"
import fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { refuse, submitTo, test, until } from "../e2e/suite.mjs"

const COUNT = JSON.stringify({
  type: "object",
  required: ["files_seen"],
  properties: { files_seen: { type: "integer" } },
})
const SUMMARY = "## Objective\nCarry the work on"
const TOO_LONG = refuse(400, "context_length_exceeded", "This model's maximum context length is 4096 tokens")
const FULL = { input: 199_000 }
const NO_BACKGROUND = { skip: { v1: "its shell tool has no background commands" } }

const asksForSummary = ({ last }) => /## Objective/.test(last) && /## Next/.test(last)

/** A chat in which the summaries of other sessions get `summary`, and their other requests the replies in turn. */
async function compacting(host, replies, summary = SUMMARY) {
  const chat = await host.plain.chat()
  const seen = { steps: [], summaries: [] }
  const earlier = new Set(host.model.requests.map(({ session }) => session))
  const firstNew = () => host.model.requests.find(({ session }) => !earlier.has(session) && session !== chat.id)
  host.model.on(
    (request) => request.session === firstNew()?.session,
    (request) => {
      const summarizing = asksForSummary(request)
      seen[summarizing ? "summaries" : "steps"].push(request)
      const reply = summarizing ? summary : (replies.shift() ?? "Nothing is left to do.")
      return typeof reply === "function" ? reply(request) : reply
    },
  )
  return { chat, ...seen }
}

test("W16 an answer outlasts a compaction, and none is paid for after it", async (host) => {
  const { chat, steps, summaries } = await compacting(host, [{ text: "the answer", usage: FULL }])
  assert.equal((await chat.run(`return agent("fill the context")`)).result, "the answer")
  assert.deepEqual([steps.length, summaries.length], [1, 0])
})

test("W16 a reply that is compacted between its parts is whole", async (host) => {
  const rest = ({ last }) => (/whole answer/.test(last) ? "first half, second half" : "second half")
  const { chat, summaries } = await compacting(host, [{ text: "first half, ", finish: "length", usage: FULL }, rest])
  assert.equal((await chat.run(`return agent("write a lot")`)).result, "first half, second half")
  assert.equal(summaries.length, 1)
})

test("W16 the schema outlasts a compaction, which is no stall", async (host) => {
  const knowing = (request) =>
    JSON.stringify(request.body).includes("files_seen") ? submitTo(request, { files_seen: 3 }) : "Three."
  const slowly = { text: SUMMARY, gap: 700 }
  const replies = [host.shell("true"), { ...host.shell("true"), usage: FULL }, knowing]
  const { chat, steps, summaries } = await compacting(host, replies, slowly)
  const { result, part } = await chat.run(`return agent("count", { schema: ${COUNT}, stallMs: 3000 })`)

  assert.deepEqual([result, part("warnings"), summaries.length], [{ files_seen: 3 }, undefined, 1])
  assert.match(steps.at(-1).system, /subagent of a workflow script/)
})

test("W16 each way of not finishing is a named failure, with the last text on record", async (host) => {
  const brief = { mode: "subagent", description: "Two steps", steps: 2 }
  const chat = await host.project({ config: { [host.version === "v1" ? "agent" : "agents"]: { brief } } }).chat()
  host.model.on("run out of steps", ({ results }) => (results.length ? "Out of steps." : host.shell("true")))
  host.model.on("need one step", "enough")
  host.model.on("never get past", { text: "more ", finish: "length" })
  host.model.on("get filtered", { text: "forbidden", finish: "filter" })
  host.model.on("call badly", { text: "I will call", finish: "error" })
  host.model.on("only think", { reasoning: "hmm" })
  host.model.on("end on a tool", ({ step }) => (step ? "" : { text: "Three leaks.", ...host.shell("true") }))
  const { result, part, runId } = await chat.run(`return Promise.all([
    agent("run out of steps", { agentType: "brief" }), agent("never get past"), agent("get filtered"),
    agent("call badly", { model: "google/gemini-2.5-pro" }), agent("only think"), agent("end on a tool"),
    agent("need one step", { agentType: "brief" })])`)

  assert.deepEqual(result, [...Array(6).fill(null), "enough"])
  const causes = [/step limit/, /output limit/, /content filter/, /error finish/, /only reasoned/, /empty reply/]
  const texts = ["Out of steps.", "more more more", "forbidden", "I will call", undefined, "Three leaks."]
  for (const [index, cause] of causes.entries()) {
    assert.match(part("agent-failures").split("\n")[index + 1], cause)
    const record = await chat.control("result", { runId, agent: index })
    assert.equal(record.match(/last text that it wrote:\n(.*)/)?.[1].trim(), texts[index])
  }
})

test("W16 a reply that the provider breaks off is joined", async (host) => {
  host.model.on("stumble once", ({ step }) => (step ? "second half" : { text: "first half, ", finish: "error" }))
  const chat = await host.plain.chat()
  assert.equal((await chat.run(`return agent("stumble once")`)).result, "first half, second half")
})

// opencode 2 gives up by itself, after a minute and a half.
test(
  "W16 a reply that is broken off every time is given up",
  async (host) => {
    host.model.on("stumble for ever", { text: "and ", finish: "error" })
    const chat = await host.plain.chat()
    const { result, part } = await chat.run(`return agent("stumble for ever")`)
    assert.deepEqual([result, host.model.asked("stumble for ever").length], [null, 5])
    assert.match(part("agent-failures"), /error finish/)
  },
  { hosts: ["v1"] },
)

test("W16 unparsable submissions count toward the cap", async (host) => {
  host.model.on("garble it", ({ step }) => ({
    tool: "workflow_submit",
    raw: step === 1 ? "{}" : `{"files_seen": ${step},,`,
  }))
  const chat = await host.plain.chat()
  const { result } = await chat.run(`return agent("garble it", { schema: ${COUNT} }).catch((e) => e.message)`)
  assert.match(result, /after 5 attempts.*could not be parsed/)
  assert.equal(host.model.asked("garble it").length, 5)
})

const inBackground = (command) => ({ tool: "shell", input: { command, background: true } })

test(
  "W16 an agent's background commands are waited for",
  async (host) => {
    host.model.on("build it", ({ step, prompt }) => {
      if (step < 2) return inBackground(step ? "echo quick-$((1+1))" : "sleep 2; echo built-$((6*7))")
      return prompt.includes("built-42") ? "the build passed" : "I will wait for the build."
    })
    const chat = await host.plain.chat()
    const { result, part } = await chat.run(`return agent("build it")`)
    assert.deepEqual([result, part("warnings")], ["the build passed", undefined])
  },
  NO_BACKGROUND,
)

test(
  "W16 no background command outlives its agent, and its end wakes nobody",
  async (host) => {
    const project = host.project()
    const serve = (name) => inBackground(`trap '' TERM; while :; do echo >> ${project.path(name)}; sleep 0.1; done`)
    host.model.on("serve and say so", ({ step }) => (step ? "it is up" : serve("text")))
    host.model.on("serve and submit", (request) =>
      request.step ? submitTo(request, { files_seen: 1 }) : serve("schema"),
    )
    host.model.on("serve apart", ({ step }) => (step ? "it is up" : inBackground("sleep 600")))
    host.model.on("serve until stopped", ({ step }) => (step ? "waiting" : serve("stopped")))
    const chat = await project.chat()
    const { result, part } = await chat.run(`return Promise.all([agent("serve and say so", { stallMs: 2000 }),
    agent("serve and submit", { schema: ${COUNT} }), agent("serve apart", { stallMs: 2000, isolation: "worktree" })])`)
    assert.deepEqual(result, ["it is up", { files_seen: 1 }, "it is up"])
    assert.equal(part("warnings").match(/stallMs/g).length, 2)
    assert.doesNotMatch(part("warnings"), /could not be ended/)

    const { runId } = await chat.launch(`return agent("serve until stopped")`)
    await until("the wait", async () => /waiting for its command/.test(await chat.workflows(runId)))
    await chat.workflows(`stop ${runId}`)
    await chat.notified(runId)
    const traces = () => [
      ...["text", "schema", "stopped"].map((name) => fs.statSync(project.path(name)).size),
      host.model.asked(({ prompt }) => /serve (and|apart|until)/.test(prompt)).length,
    ]
    const before = traces()
    await sleep(1500)
    assert.deepEqual(traces(), before)
    assert.equal(before.at(-1), 8)
  },
  NO_BACKGROUND,
)

test("W18 a limit on tokens that opencode takes for too long a context loses no agent", async (host) => {
  let refusals = 2
  const limited = () =>
    refusals-- > 0 ? refuse(429, "ThrottlingException", "Too many tokens, please wait") : undefined
  const { chat } = await compacting(
    host,
    [host.shell("true"), ...Array(4).fill(() => limited() ?? "served")],
    () => limited() ?? SUMMARY,
  )
  assert.equal((await chat.run(`return agent("be throttled")`)).result, "served")
})

test("W18 a request that no summary makes short enough fails its agent", async (host) => {
  const { chat, summaries } = await compacting(host, [host.shell("true"), ...Array(20).fill(TOO_LONG)])
  const { result, part } = await chat.run(`return agent("never fit")`)
  assert.equal(result, null)
  assert.match(part("agent-failures"), /context is too long.*4096 tokens/)
  assert.ok(summaries.length <= 2, `${summaries.length} summaries`)
})

test("W16 a prompt that the model never read is not answered from a summary", async (host) => {
  const { chat, summaries } = await compacting(host, [TOO_LONG, "an answer to something else"])
  host.model.on("word word", TOO_LONG)
  for (const prompt of [`"be refused"`, `"word ".repeat(190_000)`]) {
    const { result, part } = await chat.run(`return agent(${prompt})`)
    assert.equal(result, null)
    assert.match(part("agent-failures"), /context is too long/)
  }
  assert.equal(summaries.length, 0)
  assert.equal(host.model.asked("word word").filter(asksForSummary).length, 0)
})
