// A check's command against opencode's own shell tool: the same lines go to both.
import assert from "node:assert/strict"
import fs from "node:fs"
import { test, until } from "../e2e/suite.mjs"

const STRICTNESS = ["allow", "ask", "deny"]

/** Spellings of `touch`, and lines that only look like one. `#{` stands for the start of an expansion. */
const LINES = [
  "touch f",
  "echo ok && touch #{PWD}/f",
  "touch f#{X}",
  "#{X}touch f",
  "A=1 touch f",
  "time touch f",
  "! touch f",
  "echo $(touch f)",
  "echo `touch f`",
  'echo "#{X:-$(touch f)}"',
  "echo $((1 + $(touch f; echo 1)))",
  "cat <(touch f)",
  "cat <<E\n$(touch f)\nE",
  "cat <<'E'\ntouch f\nE",
  "if true; then touch f; fi",
  "for a in 1; do touch $a; done",
  "case a in a) touch f;; esac",
  "g() { touch f; }; g",
  "(touch f)",
  "{ touch f; } 2>&1",
  "[[ -n $(touch f) ]]",
  "export A=$(touch f)",
  "A=$(touch f)",
  "echo a | touch f > g",
  "echo a # ; touch f",
  "echo a\ntouch f",
  "touch \\\nf",
  "echo 'touch f'",
  "echo a > g",
  "> g",
  "echo 'open; touch f",
  "cd .. && echo a",
  "cat ../f; rm -f ../f",
].map((line) => line.replaceAll("#{", "$".concat("{")))

const RULES = {
  "a deny": (shell) => [{ action: shell, resource: "touch *", effect: "deny" }],
  "an allow list": (shell) => [
    { action: shell, resource: "*", effect: "ask" },
    { action: shell, resource: "echo *", effect: "allow" },
    { action: shell, resource: "cat *", effect: "allow" },
    { action: shell, resource: "cd *", effect: "allow" },
  ],
}

/** Waits for a prompt, which it rejects, or else for `outcome` to say whether the command was denied. */
async function verdict(chat, outcome) {
  const found = await until("a verdict", async () => (await chat.client.prompts(chat.id))[0] ?? outcome())
  if (typeof found === "string") return found
  await chat.client.reply(found, "reject")
  return "ask"
}

async function opencodes(host, project, rules, line) {
  const chat = await project.chat({ rules })
  const { tool, input } = host.shell(line)
  const result = await chat.start(tool, input)
  return verdict(chat, () => result() && (/permission denied: |rule which prevents/i.test(result()) ? "deny" : "allow"))
}

async function wefts(project, rules, check) {
  const chat = await project.chat({ rules })
  await chat.launch(`return await agent("checked", { verifyDiff: { check: ${JSON.stringify(check)} } })`)
  return verdict(
    chat,
    () => chat.notifications[0] && (/may not run/.test(chat.notifications[0].text) ? "deny" : "allow"),
  )
}

for (const [name, rulesFor] of Object.entries(RULES)) {
  test(`W20 under ${name}, a check is never judged more laxly than by opencode's shell tool`, async (host) => {
    const project = host.project()
    const rules = rulesFor(host.dialect.tools.shell)
    const verdicts = {}
    for (const line of LINES) {
      verdicts[line] = { theirs: await opencodes(host, project, rules, line), ours: await wefts(project, rules, line) }
    }

    const laxer = Object.entries(verdicts).filter(([, v]) => STRICTNESS.indexOf(v.ours) < STRICTNESS.indexOf(v.theirs))
    assert.deepEqual(laxer, [])
    const refused = name === "a deny" ? "deny" : "ask"
    assert.deepEqual(verdicts["touch f"], { theirs: refused, ours: refused })
    assert.deepEqual(verdicts["echo 'touch f'"], { theirs: "allow", ours: "allow" })
    assert.deepEqual([verdicts["A=1 touch f"].ours, verdicts["time touch f"].ours], [refused, refused])
  })
}

test("W20 a check runs in the shell that opencode is set to use", async (host) => {
  const shell = `${host.root}/own/bash`
  host.plain.write({ "../own/bash": `#!/bin/sh\nOWN_SHELL=yes exec bash "$@"\n` })
  fs.chmodSync(shell, 0o755)
  const chat = await host.project({ config: { shell } }).chat()

  host.model.on("be checked", "passed")
  const { result } = await chat.run(`return await pipeline(["yes", "no"], (word) =>
    agent("be checked", { verifyDiff: { check: "[[ $OWN_SHELL = " + word + " ]]" } }))`)
  assert.deepEqual(result, ["passed", null])
})

test("W20 a check that is nested too deeply to parse is asked about, and the engine lives on", async (host) => {
  const chat = await host.plain.chat()
  const check = `"echo " + "$(".repeat(3000) + ")".repeat(3000)`
  const { runId } = await chat.launch(`return [await agent("x", { verifyDiff: { check: ${check} } }), "alive"]`)
  await chat.client.reply(await chat.prompted(), "reject")

  assert.deepEqual((await chat.notified(runId)).result, [null, "alive"])
})
