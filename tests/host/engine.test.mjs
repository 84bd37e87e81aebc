import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import fs from "node:fs"
import { beforeEach, test } from "node:test"
import { decodeMulti, encode } from "@msgpack/msgpack"
import { compile, cpuSettles, pidIn, puppetHost, tempDir, until } from "./support.mjs"

const url = puppetHost()
const { attach } = await import(url)
const { processStamp } = await import(compile("process-stamp"))
const opening = { directory: "/p", project: "/p", hostVersion: "2.0.0", options: "{}", oneShot: false }
const never = () => new Promise(() => {})

const logged = []
console.error = (line) => logged.push(line)
process.setMaxListeners(0)

// Each test gets an engine of its own, with no crashes on its record.
beforeEach(() => {
  for (const key of Object.getOwnPropertySymbols(globalThis)) {
    if (key.description?.startsWith("opencode-weft@")) delete globalThis[key]
  }
})

function open(carry = never, options = "{}") {
  const effects = []
  const attachment = attach({ ...opening, options }, (effect) => {
    effects.push(effect)
    return carry(effect)
  })
  const call = (name, input) => attachment.request({ tool: { name, input: JSON.stringify(input), agent: "" } }).response
  async function order(name, input) {
    const { text, error } = await call(name, input)
    if (error) throw new Error(error)
    return JSON.parse(text)
  }
  return { ...attachment, effects, call, order }
}

/** Opens a sandbox with a script, and returns functions that send it requests. */
async function sandbox(location, body, limits) {
  async function ask(request, rest) {
    const call = { sandbox: 1, request: Buffer.from(encode(request)).toString("base64"), ...rest }
    const { Notes, Trap, TimedOut } = (await location.order("effect", { sandbox: call })).Sandbox
    return { notes: [...decodeMulti(Buffer.from(Notes ?? "", "base64"))], trap: Trap, timedOut: TimedOut }
  }
  const text = Buffer.from(`export const meta = { name: "t", description: "t" }\n${body}`)
  const open = { memoryMB: 512, timeoutMs: 600_000, ...limits }
  const { notes, trap } = await ask({ inspect: { source: { file: "t.js", text } } }, { open })
  assert.deepEqual([trap, notes[0]?.inspection.problems], ["", []])
  return {
    start: () => ask({ start: { maxAgents: 1000 } }),
    settle: (id) => ask({ settle: { results: [{ id, value: "1", spent: 0 }] } }),
    close: () => location.order("effect", { sandbox: { sandbox: 1, close: true } }),
  }
}

test("copies of the module share one engine, and each location gets its own effects", async () => {
  const first = open(async () => ({ session: "first" }))
  fs.copyFileSync(new URL(url), new URL("copy.js", url))
  const second = (await import(new URL("copy.js", url).href)).attach(opening, never)
  assert.equal((await first.surface).dataDir, (await second.surface).dataDir)
  assert.equal((await first.order("effect", { describe: { session: "s" } })).Session, "first")
})

test("a throw becomes the reply's error", async () => {
  const location = open(({ show }) => {
    throw show.text ? new Error(show.text) : undefined
  })
  assert.equal((await location.order("effect", { show: { text: "refused" } })).Error, "refused")
  assert.equal((await location.order("effect", { show: {} })).Error, "undefined")
})

test("events of one turn share a batch, which a malformed field does not spoil", async () => {
  const location = open()
  await location.surface
  location.activity({ session: "s", kind: "usage", usage: { input: 1.6, output: Number.NaN, nanoUSD: 2 ** 40 } })
  location.activity({ session: "s", kind: "text", text: null, at: "soon", resources: ["a", 5], model: () => {} })
  location.activity({ session: "s", kind: "text", text: "half \ud83d" })
  await location.order("activities")
  const [batch, ...rest] = await location.order("activities")
  assert.deepEqual(rest, [])
  assert.deepEqual([batch[0].Usage.Input, batch[0].Usage.Output, batch[0].Usage.NanoUSD], [2, 0, 2 ** 40])
  assert.deepEqual([batch[1].Text, batch[1].At, batch[1].Resources, batch[1].Model], ["", 0, ["a"], null])
  assert.equal(batch[2].Text, "half \ufffd")
})

test("a large file passes through the module's growing memory", async () => {
  const location = open()
  const path = `${tempDir()}/large`
  const data = Buffer.alloc(5 << 20, "weft").toString("base64")
  await location.order("file", { verb: "write", path, data })
  assert.ok((await location.order("file", { verb: "read", path, length: 1 << 30 })).Data === data)
})

test("an alarm replaces the one before and is never early", async () => {
  const location = open()
  void location.call("alarm", Date.now() + 2 ** 40)
  const at = Date.now() + 300
  assert.ok((await location.order("alarm", at)) >= at)
  await location.call("trap")
})

test("closing a sandbox stops an endless loop, and the next one works", async () => {
  const location = open()
  const spinning = await sandbox(location, "while (true) {}")
  const started = spinning.start()
  await location.order("alarm", Date.now() + 300)
  await spinning.close()
  assert.equal((await started).trap, "the sandbox was closed")
  await cpuSettles()
  const next = await sandbox(location, "return 6 * 7")
  assert.deepEqual((await next.start()).notes, [{ returned: { value: "42" } }])
})

test("the allowance stops a loop, and the trap is repeated", async () => {
  const box = await sandbox(open(), "await agent('a'); while (true) {}", { timeoutMs: 1500 })
  assert.equal((await box.start()).notes[0].call.prompt, "a")
  const stopped = await box.settle(1)
  assert.equal(stopped.timedOut, true)
  assert.deepEqual(await box.settle(1), { ...stopped, notes: [] })
})

test("the memory limit holds", async () => {
  const script = "const kept = []; for (let i = 0; i < 100; i++) kept.push(new Uint8Array(1 << 20)); return 1"
  const location = open()
  const small = await sandbox(location, script, { memoryMB: 64 })
  assert.match((await small.start()).trap, /out of memory/)
  await small.close()
  // By now a spare with the small limit waits, which must not be used.
  await location.order("alarm", Date.now() + 300)
  assert.equal((await (await sandbox(location, script, { memoryMB: 256 })).start()).trap, "")
})

async function survives(crash, reason) {
  const dir = tempDir()
  const location = open(async ({ surface }) => (surface ? undefined : never()))
  const { dataDir } = await location.surface
  const spinning = (await sandbox(location, "while (true) {}")).start().catch((error) => ({ error: error.message }))
  const pending = [
    location.call("effect", { exec: { argv: ["sleep 600 & echo $! > pid; wait"], shell: true, dir } }),
    location.call("effect", { prompt: { session: "child" } }),
    location.call("effect", { ask: { session: "parent" } }),
  ]
  const pid = await pidIn(`${dir}/pid`)
  await location.order("activities")
  await crash(location)
  for (const { error } of await Promise.all([spinning, ...pending])) assert.match(error, reason)
  assert.match(logged.at(-1), reason)
  await until(() => processStamp(pid) === undefined)
  const { surface } = await until(() => location.effects.find((effect) => effect.surface))
  assert.notEqual(surface.dataDir, dataDir)
  const effect = (kind) => location.effects.find((effect) => effect[kind])
  assert.deepEqual(effect("interrupt").interrupt, { session: "child" })
  assert.deepEqual(effect("withdraw").withdraw, { ask: effect("ask").id })
  assert.equal(await location.order("activities"), null)
  await cpuSettles()
}

test("a trap fails what is pending, stops the engine's work and restarts it", () =>
  survives((location) => location.call("trap"), /Weft's engine stopped: .*panic: on purpose/s))

test("so does the death of its worker", async () => {
  const worker = new Promise((resolve) => process.once("worker", resolve))
  await survives(async () => (await worker).terminate(), /Weft's engine stopped: its worker exited/)
})

test("an engine that keeps crashing is left down", async () => {
  let starts = 0
  process.on("worker", () => starts++)
  const location = open(never, "trap")
  await assert.rejects(location.surface, /panic: cannot open/)
  for (let i = 0; i < 5; i++) assert.match((await location.call("activities")).error, /panic: cannot open/)
  await location.close({})
  assert.equal(starts, 3)
})

test("a module of another ABI version is refused", async () => {
  const dir = tempDir()
  fs.cpSync(new URL(".", url), dir, { recursive: true })
  const worker = fs.readFileSync(`${dir}/engine-worker.js`, "utf8")
  fs.writeFileSync(`${dir}/engine-worker.js`, worker.replace(/ABI_VERSION = \d+/, "ABI_VERSION = 0"))
  await assert.rejects(
    (await import(`${dir}/engine.js`)).attach(opening, never).surface,
    /ABI version \d+ and its host has 0/,
  )
})

test("the engine keeps a process alive only while it owes an answer", () => {
  const file = `${tempDir()}/idle.mjs`
  fs.writeFileSync(
    file,
    `import { attach } from ${JSON.stringify(url)}
    const { request } = attach(${JSON.stringify(opening)}, async () => {})
    const input = JSON.stringify({ sandbox: { sandbox: 1, open: { memoryMB: 512 } } })
    console.log((await request({ tool: { name: "effect", input } }).response).error ?? "answered")`,
  )
  const { status, stdout } = spawnSync(process.execPath, [file], { encoding: "utf8", timeout: 60_000 })
  assert.deepEqual([status, stdout], [0, "answered\n"])
})
