// weft run: the opencode that it starts or attaches to, and how either ends.
import assert from "node:assert/strict"
import fs from "node:fs"
import { sh, startWeft, weft, withoutWeft } from "../e2e/command.mjs"
import { gate, script, test, until } from "../e2e/suite.mjs"

/** Starts a run, and waits until one agent has ended, the next is a step in, and a command is running. */
async function halfway(host, name, { project = withoutWeft(host), flags = [], ...settings } = {}) {
  const body = `await agent("first ${name}")
    return (await parallel([() => agent("second ${name}"), () => shell("test -e go || sleep 600")]))[0]`
  project.write({ "flow.js": script(body), ".gitignore": "go\n" })
  const stuck = gate()
  host.model.on(`second ${name}`, ({ step }) =>
    step ? { text: "done", hold: stuck } : host.shell("echo once >>steps.txt"),
  )
  const command = startWeft(project, ["run", "flow.js", "--auto", "--concurrency", "2", ...flags], settings)
  await until("the second step", () => host.model.asked(`second ${name}`).length === 2)
  if (!flags.length) await until("the command", () => command.processes.some(({ argv }) => argv[0] === "sleep"))

  async function resumes(line = ["weft run --resume last --auto", ...flags].join(" ")) {
    stuck.open()
    project.write({ go: "" })
    const { code, stdout, stderr } = await sh(project, line, { env: settings.env })
    assert.deepEqual([code, stdout], [0, "done\n"], stderr)
    assert.deepEqual([host.model.asked(`first ${name}`).length, project.read("steps.txt")], [1, "once\n"])
  }
  return { command, resumes, server: command.processes.find(({ argv }) => argv[1] === "serve") }
}

/** The addresses on which a process listens, as /proc has them. */
function listening(pid) {
  const sockets = fs.readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return fs.readlinkSync(`/proc/${pid}/fd/${fd}`).match(/^socket:\[(\d+)]/)?.[1] ?? []
    } catch {
      return []
    }
  })
  return ["tcp", "tcp6"]
    .filter((table) => fs.existsSync(`/proc/net/${table}`))
    .flatMap((table) => fs.readFileSync(`/proc/net/${table}`, "utf8").split("\n"))
    .map((row) => row.trim().split(/\s+/))
    .filter((row) => row[3] === "0A" && sockets.includes(row[9]))
    .map((row) => row[1].split(":"))
}

test("W41 Ctrl-C exits 3, leaves no process, and the run resumes", async (host) => {
  const { command, resumes } = await halfway(host, "before Ctrl-C", { tty: true })
  command.type("\x03")
  assert.equal((await command.ended).code, 3, command.screen)
  assert.deepEqual(command.processes, [])
  await resumes(command.screen.match(/To resume: (weft run [^\r\n]*)/)[1])
})

test("W41 its server is on loopback with a password, and SIGTERM ends both", async (host) => {
  const { command, resumes, server } = await halfway(host, "before SIGTERM")
  const [[address, port], ...others] = listening(server.pid)
  assert.deepEqual([address, others], ["0100007F", []])
  const response = await fetch(`http://127.0.0.1:${Number.parseInt(port, 16)}${host.dialect.prefix}/session`)
  assert.equal(response.status, 401)

  command.child.kill("SIGTERM")
  assert.deepEqual([(await command.ended).code, command.stdout, command.processes], [3, "", []], command.stderr)
  await resumes(command.advice)
})

test("W41 after SIGKILL no process is left, and the run resumes", async (host) => {
  const { command, resumes } = await halfway(host, "before SIGKILL")
  command.child.kill("SIGKILL")
  await until("every process to go", () => command.processes.length === 0)
  await resumes()
})

test("W41 the death of its server exits 3", async (host) => {
  const { command, resumes, server } = await halfway(host, "before a crash")
  process.kill(server.pid, "SIGKILL")
  assert.deepEqual([(await command.ended).code, command.processes], [3, []], command.stderr)
  assert.match(command.stderr, /^weft: opencode ended with SIGKILL/m)
  await resumes(command.advice)
})

test("W41 --server uses a running opencode, whose run does not outlive the command", async (host) => {
  const [flags, env] = [["--server", host.url], { OPENCODE_PASSWORD: host.env.OPENCODE_PASSWORD }]
  const { command, resumes, server } = await halfway(host, "attached", { project: host.project(), flags, env })
  assert.equal(server, undefined)
  command.child.kill("SIGKILL")
  await until("the agent to be stopped", () => host.model.asked("second attached")[1].closed)
  await resumes()

  const bare = await weft(withoutWeft(host), ["run", "deep-review", ...flags], { env })
  assert.deepEqual([bare.code, /^weft: the server at \S+ has no Weft.*\n$/.test(bare.stderr)], [1, true], bare.stderr)
})

test("W41 in a git hook, an isolated agent cannot stage into the user's commit", async (host) => {
  const flow = script(`return agent("stage it all", { isolation: "worktree", merge: true })`)
  const project = withoutWeft(host, { "flow.js": flow, "a.txt": "a\n", "b.txt": "b\n" })
  const hook = ".git/hooks/pre-commit"
  project.write({ "a.txt": "meant\n", "b.txt": "not yet\n", "secret.txt": "", [hook]: "weft run flow.js\n" })
  fs.chmodSync(project.path(hook), 0o755)
  host.model.on("stage it all", ({ step }) => (step ? "done" : host.shell("echo x >new.txt; git add --all")))
  const { code, stderr } = await sh(project, "git -c user.name=a -c user.email=a@localhost commit -m one a.txt")
  assert.deepEqual([code, project.git("show", "--name-only", "--format=")], [0, "a.txt\n"], stderr)
  assert.equal(project.git("status", "--porcelain"), " M b.txt\n?? new.txt\n?? secret.txt\n")
})

test("W41 what keeps a run from starting gets one line, and costs nothing", async (host) => {
  const flow = { "flow.js": script(`return agent("never asked")`) }
  const project = withoutWeft(host, flow)
  const cases = [
    [project, ["--opencode", "./none"], /there is no opencode at \.\/none/],
    [project, ["--model", "fake/m9"], /"fake\/m9".*fake\/m1/],
    [project, ["--agent", "plann"], /no agent "plann".*plan/],
    [withoutWeft(host, flow, { model: "groq/llama" }), [], /no key for the provider "groq"/],
  ]
  // v2 starts without a configuration file that it cannot read.
  if (host.version === "v1") cases.push([withoutWeft(host, { ...flow, "opencode.json": "{ no" }), [], /opencode\.json/])
  for (const [where, flags, line] of cases) {
    const { code, stdout, stderr, processes } = await weft(where, ["run", "flow.js", ...flags])
    assert.deepEqual([code, stdout, processes], [1, "", []], stderr)
    assert.match(stderr, /^weft: .*\n$/)
    assert.match(stderr, line)
  }
  assert.deepEqual(host.model.asked("never asked"), [])
})
