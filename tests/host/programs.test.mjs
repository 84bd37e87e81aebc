import assert from "node:assert/strict"
import { spawn } from "node:child_process"
import { once } from "node:events"
import fs from "node:fs"
import { test } from "node:test"
import { compile, pidIn, tempDir, until } from "./support.mjs"

const compiled = compile("programs")
const { Programs } = await import(compiled)
const { Excerpt } = await import(compile("excerpt"))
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
    stdoutCut: 0,
    stderrCut: 0,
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

test("an empty value can set a variable", async () => {
  const result = await shell("env | grep ^WEFT_EMPTY", { env: { WEFT_EMPTY: "" }, keepsEmpty: true })
  assert.equal(result.stdout, "WEFT_EMPTY=\n")
})

test("an excerpt is the head and the tail, however the stream is divided", () => {
  const stream = Buffer.from(Array.from({ length: 40 }, (_, i) => i))
  for (const [head, tail] of [
    [0, 0],
    [5, 0],
    [1, 1],
    [4, 3],
    [8, 8],
  ]) {
    for (let size = 1; size <= stream.length; size++) {
      const excerpt = new Excerpt(head, tail)
      for (let at = 0; at < stream.length; at += size) {
        excerpt.add(stream.subarray(at, at + size))
        const seen = [...stream.subarray(0, at + size)]
        const cut = seen.splice(head, Math.max(0, seen.length - head - tail)).length
        assert.deepEqual([[...excerpt.bytes()], excerpt.cut], [seen, cut])
      }
    }
  }
})

test("a flood keeps its head and tail, and the rest is counted", async () => {
  const line = "printf first; head -c 300000000 /dev/zero; printf final; printf 0123456789ab >&2"
  const result = await shell(line, { maxOutput: 10, keepsEnd: true })
  assert.deepEqual([result.stdout, result.stdoutCut], ["firstfinal", 300_000_000])
  assert.deepEqual([result.stderr, result.stderrCut, result.truncated], ["01234789ab", 2, true])
})

test("a command line that is too long for the system is a short error", async () => {
  await assert.rejects(shell(`: ${"x".repeat(4 << 20)}`), ({ message }) => {
    assert.match(message, /^cannot run : x+… in .*: its arguments and environment are longer than the system allows/)
    return message.length < 500
  })
})

/** A process of this runtime that runs `body` with `run(line, tethered)`, in a worker as the engine does. */
function hostOf(name, body) {
  fs.writeFileSync(
    `${dir}/${name}.mjs`,
    `import { isMainThread, Worker } from "node:worker_threads"
    import { Programs } from ${JSON.stringify(compiled)}
    const programs = new Programs(() => {})
    const run = (line, tethered) =>
      programs.run(1, { argv: [line], shell: true, dir: ${JSON.stringify(dir)}, timeoutMs: 0, maxOutput: 9, tethered })
    if (isMainThread) new Worker(new URL(import.meta.url))
    else { ${body} }`,
  )
  return spawn(process.execPath, [`${dir}/${name}.mjs`], { stdio: "inherit" })
}

test("SIGKILL of a host that is too busy for its event loop ends its tethered programs, and no others", async () => {
  const host = hostOf(
    "killed",
    `await run("sleep 600 >/dev/null 2>&1 & echo $! > finished", true)
    run("trap '' TERM; sleep 600 & echo $! > stubborn; wait", true)
    run("echo $$ > plain; exec sleep 600", true)
    run("echo $$ > loose; exec sleep 600", false)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)`,
  )
  const names = ["finished", "stubborn", "plain", "loose"]
  const [finished, stubborn, plain, loose] = await Promise.all(names.map((name) => pidIn(`${dir}/${name}`)))
  host.kill("SIGKILL")
  await Promise.all([ends(stubborn), ends(plain)])
  for (const pid of [finished, loose]) {
    assert.notEqual(processStamp(pid), undefined)
    process.kill(pid)
  }
})

test("the watchdog does not keep its host alive", async () => {
  assert.deepEqual(await once(hostOf("done", `await run("true", true)`), "exit"), [0, null])
})

test("programs share one watchdog, which goes away when idle", { skip: process.platform !== "linux" }, async () => {
  const read = (pid, file) => {
    try {
      return fs.readFileSync(`/proc/${pid}/${file}`, "utf8")
    } catch {
      return ""
    }
  }
  const isOurs = (pid) => read(pid, "status").includes(`PPid:\t${process.pid}\n`)
  const watchdogs = () =>
    fs.readdirSync("/proc").filter((pid) => isOurs(pid) && read(pid, "cmdline").includes("weft-watchdog"))
  const running = [8, 9].map((id) => shell("sleep 600", { tethered: true }, id))
  assert.equal(await until(() => watchdogs().length), 1)
  for (const id of [8, 9]) programs.cancel(id)
  await Promise.all(running)
  await until(() => watchdogs().length === 0)
})
