import assert from "node:assert/strict"
import { test } from "node:test"
import { compile, pidIn, tempDir, until } from "./support.mjs"

const { Programs } = await import(compile("programs"))
const { processStamp } = await import(compile("process-stamp"))
const programs = new Programs(() => {})
const dir = tempDir()

async function run(exec, id = 1) {
  const result = await programs.run(id, { dir, timeoutMs: 60_000, maxOutput: 1000, ...exec })
  return { ...result, stdout: result.stdout.toString(), stderr: result.stderr.toString() }
}
const shell = (line, rest, id) => run({ argv: [line], shell: true, ...rest }, id)
const ends = (pid) => until(() => processStamp(pid) === undefined)

function pidOf(output) {
  assert.match(output, /^[1-9]\d*\s*$/)
  return Number(output)
}

test("a program gets its folder and input, and gives its code and output", async () => {
  assert.deepEqual(await shell("pwd; cat >&2; exit 3", { stdin: Buffer.from("in") }), {
    code: 3,
    stdout: `${dir}\n`,
    stderr: "in",
    timedOut: false,
    truncated: false,
  })
})

test("arguments pass through no shell", async () => {
  assert.equal((await run({ argv: ["printf", "%s", "$(echo x); *"] })).stdout, "$(echo x); *")
})

test("variables are added and removed", async () => {
  process.env.WEFT_REMOVED = "here"
  const { stdout } = await run({ argv: ["env"], env: { WEFT_ADDED: "1", WEFT_REMOVED: "" }, maxOutput: 1 << 20 })
  assert.deepEqual(stdout.match(/^WEFT_(ADDED|REMOVED)=.*/gm), ["WEFT_ADDED=1"])
})

test("output past the cap is drained, and input that is not read is dropped", async () => {
  const result = await shell("head -c 5000000 /dev/zero", { maxOutput: 10, stdin: Buffer.alloc(5e6) })
  assert.deepEqual([result.code, result.stdout.length, result.truncated], [0, 10, true])
})

test("a program that cannot start is an error", async () => {
  await assert.rejects(run({ argv: ["weft-no-such-program"] }), /cannot run weft-no-such-program in /)
  await assert.rejects(run({ argv: ["true"], dir: `${dir}/none` }), /cannot run true in .*none/)
})

test("the time limit ends a program that ignores SIGTERM", async () => {
  const result = await shell("trap '' TERM; sleep 600", { timeoutMs: 200 })
  assert.deepEqual([result.code, result.timedOut], [-1, true])
})

test("cancel ends all that a program started", async () => {
  const running = shell("sleep 600 & echo $! > cancelled; wait", {}, 7)
  const pid = await pidIn(`${dir}/cancelled`)
  programs.cancel(7)
  const { code, timedOut } = await running
  assert.deepEqual([code, timedOut], [-1, false])
  await ends(pid)
})

test("a background process does not hold up the result", async () => {
  const { code, stdout, timedOut } = await shell("sleep 600 & echo $!")
  assert.deepEqual([code, timedOut], [0, false])
  await ends(pidOf(stdout))
})

test("nor does one that has left the group", async () => {
  const script = `const child = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "inherit" })
    child.unref()
    process.stdout.write(String(child.pid))`
  const { code, stdout } = await run({ argv: ["node", "-e", script] })
  process.kill(pidOf(stdout))
  assert.equal(code, 0)
})
