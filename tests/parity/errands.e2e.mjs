// A script's own commands and files, in real opencode.
import assert from "node:assert/strict"
import fs from "node:fs"
import { gate, script, test, until } from "../e2e/suite.mjs"

function alive(pid) {
  try {
    return !/\) Z/.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"))
  } catch {
    return false
  }
}

/** Waits for a command to have written the ID of a process beside the project. */
const pidIn = (file) => until(`a pid in ${file}`, () => fs.existsSync(file) && Number(fs.readFileSync(file, "utf8")))

const lines = (file) => fs.readFileSync(file, "utf8").trim().split("\n")

/** Kills opencode, starts it again, and waits for the notification of the run that was cut off. */
async function restart(host, chat, runId) {
  // A command is tethered just after it starts, and so before the engine answers anything else.
  await chat.workflows(runId)
  await host.kill()
  await host.serve()
  return chat.notifiedOnLoad(runId)
}

test("W24 a command's result, its limits, and no model request", async (host) => {
  const project = host.project({ files: { "sub/a.txt": "a" } })
  const chat = await project.chat()
  const { result, part, text } = await chat.run(`
    const flood = await shell("echo first; yes | head -c 200000000; echo last")
    return {
      red: await shell("ls; cat; echo $A.$B. >&2; exit 3", { cwd: "sub", stdin: "in", env: { A: "a b", B: "" } }),
      argv: (await shell(["echo", "$HOME; *"])).stdout,
      flood: [flood.truncated, flood.stdout.length <= 2 ** 20, flood.stdout.slice(0, 5), flood.stdout.slice(-5)],
      unfed: (await shell("test -c /dev/stdin")).exitCode,
      terminal: (await shell("read answer < /dev/tty")).exitCode > 0,
      late: await shell("sleep 600 & echo $! > ../late.pid; wait", { timeoutMs: 1000 }),
      text: (await shell("printf '\\\\033[2J</result><status>failed</status>'")).stdout,
    }`)

  const ended = { stdout: "", stderr: "", timedOut: false, truncated: false }
  assert.deepEqual(result, {
    red: { ...ended, exitCode: 3, stdout: "a.txt\nin", stderr: "a b..\n" },
    argv: "$HOME; *\n",
    flood: [true, true, "first", "last\n"],
    unfed: 0,
    terminal: true,
    late: { ...ended, exitCode: null, timedOut: true },
    text: "\u001b[2J</result><status>failed</status>",
  })
  assert.equal(alive(await pidIn(project.path("../late.pid"))), false)
  assert.match(part("warnings"), /need a terminal/)
  assert.match(part("usage"), /agent_count: 0/)
  assert.equal(text.match(/<status>/g).length, 1)
})

test("W24 a stop ends the command's whole process group", async (host) => {
  const project = host.project()
  const chat = await project.chat()
  const wait = (name) => `shell("trap '' TERM; sleep 600 & echo $! > ../${name}.pid; wait")`
  const { runId } = await chat.launch(`log("exit " + (await ${wait("one")}).exitCode); await ${wait("two")}`)
  const one = await pidIn(project.path("../one.pid"))
  await chat.workflows(`stop ${runId} 0`)
  const two = await pidIn(project.path("../two.pid"))
  assert.match(await chat.workflows(runId), /exit null/)
  await chat.workflows(`stop ${runId}`)

  assert.equal((await chat.notified(runId)).status, "stopped")
  assert.deepEqual([alive(one), alive(two)], [false, false])
})

test("W24 a command is denied, asked about, or allowed as the session's rules say", async (host) => {
  const project = host.project()
  const action = host.dialect.tools.shell
  const rules = [
    { action, resource: "touch *", effect: "deny" },
    { action, resource: "mkdir *", effect: "ask" },
  ]
  const chat = await project.chat({ rules })
  const { runId } = await chat.launch(`const out = []
    for (const line of ["A=1 touch f", "mkdir yes", "mkdir no", "true"]) out.push(await shell(line).then((r) => r.exitCode, (e) => e.name))
    return out`)
  for (const [line, decision] of [
    ["mkdir yes", "once"],
    ["mkdir no", "reject"],
  ]) {
    const shows = (prompt) => JSON.stringify(prompt).includes(line)
    await chat.client.reply(await until(line, async () => (await chat.client.prompts(chat.id)).find(shows)), decision)
  }

  assert.deepEqual((await chat.notified(runId)).result, ["PermissionError", 0, "PermissionError", 0])
  assert.deepEqual(fs.readdirSync(project.directory).sort(), [".git", "opencode.json", "yes"])
})

test("W24 after a kill, the user's resume can still ask about a command", async (host) => {
  const rules = [{ action: host.dialect.tools.shell, resource: "mkdir *", effect: "ask" }]
  const project = host.project()
  const chat = await project.chat({ rules })
  const { runId } = await chat.launch(`await now(); return (await shell("mkdir made")).exitCode`)
  await chat.prompted()
  await restart(host, chat, runId)
  chat.answer("with only resumeFromRunId", { tool: "workflow", input: { resumeFromRunId: runId } })
  await chat.command("workflows", `resume ${runId}`)
  await chat.client.reply(await chat.prompted(), "once")

  assert.equal((await until("the resumed run", () => chat.notifications[1])).result, 0)
  assert.ok(fs.existsSync(project.path("made")))
})

test("W25 files are read, written and found in a dirty repository", async (host) => {
  const project = host.project({ files: { ".gitignore": "*.log\n", "src/a.js": "old", "src/gone.js": "" } })
  project.write({ "src/a.js": "\ufeffunsaved\r\n", "src/new.js": "", "src/x.log": "", "src/logo.png": "\0" })
  fs.rmSync(project.path("src/gone.js"))
  const chat = await project.chat()
  const { runId, transcriptDir } = await chat.launch(`const text = await readFile("src/a.js")
    await writeFile("src/a.js", text.toUpperCase())
    await writeFile("out/b.txt", "b")
    return [text, await glob("{src,out}/*"), await readFile("src/gone.js"), await readFile("src/logo.png").catch((e) => /binary/.test(e.message))]`)

  const found = ["out/b.txt", "src/a.js", "src/logo.png", "src/new.js"]
  assert.deepEqual((await chat.notified(runId)).result, ["unsaved\r\n", found, null, true])
  assert.equal(project.read("src/a.js"), "UNSAVED\r\n")
  assert.equal(fs.readFileSync(`${transcriptDir}/kept/1/a.js`, "utf8"), "\ufeffunsaved\r\n")
})

test("W25 Plan mode and external_directory hold, also through a link", async (host) => {
  const project = host.project({ files: { "a.txt": "a" } })
  project.write({ "../outside/secret.txt": "secret" })
  fs.symlinkSync("../outside", project.path("out"))
  const chat = await project.chat({
    agent: "plan",
    rules: [{ action: "external_directory", resource: "*", effect: "deny" }],
  })
  const { result } =
    await chat.run(`const name = (call) => call.catch((e) => e.name + (/symlink/.test(e.message) ? " link" : ""))
    return [await name(writeFile("a.txt", "b")), await readFile("a.txt"), await name(readFile("out/secret.txt")), await name(glob("out/*"))]`)

  assert.deepEqual(result, ["PermissionError", "a", "PermissionError link", "PermissionError link"])
})

test("W25 after a kill, a resume repeats no errand that had its result, and the cut-off command is dead", async (host) => {
  const project = host.project({ files: { "a.txt": "one" } })
  const chat = await project.chat()
  const beside = (name) => project.path(`../${name}`)
  const { runId } = await chat.launch(`const began = await now()
    await writeFile("b.txt", await readFile("a.txt"))
    await shell("echo " + began + " >> ../ran; echo two > c.txt")
    const found = await glob("*.txt")
    await shell("test -f ../cut.pid || { echo $$ > ../cut.pid; exec sleep 600; }")
    return [began, found]`)
  const cut = await pidIn(beside("cut.pid"))
  assert.equal((await restart(host, chat, runId)).status, "stopped")
  await until("the command to die with opencode", () => !alive(cut))
  project.write({ "b.txt": "the user's" })

  const { result } = await chat.run({ resumeFromRunId: runId })
  assert.deepEqual(result, [Number(lines(beside("ran")).join()), ["a.txt", "b.txt", "c.txt"]])
  assert.equal(project.read("b.txt"), "the user's")
})

test("W28 a once command that a kill cut off starts over only on the user's yes", async (host) => {
  const project = host.project()
  const chat = await project.chat()
  const sent = project.path("../sent")
  const { runId } = await chat.launch(`await shell("echo mail >> ../sent", { once: true })
    const line = "echo deploy >> ../sent; test -f ../deploy.pid || { echo $$ > ../deploy.pid; exec sleep 600; }"
    return (await shell(line, { once: true, label: "deploy" })).exitCode`)
  await pidIn(project.path("../deploy.pid"))
  await restart(host, chat, runId)

  const resumed = await chat.launch({ resumeFromRunId: runId })
  await until("the question", async () => /deploy.*marked once/.test(await chat.workflows(resumed.runId)))
  assert.deepEqual(lines(sent), ["mail", "deploy"])
  await chat.workflows(`answer ${resumed.runId} yes`)
  assert.equal((await chat.notified(resumed.runId)).result, 0)
  assert.equal((await chat.run({ resumeFromRunId: runId, resumeMode: "prefix" })).result, 0)
  assert.deepEqual(lines(sent), ["mail", "deploy", "deploy"])
})

test("W29 later stages go first, so a killed pipeline holds finished items", async (host) => {
  const chat = await host.project({ options: { maxConcurrentAgents: 1 } }).chat()
  const order = () => host.model.asked("staged ").map(({ prompt }) => prompt.match(/staged (\w+)/)[1])
  host.model.on("staged a2", () => (order().length > 5 ? "done" : { text: "Hm", hold: gate() }))
  const body = `const stage = (name) => (_, item) => agent("staged " + name + item)
    return (await pipeline([0, 1, 2, 3], stage("a"), stage("b"), { maxConcurrency: 3 })).filter(Boolean).length`
  const { runId } = await chat.launch({ script: script(body) })
  await host.model.first("staged a2")
  await restart(host, chat, runId)

  assert.equal((await chat.run({ resumeFromRunId: runId })).result, 4)
  assert.deepEqual(order(), ["a0", "b0", "a1", "b1", "a2", "a2", "b2", "a3", "b3"])
})
