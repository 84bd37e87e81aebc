// The bundled workflows that work on a repository, from the slash command to `weft undo`.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { gate, submitTo, test, until } from "../e2e/suite.mjs"

const MODULES = Array.from({ length: 30 }, (_, i) => `m${String(i).padStart(2, "0")}`)
const RED = "m03"
const CONFLICTING = ["m05", "m06"]
const CLASHING = ["m09", "m10"]
const CUT_OFF = ["m15", "m16", "m17"]
const TASK = "Give the module a code of its own"

const fileOf = (name) => `packages/${name}/index.js`
const codeOf = (name) => 1000 + MODULES.indexOf(name)

// It imports by package name, so it sees a worktree's code only if the links in node_modules lead there.
const SUITE = `const owners = new Map()
for (const name of ${JSON.stringify(MODULES)}) {
  const { code } = await import("@shop/" + name)
  if (code === undefined) continue
  if (typeof code !== "number") throw new Error(name + " has a code that is no number")
  if (owners.has(code)) throw new Error(name + " shares its code with " + owners.get(code))
  owners.set(code, name)
}
console.log(owners.size + " codes")
`

/** An installed npm workspace, in which the user has work that is not committed. */
function workspace(host) {
  const packages = MODULES.flatMap((name) => [
    [`packages/${name}/package.json`, { name: `@shop/${name}`, version: "1.0.0", type: "module", main: "index.js" }],
    [fileOf(name), `// ${name}\n\nexport const name = "${name}"\n\nexport const stock = []\n`],
  ])
  const project = host.project({
    files: {
      "package.json": { name: "shop", private: true, workspaces: ["packages/*"] },
      ".gitignore": "node_modules\n",
      "CHANGES.md": "# Changes\n",
      "test.mjs": SUITE,
      ...Object.fromEntries(packages),
    },
  })
  run(project, "npm", "install", "--offline", "--no-update-notifier", "--no-audit", "--no-fund")
  project.write({ [fileOf("m00")]: project.read(fileOf("m00")).replace("// m00", "// mine"), "notes.txt": "mine\r\n" })
  return project
}

const run = (project, program, ...args) =>
  execFileSync(program, args, { cwd: project.directory, env: project.host.env, encoding: "utf8" })

/** The mode and content of all that is in the project, but for git's own folder. */
function contents(project, folder = ".") {
  return fs.readdirSync(project.path(folder)).flatMap((name) => {
    const file = path.join(folder, name)
    const stat = fs.lstatSync(project.path(file))
    if (file === ".git") return []
    if (stat.isDirectory()) return [file, ...contents(project, file)]
    return `${file} ${stat.mode} ${stat.isSymbolicLink() ? fs.readlinkSync(project.path(file)) : project.read(file)}`
  })
}

/** Each command appends, so a change that landed twice would show. */
function firstTry(name) {
  const code = name === RED ? '"three"' : CLASHING.includes(name) ? 7 : codeOf(name)
  const note = CONFLICTING.includes(name) ? `; echo '- ${name}' >>CHANGES.md` : ""
  return `echo 'export const code = ${code}' >>${fileOf(name)}${note}`
}

/** Mends what a repair's message is about. */
function mending(name) {
  const [file, edit] = CONFLICTING.includes(name)
    ? ["CHANGES.md", "/^[<=>|]\\{7\\}/d"]
    : [fileOf(name), `s/code = .*/code = ${codeOf(name)}/`]
  return `sed '${edit}' ${file} >mended && mv mended ${file}`
}

/** Scripts the agents. Gives the messages that each got after it had answered, and the modules whose agents are held. */
function scriptAgents(host, restarted) {
  const begun = Object.fromEntries(MODULES.map((name) => [name, gate()]))
  const repairs = new Map()
  const held = new Set()
  host.model.on(TASK, async ({ prompt, messages, step, last }) => {
    const name = prompt.match(/File: packages\/(m\d+)\//)[1]
    if (step === 0) {
      // The two of a pair both have their worktrees before either can land.
      begun[name].open()
      await Promise.all([CONFLICTING, CLASHING].find((pair) => pair.includes(name))?.map((one) => begun[one]) ?? [])
      return host.shell(firstTry(name))
    }
    if (messages.at(-1).role === "user") {
      // One that goes on after the kill looks whether its command had run.
      if (!last.includes("not been accepted"))
        return host.shell(`grep -q 'code =' ${fileOf(name)} || ${firstTry(name)}`)
      repairs.set(name, [...(repairs.get(name) ?? []), last])
      return host.shell(mending(name))
    }
    if (CUT_OFF.includes(name)) held.add(name)
    return { text: "It has a code.", hold: CUT_OFF.includes(name) && restarted }
  })
  return { repairs, held }
}

async function sweepAndUndo(host) {
  const project = workspace(host)
  const restarted = gate()
  const { repairs, held } = scriptAgents(host, restarted)
  const chat = await project.chat()
  const start = contents(project)
  const codes = (name) => project.read(fileOf(name)).match(/^export const code = .*/gm) ?? []
  const sessions = (name) => new Set(host.model.asked(`File: ${fileOf(name)}`).map(({ session }) => session)).size

  /** Waits for each module in turn, so that a slow machine has time, or for the run's end. */
  async function landing(names, runId) {
    const ended = () => chat.notifications.find((notification) => notification.runId === runId)
    for (const name of names) await until(`${name} to land`, () => codes(name).length > 0 || ended())
    return ended()
  }

  const args = { task: TASK, glob: "packages/*/index.js", testCmd: "node test.mjs" }
  chat.answer("number the modules", { tool: "workflow", input: { name: "sweep", args } })
  await chat.command("sweep", "number the modules")
  const { runId } = JSON.parse(await until("the launch", () => chat.requests.at(-1).results[0]))

  // The other agents are wherever they have got to: queued, at work, being checked or merging.
  assert.equal((await landing([RED, ...CONFLICTING, ...CLASHING], runId))?.text, undefined)
  await until("the agents that will be cut off", () => held.size === CUT_OFF.length)
  const early = await until("a look between merges", () => MODULES.filter((name) => codes(name).length > 0))
  await host.kill("SIGKILL")
  restarted.open()
  await host.serve()
  assert.equal((await chat.notifiedOnLoad(runId)).status, "stopped")

  const resumed = await chat.launch({ resumeFromRunId: runId })
  await landing(MODULES, resumed.runId)
  const { result, text } = await chat.notified(resumed.runId)
  assert.equal(result.summary, "30 landed, 0 needed no change, 0 failed", text)
  assert.deepEqual(
    result.landed.map(({ file, changed }) => [file, changed.filter((other) => other !== "CHANGES.md")]),
    MODULES.map((name) => [fileOf(name), [fileOf(name)]]),
  )
  for (const name of MODULES) assert.equal(codes(name).length, 1, name)
  for (const name of early) assert.equal(sessions(name), 1, `${name} was paid for again`)
  for (const name of CUT_OFF) assert.equal(sessions(name), 1, `${name} started over`)
  assert.equal(run(project, "node", "test.mjs"), "30 codes\n")

  // One of each pair was sent back, once, and no agent that had done no wrong.
  const told = (names) => names.flatMap((name) => repairs.get(name) ?? [])
  assert.equal(told(MODULES).length, 3, told(MODULES).join("\n\n"))
  assert.match(told([RED])[0], /m03 has a code that is no number/)
  assert.match(told(CONFLICTING)[0], /CHANGES\.md/)
  assert.match(told(CLASHING)[0], /m10 shares its code with m09/)
  assert.deepEqual(project.read("CHANGES.md").trim().split("\n").sort(), ["# Changes", "- m05", "- m06"])

  assert.match(project.read(fileOf("m00")), /^\/\/ mine\n/)
  assert.equal(project.read("notes.txt"), "mine\r\n")
  await until("the worktrees to go", () => project.git("worktree", "list").trim().split("\n").length === 1)

  run(project, "node", path.join(host.plugin, "dist/cli.js"), "undo", resumed.runId)
  assert.deepEqual(contents(project), start)
}

// Each wait has a limit of its own. Their sum may be long on a busy machine.
test("W35 /sweep lands 30 modules once through repairs and a kill, and is undone", sweepAndUndo, { timeout: 900_000 })

test("W35 /deep-review, from a subfolder, reviews the whole repository's change", async (host) => {
  const root = host.project({ files: { "lib/sum.js": "export const sum = (a, b) => a + b\n" } })
  const project = host.project({ directory: root.path("app") })
  fs.rmSync(project.path(".git"), { recursive: true })
  root.write({ "lib/sum.js": "export const sum = (a, b) => a - b\n", "lib/new.js": "untracked\n", "yarn.lock": "x\n" })
  const finding = { file: "lib/sum.js", line: 1, severity: "high", issue: "It subtracts" }
  host.model.on("Review it for", (request) => submitTo(request, { outcome: "reviewed", findings: [finding] }))
  host.model.on("refute this finding", (request) => submitTo(request, { verdict: "confirmed", reason: "Traced" }))
  const { result } = await (await project.chat()).run({ name: "deep-review" })

  assert.deepEqual([result.status, result.confirmed], ["findings", [{ ...finding, reason: "Traced" }]])
  assert.deepEqual(result.skipped, [{ file: "yarn.lock", reason: "generated" }])
  const { prompt, tools } = await host.model.first("Review it for")
  assert.match(prompt, /start at \.\.\/ from.*1 \+export const sum = \(a, b\) => a - b.*1 \+untracked/s)
  assert.ok(tools.includes("read") && !tools.includes(host.dialect.tools.shell))
})
