// The end of a worktree: its files serve the next agent, and what opencode started for it ends.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { gate, test, until } from "../e2e/suite.mjs"

/** An MCP server with one tool, which logs its process and its folder, and is slow to start. */
const SERVER = `import fs from "node:fs"
import readline from "node:readline"
fs.appendFileSync(process.argv[2], JSON.stringify({ pid: process.pid, folder: process.cwd() }) + "\\n")
const results = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } }),
  "tools/list": () => ({ tools: [{ name: "ping", description: "Pings", inputSchema: { type: "object", properties: {} } }] }),
}
await new Promise((resolve) => setTimeout(resolve, 1000))
readline.createInterface({ input: process.stdin }).on("close", process.exit).on("line", (line) => {
  const { id, method, params } = JSON.parse(line)
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method]?.(params) ?? {} }))
})`

function isAlive({ pid }) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

/** A project with that server. `servers` gives the folder of each that runs in a worktree. */
function withServer(host) {
  const dir = fs.mkdtempSync(path.join(host.root, "mcp-"))
  const [program, log] = [path.join(dir, "server.mjs"), path.join(dir, "log")]
  fs.writeFileSync(program, SERVER)
  fs.writeFileSync(log, "")
  const s = { type: "local", command: [process.execPath, program, log] }
  const mcp = host.version === "v1" ? { s } : { servers: { s: { ...s, codemode: false } } }
  const project = host.project({ config: { mcp } })
  const started = () => fs.readFileSync(log, "utf8").split("\n").filter(Boolean).map(JSON.parse)
  const folders = () => started().flatMap((server) => (isAlive(server) ? [server.folder] : []))
  return { project, folders, servers: () => folders().filter((folder) => folder !== project.directory) }
}

test("W47 the next agent gets a worktree's files, reset, and the last one's session cannot write there", async (host) => {
  const project = host.project({ files: { "src/a.txt": "a\n", ".gitignore": "*.log\n" } })
  const hold = gate()
  const look = "pwd; stat -c %i:%z src/a.txt 2>/dev/null || stat -f %i:%c src/a.txt"
  host.model.on("the first tenant", ({ step, last }) =>
    step ? last : host.shell(`echo 1 | tee one.txt >junk.log; ${look}`),
  )
  host.model.on("the second tenant", ({ step, last }) => {
    return step ? last : { ...host.shell(`${look}; ls . src; git status --short`), hold }
  })
  const chat = await project.chat()
  const { runId } = await chat.launch(`const options = { isolation: "worktree", merge: true }
    return [await agent("the first tenant", options), await agent("the second tenant", options)]`)
  await host.model.first("the second tenant")

  const { session, last } = host.model.asked("the first tenant").at(-1)
  const [oldPath, file] = last.trim().split("\n")
  const attempts = [
    host.shell("echo late >src/by-command"),
    host.write("src/by-name", "late"),
    host.write(`${oldPath}/src/by-path`, "late"),
  ]
  host.model.onSession(session, () => attempts.shift() ?? "tried")
  assert.equal(fs.existsSync(oldPath), false)
  if (host.version === "v1") {
    // v1 runs no turn in a folder that is gone, so it gets an empty one.
    fs.mkdirSync(oldPath)
    await project.api("POST", `/session/${session}/message`, { parts: [{ type: "text", text: "Again." }] })
  } else {
    await project.client.prompt(session, "Again.")
    await project.client.idle(session)
  }
  assert.equal(fs.readFileSync(`${oldPath}/src/by-path`, "utf8"), "late")
  hold.open()
  const { result, text } = await chat.notified(runId)

  const [newPath, sameFile, ...listing] = result[1].trim().split("\n")
  assert.deepEqual([newPath, sameFile], [oldPath.replace(/0$/, "1"), file])
  assert.deepEqual(listing, [".:", "one.txt", "opencode.json", "src", "", "src:", "a.txt", "?? one.txt"])
  assert.equal(project.git("status", "--short"), "?? one.txt\n")
  assert.doesNotMatch(text, /kept/)
  const isolation = path.join(oldPath, "../../isolation")
  await until("the spare files to go", () => !fs.readdirSync(isolation).some((name) => name.startsWith(runId)))
})

test("W49 a worktree's MCP servers and branch are given up after each turn, and are back for the next", async (host) => {
  const { project, servers, folders } = withServer(host)
  const between = gate()
  host.model.on("take a turn", async ({ step, last }) => {
    if (step % 2 === 1) return last
    await until("the worktree's server", () => servers().length === 1)
    return host.shell(step ? "git branch --show-current" : "git switch -qc topic; echo 1 >one.txt")
  })
  host.model.on("in between", { text: "go on", hold: between })
  const chat = await project.chat()
  const { runId } = await chat.launch(`const turn = () => agent("take a turn", { thread: "t", isolation: "worktree" })
    await turn(); await agent("in between"); return turn()`)
  await host.model.first("in between")
  await until("the server to end between turns", () => servers().length === 0)
  assert.doesNotMatch(project.git("worktree", "list"), /topic/)
  between.open()
  const { result, text } = await chat.notified(runId)

  assert.equal(result.trim(), "topic")
  const offered = host.model.asked("take a turn").map(({ tools }) => /ping/.test(tools))
  assert.deepEqual(offered, [true, true, true, true])
  assert.match(text, /kept in the worktree/)
  await until("the kept worktree's server to end", () => servers().length === 0)
  assert.deepEqual(folders(), [project.directory])
  project.git("switch", "-q", "topic")
})
