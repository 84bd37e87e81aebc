// Each wire protocol, through opencode's own adapter for it.
import assert from "node:assert/strict"
import { PROVIDERS } from "../e2e/rig.mjs"
import { fanOut, refuse, script, submit, submitTo, test, until } from "../e2e/suite.mjs"

const AWKWARD = {
  type: "object",
  properties: {
    "file name": { type: "string", pattern: "\\.go$", maxLength: 4000 },
    owner: { type: ["string", "null"] },
    level: { enum: [1, 2] },
    counts: { type: "object", additionalProperties: { type: "integer" } },
    extras: { type: "array" },
  },
  required: ["file name", "owner", "level"],
  anyOf: [{ required: ["counts"] }, { required: ["extras"] }],
}

/** An error of each class, as each protocol's provider gives it. */
const ERRORS = {
  chat: {
    slow: refuse(503, "", "Server Overloaded"),
    user: refuse(429, "1113", "账户已欠费"),
    outage: refuse(502, "502", "The model is down"),
    own: refuse(403, "403", "Your input was flagged by moderation"),
  },
  anthropic: {
    slow: refuse(529, "overloaded_error", "Overloaded"),
    user: refuse(400, "invalid_request_error", "This organization has been disabled."),
    outage: refuse(500, "api_error", "Internal server error"),
    own: refuse(400, "invalid_request_error", "messages.0: an image is not valid"),
  },
  responses: {
    slow: refuse(429, "rate_limit_exceeded", "Rate limit reached for requests"),
    user: refuse(429, "insufficient_quota", "You exceeded your current quota"),
    outage: refuse(500, "server_error", "The server had an error"),
    own: refuse(400, "invalid_value", "An image is not valid"),
  },
  gemini: {
    slow: refuse(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota"),
    user: refuse(400, "FAILED_PRECONDITION", "The free tier is not available in your country; enable billing"),
    outage: refuse(500, "INTERNAL", "An internal error has occurred"),
    own: refuse(400, "INVALID_ARGUMENT", "An image is not valid"),
  },
}

for (const [provider, { protocol, models }] of Object.entries(PROVIDERS)) {
  const open = (project) => project.chat({ provider, model: models[0] })

  test(`W17 ${protocol}: a fan-out with tools, a schema agent and a continued reply`, async (host) => {
    const meant = { "file name": "a.go", owner: null, level: 2, counts: { b: 1 }, extras: [1, "x"] }
    const shown = { file_name: "a.go", level: 2, counts: '{"b":1}', extras: ["1", '"x"'] }
    host.model.on(`${protocol} look`, ({ results }) =>
      results.length
        ? { commentary: "Summing up.", text: results[0].trim() }
        : { text: "Let me see.", ...host.shell("echo seen") },
    )
    host.model.on(`${protocol} describe`, (request) => {
      const wrong = request.results.length ? {} : { [host.version === "v1" ? "file name" : "file_name"]: "a.rs" }
      return host.version === "v1" ? submitTo(request, { ...meant, ...wrong }) : submit({ ...shown, ...wrong })
    })
    host.model.on(`${protocol} go on`, ({ step }) =>
      step ? "second half" : { text: "first half, ", finish: "length" },
    )
    const chat = await open(host.plain)
    const { result } = await chat.run({
      script: script(`return Promise.all([...args.map((n) => agent("${protocol} look " + n)),
        agent("${protocol} describe", { schema: ${JSON.stringify(AWKWARD)} }), agent("${protocol} go on")])`),
      args: "[1, 2]",
    })

    assert.deepEqual(result, ["seen", "seen", meant, "first half, second half"])
    assert.match(host.model.asked(`${protocol} describe`)[1].last, /file name.*pattern/)
  })

  test(`W18 ${protocol}: an error of each class`, async (host) => {
    const chat = await open(host.project({ options: { maxConcurrentAgents: 2 } }))
    let error
    host.model.on(`${protocol} risk`, () => error ?? "served")
    const refusals = (count) => {
      const before = host.model.asked(`${protocol} risk`).length
      // opencode 1 tries each request six times.
      return until("refusals", () => host.model.asked(`${protocol} risk`).length >= before + count)
    }
    for (const passing of ["slow", "outage"]) {
      error = ERRORS[protocol][passing]
      const refused = refusals(host.version === "v1" && passing === "slow" ? 7 : 2)
      const { runId } = await chat.launch(fanOut(3, `${protocol} risk`))
      await refused
      error = undefined
      assert.deepEqual((await chat.notified(runId)).result, Array(3).fill("served"), passing)
    }

    error = ERRORS[protocol].user
    const { runId } = await chat.launch(fanOut(3, `${protocol} risk`))
    assert.ok((await chat.told(/is paused/)).includes(error.error.message))
    error = undefined
    await chat.workflows(`resume ${runId}`)
    assert.deepEqual((await chat.notified(runId)).result, Array(3).fill("served"))

    host.model.on(`${protocol} risk 1`, ERRORS[protocol].own)
    const { result, part } = await chat.run(fanOut(3, `${protocol} risk`))
    assert.deepEqual(result, ["served", null, "served"])
    assert.ok(part("agent-failures").includes(ERRORS[protocol].own.error.message))
  })
}

test("W17 args is any JSON value, and a number may be quoted", async (host) => {
  const chat = await host.project({ options: { compat: "none" } }).chat()
  for (const args of [5, false, null, "text", [1], { a: { b: null } }]) {
    const { result, runId } = await chat.run({
      script: script("return [args ?? null, budget.total]"),
      args,
      budget: "70",
      maxCost: "",
    })
    assert.deepEqual(result, [args, 70])
    const page = await chat.control("result", { runId, agent: "result", offset: "0" })
    assert.ok(page.includes(JSON.stringify([args, 70])), page)
  }
})

/** Runs three agents that share a schema, an agent file and a diff. Gives their first requests. */
async function siblings(host, provider, options) {
  const files = { ".claude/agents/checker.md": `---\nname: checker\n---\n${"Check with care. ".repeat(400)}` }
  const chat = await host.project({ files, options }).chat({ provider, model: PROVIDERS[provider].models[0] })
  const prompt = `${provider} ${options.childSessions} sibling`
  host.model.on(prompt, (request) => (request.step ? submitTo(request, { ok: true }) : host.shell("true")))
  const schema = { type: "object", properties: { ok: { type: "boolean" } } }
  const { result } = await chat.run(fanOut(3, prompt, { schema, agentType: "checker", contextDiff: true }))
  assert.deepEqual(result, Array(3).fill({ ok: true }))
  const [first, second] = [0, 1].map((step) => host.model.asked(prompt).filter((request) => request.step === step))
  const anonymous = first.map(({ body }) => JSON.stringify(body).replace(/sibling \d/, "sibling"))
  assert.equal(new Set(anonymous).size, 1)
  assert.match(first[0].prompt, /Check with care.*has not changed.*sibling \d\n\nWhen you are done[^\n]*$/s)
  return { first, second }
}

test("W17 siblings' requests differ only in their own prompts, and share a cache key", async (host) => {
  await siblings(host, "fake", { childSessions: "nested" })
  await siblings(host, "google", { childSessions: "nested" })
  for (const childSessions of ["nested", "root"]) {
    const { first } = await siblings(host, "openai", { childSessions })
    assert.match(first[0].body.prompt_cache_key, /^ses_/)
  }
})

test("W17 Claude gets a cache breakpoint after what siblings share, and keeps the one at the end", async (host) => {
  const { first, second } = await siblings(host, "anthropic", { childSessions: "root" })
  const [shared, own] = first[0].body.messages[0].content
  assert.deepEqual(
    [shared.cache_control?.type, /sibling/.test(shared.text), /sibling/.test(own.text)],
    ["ephemeral", false, true],
  )
  assert.equal(second[0].body.messages[0].content[0].text, shared.text)
  assert.ok(second[0].body.messages.at(-1).content.at(-1).cache_control)
  for (const { body } of [...first, ...second]) assert.ok(JSON.stringify(body).split("cache_control").length <= 5)
})
