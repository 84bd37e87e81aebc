// The weft command as a process. What it prints is tested in tests/cli.
import assert from "node:assert/strict"
import { spawn } from "node:child_process"
import { once } from "node:events"
import fs from "node:fs"
import { text } from "node:stream/consumers"
import { test } from "node:test"
import { root, tempDir, until } from "./support.mjs"

function dryRun(body, { stdout = "pipe", cli = `${root}dist/cli.js` } = {}) {
  const dir = tempDir()
  fs.writeFileSync(`${dir}/t.js`, `export const meta = { name: "t", description: "t" }\n${body}`)
  const args = [cli, "dry-run", "t.js", "--json", "--data-dir", "data"]
  const child = spawn(process.execPath, args, { cwd: dir, stdio: ["ignore", stdout, "pipe"] })
  const ended = Promise.all([once(child, "exit"), text(child.stderr)])
  return { child, dir, ending: ended.then(([[code, signal], stderr]) => ({ code, signal, stderr })) }
}

const LARGE = 'return "x".repeat(3e6)'

test("a pipe gets all of a large output", async () => {
  const { child, ending } = dryRun(LARGE)
  assert.equal(JSON.parse(await text(child.stdout)).result.length, 3e6)
  assert.deepEqual(await ending, { code: 0, signal: null, stderr: "" })
})

test("a reader that leaves early is no failure", async () => {
  const { child, ending } = dryRun(LARGE)
  child.stdout.once("data", () => child.stdout.destroy())
  assert.deepEqual(await ending, { code: 0, signal: null, stderr: "" })
})

test("output that cannot be stored is one", { skip: !fs.existsSync("/dev/full") }, async () => {
  const { code, stderr } = await dryRun("return 1", { stdout: fs.openSync("/dev/full", "w") }).ending
  assert.equal(code, 1)
  assert.match(stderr, /^weft: cannot write the output: ENOSPC.*\n$/)
})

test("Ctrl-C ends a script that spins", async () => {
  const { child, dir, ending } = dryRun("while (true) {}")
  await until(() => fs.readdirSync(dir, { recursive: true }).some((name) => name.endsWith("run.json")))
  child.kill("SIGINT")
  assert.deepEqual(await ending, { code: null, signal: "SIGINT", stderr: "" })
})

test("a broken installation gets one line", async () => {
  const cli = `${tempDir()}/cli.mjs`
  fs.copyFileSync(`${root}dist/cli.js`, cli)
  const { code, stderr } = await dryRun("return 1", { cli }).ending
  assert.equal(code, 1)
  assert.match(stderr, /^weft: .*engine\.wasm.*\n$/)
})
