// What a script puts before the user: its questions, and the prompts for its commands and files.
import assert from "node:assert/strict"
import fs from "node:fs"
import { gate, script, test, until } from "../e2e/suite.mjs"
import { Terminal } from "../tui/terminal.mjs"

const NO_FORMS = { skip: { v1: "a plugin cannot raise a form on v1" } }

const textOf = (form) => form.fields[0].description.match(/^Workflow "test" asks:\n(.*)/s)[1]

/** Waits until a question is before the user: as a form, or on v1 as the command that answers it. */
function put(host, chat, runId, question) {
  if (host.version === "v1") return chat.told(new RegExp(`asks: ${question}\nAnswer with /workflows answer ${runId}`))
  return until(question, async () => (await chat.client.forms(chat.id)).find((form) => textOf(form) === question))
}

test("W26 the user answers, and not the model, while other branches go on", async (host) => {
  const chat = await host.plain.chat()
  host.model.on("work meanwhile", "worked")
  const { runId } = await chat.launch(`return Promise.all([
    ask("Ship it", { options: ["Yes", "No"] }), ask("Never mind", { default: "skipped" }),
    ask("Quick", { timeoutMs: 300, default: "late" }).then(async (late) => [late, await agent("work meanwhile")])])`)
  await Promise.all([
    put(host, chat, runId, "Ship it"),
    put(host, chat, runId, "Never mind"),
    host.model.first("work meanwhile"),
  ])
  assert.doesNotMatch(await chat.control("answer", { runId, text: "No" }), /^Answered/)
  await chat.workflows(`answer ${runId} yes`)
  await chat.workflows(`dismiss ${runId}`)

  assert.deepEqual((await chat.notified(runId)).result, ["Yes", "skipped", ["late", "worked"]])
  if (host.version === "v2") await chat.forms(0)
})

test(
  "W26 several forms at once, in a session whose turn a dismissal does not disturb",
  async (host) => {
    const chat = await host.plain.chat()
    const { runId } = await chat.launch(`const first = await ask("Begin")
      return Promise.all([first, ask("Which", { options: ["a", "b"] }), ask("Other", { options: ["a"] }), ask("Why")])`)
    const [begin] = await chat.forms(1)
    const hold = gate()
    await chat.occupy(hold)
    await chat.client.fill(begin, "free text")
    const forms = Object.fromEntries((await chat.forms(3)).map((form) => [textOf(form), form]))
    assert.deepEqual(
      forms.Which.fields[0].options.map(({ label }) => label),
      ["a", "b"],
    )
    await chat.client.dismiss(forms.Why)
    await chat.client.fill(forms.Which, "b")
    await chat.client.fill(forms.Other, "neither")
    await until("the run to end", async () => (await chat.client.rpc("status", { runId })).run.status === "completed")
    assert.equal(chat.requests.at(-1).closed, undefined)
    hold.open()

    assert.deepEqual((await chat.notified(runId)).result, ["free text", "b", "neither", null])
  },
  NO_FORMS,
)

test(
  "W26 where the rules deny the form, the command still answers",
  async (host) => {
    const chat = await host.plain.chat({ rules: [{ action: "question", resource: "*", effect: "deny" }] })
    const { runId } = await chat.launch(`return ask("Ship it")`)
    await chat.told(/asks: Ship it\nAnswer with/)
    await chat.workflows(`answer ${runId} by command`)
    assert.equal((await chat.notified(runId)).result, "by command")
  },
  NO_FORMS,
)

test("W26 a resume asks only what was open, after a quit and a kill", async (host) => {
  const project = host.project()
  const chat = await project.chat()
  const restart = (signal) => () => host.kill(signal).then(() => host.serve())
  let { runId } = await chat.launch(
    `const said = []; for (const n of [0, 1, 2]) said.push(await ask("Step " + n, { default: "unasked" })); return said`,
  )
  for (const [n, end] of [restart("SIGTERM"), restart("SIGKILL")].entries()) {
    await put(host, chat, runId, `Step ${n}`)
    await chat.workflows(`answer ${runId} said ${n}`)
    await put(host, chat, runId, `Step ${n + 1}`)
    await end()
    await chat.say(`I am back for step ${n}.`)
    assert.equal((await chat.notified(runId)).status, "stopped")
    if (host.version === "v2") await chat.forms(0)
    runId = (await chat.launch({ resumeFromRunId: runId })).runId
  }
  await put(host, chat, runId, "Step 2")
  await chat.workflows(`answer ${runId} said 2`)
  assert.deepEqual((await chat.notified(runId)).result, ["said 0", "said 1", "said 2"])
})

test("W26 with nobody there a question gives its default, or else stops the run", async (host) => {
  const body = `log(await ask("Which", { default: "the usual" })); await agent("got " + await ask("Which", { default: "x" })); await ask("Go on")`
  host.model.on("Ask-nobody", ({ step, last }) => {
    if (step === 0) return { tool: "workflow", input: { script: script(body) } }
    return last.includes("<task-notification>") ? last : "It is under way."
  })
  const { code, stdout, stderr } = await host.project().oneShot("Ask-nobody")

  assert.equal(code, 0, stderr)
  assert.equal(host.model.asked((request) => /got x$/.test(request.prompt)).length, 1)
  assert.match(stdout, /<status>stopped<.*nobody is there to answer its question: Go on/s)
})

test("W24 the prompt for a long command gives its size, and is not crowded by its parts", async (host) => {
  const chat = await host.plain.chat({ rules: [{ action: host.dialect.tools.shell, resource: "*", effect: "ask" }] })
  const line = Array.from({ length: 9 }, (_, i) => `echo ${i}`).join("\n")
  const { runId } = await chat.launch(`return (await shell(${JSON.stringify(line)})).exitCode`)
  const prompt = await chat.prompted()
  const shown = `# 9 lines, 62 bytes: the end may be out of view\n${line}`
  if (host.version === "v1") assert.equal(prompt.action, `workflow script bash: ${shown}`)
  else assert.deepEqual([prompt.action, prompt.resources], ["shell", [shown]])
  await chat.client.reply(prompt, "once")
  assert.equal((await chat.notified(runId)).result, 0)
})

test("W24 W25 W26 the real TUI shows a command with all that it is given, a file's path, and a form", async (host) => {
  const project = host.project({ files: { "sub/notes.txt": "noted" } })
  const outside = fs.mkdtempSync(`${host.root}/outside-`)
  const actions = [host.dialect.tools.shell, "read", "edit", "external_directory"]
  const chat = await project.chat({ rules: actions.map((action) => ({ action, resource: "*", effect: "ask" })) })
  const tui = new Terminal(project, chat.id, 160, 40)
  const source =
    script(`const { stdout } = await shell("cat && echo $GREETING", { cwd: "sub", env: { GREETING: "hi" }, stdin: "fed " })
      await writeFile("sub/copy.txt", await readFile("sub/notes.txt"))
      const refused = await readFile("${outside}/secret").catch((error) => error.name)
      return [stdout, refused, ...${host.version === "v2"} ? [await ask("Ship it", { options: ["Now", "Later"] }), await ask("Say why"), await ask("Anything else")] : []]`)
  // The TUI would show the source of a script that is launched as text.
  project.write({ ".claude/workflows/test.js": source })
  const respond = async (keys, ...shown) => {
    await tui.sees(...shown)
    await tui.press(...keys)
    await tui.loses(shown.at(-1))
  }
  try {
    // v1's TUI shows no prompt from before it was attached.
    await tui.sees("ctrl+p")
    const { runId } = await chat.launch({ name: "test" })
    const asked = "Permission required"
    await respond(
      ["enter"],
      asked,
      "cat && echo $GREETING",
      "# env: GREETING=hi",
      /# cwd: .*sub/,
      '# stdin, 4 bytes: "fed "',
    )
    await respond(["enter"], asked, /(Read|script read:) .*sub\/notes\.txt/)
    await respond(["enter"], asked, /Edit .*sub\/copy\.txt/)
    await respond(["escape"], asked, /Access external directory .*outside-/)
    const answers = host.version === "v2" ? ["Later", "it is green", null] : []
    if (host.version === "v2") {
      await respond(["down", "enter"], 'Workflow "test" asks:', "Ship it", "Now", /2\. Later/)
      await respond(["it is green", "enter"], "Say why")
      await respond(["escape"], "Anything else")
    }
    assert.deepEqual((await chat.notified(runId)).result, ["fed hi\n", "PermissionError", ...answers])
    assert.equal(project.read("sub/copy.txt"), "noted")
  } finally {
    await tui.close()
  }
})
