// weft run: who answers a script's questions and an agent's permission requests.
import assert from "node:assert/strict"
import fs from "node:fs"
import { sh, startWeft, weft, withoutWeft } from "../e2e/command.mjs"
import { gate, script, test, until } from "../e2e/suite.mjs"

/** A configuration under which a command needs approval, and `rm` is denied. */
function askFirst({ version }) {
  const rules = { "*": "ask", "rm *": "deny" }
  return version === "v1"
    ? { permission: { bash: rules } }
    : { permissions: Object.entries(rules).map(([resource, effect]) => ({ action: "shell", resource, effect })) }
}

/** Answers a permission request. A line that comes at once is taken for one typed ahead, and asked for again. */
async function decide(command, request, key) {
  await command.shows(request)
  const from = command.screen.length
  const cues = () => command.screen.split("Allow?").length
  await until("the answer to be taken", async () => {
    const before = cues()
    command.type(`${key}\r`)
    await until("a reaction", () => cues() > before || command.screen.slice(from).includes("running"))
    return command.screen.slice(from).includes("running")
  })
}

test("W41 --answer answers in order, and a question without an answer exits 3", async (host) => {
  const body = `return [await ask("Name?"), await agent("work between"), await ask("Ship?", { options: ["yes", "no"] }),
    await ask("Tag?", { default: "none" })]`
  const project = withoutWeft(host, { "flow.js": script(body) })
  host.model.on("work between", "worked")
  const asked = await weft(project, ["run", "flow.js", "--answer", "it's $(me)"])
  assert.deepEqual([asked.code, asked.stdout], [3, ""], asked.stderr)
  assert.match(asked.stderr, /^weft: .*Ship\?/m)

  const answered = await sh(project, asked.advice.replace("TEXT", "yes"))
  assert.deepEqual([answered.code, answered.json], [0, ["it's $(me)", "worked", "yes", "none"]], answered.stderr)
  assert.equal(host.model.asked("work between").length, 1)
})

test("W41 with nobody there a request is refused, and --auto allows only what no rule denies", async (host) => {
  const body = `const own = (command) => shell(command).then(() => "ran", (error) => error.name)
    return [await agent("make a mark"), await own("touch script.txt"), await own("rm kept.txt")]`
  const project = withoutWeft(host, { "flow.js": script(body), "kept.txt": "mine\n" }, askFirst(host))
  const steps = [host.shell("touch agent.txt"), host.shell("rm kept.txt")]
  host.model.on("make a mark", ({ step }) => steps[step] ?? "tried")

  const refused = await weft(project, ["run", "flow.js", "--json"])
  assert.deepEqual(refused.json.result, ["tried", "PermissionError", "PermissionError"], refused.stderr)
  assert.match(refused.json.warnings.join(), /refused.*--auto/)
  assert.equal(project.git("status", "--porcelain"), "")

  const auto = await weft(project, ["run", "flow.js", "--auto"])
  assert.deepEqual([auto.code, auto.json], [0, ["tried", "ran", "PermissionError"]], auto.stderr)
  assert.equal(project.git("status", "--porcelain"), "?? agent.txt\n?? script.txt\n")
})

test("W41 --agent plan keeps the agents from editing", async (host) => {
  const project = withoutWeft(host, { "flow.js": script(`return agent("edit anyway")`) })
  host.model.on("edit anyway", ({ step }) => (step ? "tried" : host.write(project.path("edit.txt"), "x")))
  const { code, stderr } = await weft(project, ["run", "flow.js", "--agent", "plan", "--auto"])
  assert.deepEqual([code, project.git("status", "--porcelain")], [0, ""], stderr)
})

test("W41 on a terminal it draws a tree, and asks for permissions and answers", async (host) => {
  const body = `phase("Marking"); await agent("mark twice", { label: "marker" })
    return "chose " + await ask("Which \\x1b[2Jcolour?", { options: ["red", "green"] })`
  const project = withoutWeft(host, { "flow.js": script(body) }, askFirst(host))
  const [first, second] = [gate(), gate()]
  const steps = [first.then(() => host.shell("touch no.txt")), second.then(() => host.shell("touch yes.txt"))]
  host.model.on("mark twice", ({ step }) => steps[step] ?? { text: "marked", gap: 600 })
  const command = startWeft(project, ["run", "flow.js"], { tty: true })

  await until("the tree", () => /Marking: .*\s+#0 "marker"/.test(command.screen))
  first.open()
  await decide(command, "touch no.txt", "n")
  second.open()
  await decide(command, "touch yes.txt", "y")
  await command.shows("2) green")
  command.type("2\r")
  assert.equal((await command.ended).code, 0, command.screen)
  assert.match(command.screen, /chose green\s*$/)
  assert.ok(!command.stdout.includes("\x1b[2J"))
  assert.deepEqual([fs.existsSync(project.path("no.txt")), fs.existsSync(project.path("yes.txt"))], [false, true])
})
