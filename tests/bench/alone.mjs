// One measurement of Weft without opencode, in a process of its own. It prints JSON.
//   bun alone.mjs HOST_URL FOLDER NAME [ARGUMENT...]
import fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { fingerprintMs, spawnMs } from "./direct.mjs"
import { everyTick, median, medians, privateMB, repeat } from "./figures.mjs"
import { againstCp } from "./furnishing.mjs"
import { afterChanges } from "./outside.mjs"
import { COMMANDS, FAN_OUT, INLINE_SCHEMA, READS, SEQUENTIAL } from "./scripts.mjs"
import { CONCURRENCY, SHELL, StandIn } from "./stand-in.mjs"
import { againstGit, checksInARow } from "./worktrees.mjs"

/** Longer than the host keeps an engine that is not used. */
const RELEASED_MS = 34_000
const [url, folder, name, ...numbers] = process.argv.slice(2)
const megabytes = () => (process.platform === "linux" ? privateMB() : process.memoryUsage.rss() / 1e6)
const baseline = megabytes()

const weft = { ...(await import(url)), ...(await import(new URL("standbys.js", url))) }
const host = new StandIn(weft, folder, name === "worktrees" ? 4 : CONCURRENCY)
await host.line.surface

/** Runs after a pause, in which the host readies a sandbox. */
const rested = (...run) => sleep(300).then(() => host.run(...run))
const warm = async (measure) => medians((await repeat(9, measure)).slice(4))
const thousand = (body) => warm(() => rested(body, 1000))

async function peak(work) {
  let most = 0
  const timer = setInterval(() => {
    most = Math.max(most, megabytes())
  }, 10)
  const result = await work()
  clearInterval(timer)
  return { ...result, peakMB: most - baseline }
}

function syncMs() {
  const file = fs.openSync(`${folder}/sync`, "a")
  const once = () => {
    const began = performance.now()
    fs.writeSync(file, "x".repeat(200))
    fs.fdatasyncSync(file)
    return performance.now() - began
  }
  return median(Array.from({ length: 200 }, once))
}

const measurements = {
  async engine() {
    const [fanOut, sequential] = [await thousand(FAN_OUT), await thousand(SEQUENTIAL)]
    host.answer = { ok: true, why: "it holds" }
    return { fanOut, sequential, schema: await thousand(INLINE_SCHEMA), syncMs: syncMs() }
  },

  resume: () =>
    warm(async () => rested(FAN_OUT, 1000, { resumeFromRunId: (await host.run(FAN_OUT, 1000)).runId, live: 0 })),

  commands: (count) =>
    warm(async () => ({
      spawnMs: await spawnMs(`${folder}/project`, SHELL, count, CONCURRENCY),
      fingerprintMs: await fingerprintMs(`${folder}/project`),
      runMs: (await rested(COMMANDS, count, { live: 0 })).ms,
      weftMs: Number(fs.readFileSync(`${folder}/commands-ms`, "utf8")),
    })),

  async reads(count) {
    const time = async (reads) => (await warm(() => rested(READS, reads, { live: 0 }))).ms
    return { readMs: ((await time(count + 1)) - (await time(1))) / count, syncMs: syncMs() }
  },

  outside: (agents, changed) => afterChanges(() => new StandIn(weft, folder), folder, agents, changed),

  worktrees: (rounds) => againstGit(host, folder, rounds),

  checks: (agents, seconds) => checksInARow(host, folder, agents, seconds),

  furnishing: (files, rounds) => againstCp(host, folder, files, rounds),

  async size(agents, resultBytes) {
    await repeat(2, () => host.run(FAN_OUT, 1000))
    host.answer = "x".repeat(resultBytes)
    return peak(() => rested(FAN_OUT, agents))
  },

  /** Stores copies of a real run, for `stored` to find. */
  async store(count) {
    const { runId } = await host.run(FAN_OUT, 10)
    await host.line.close({})
    const source = `${folder}/opencode-weft/parent/${runId}`
    for (let i = 1; i < count; i++) {
      const id = runId.slice(0, -4) + String(i).padStart(4, "0")
      fs.cpSync(source, source.replace(runId, id), { recursive: true })
      const record = `${source.replace(runId, id)}/run.json`
      fs.writeFileSync(record, fs.readFileSync(record, "utf8").replaceAll(runId, id))
    }
    return {}
  },

  async stored() {
    await host.call("workflow_control", { action: "list" }, "another")
    return peak(async () => {
      const began = performance.now()
      await host.call("workflow_control", { action: "list" })
      const ms = performance.now() - began
      await sleep(50)
      return { ms }
    })
  },

  async block() {
    let longestMs = 0
    const stop = everyTick((gap) => {
      longestMs = Math.max(longestMs, gap)
    })
    await host.run(FAN_OUT, 1000)
    stop()
    return { longestMs }
  },

  async idle() {
    await import("../../dist/server.js")
    await sleep(3000)
    const startedMB = megabytes() - baseline
    const { peakMB } = await peak(() => host.run(FAN_OUT, 1000))
    await sleep(RELEASED_MS)
    return { startedMB, peakMB, afterMB: megabytes() - baseline }
  },

  async runs(count) {
    await repeat(count, () => host.run(FAN_OUT, 100))
    await sleep(RELEASED_MS)
    return { addedMB: megabytes() - baseline }
  },
}

// An idle engine does not keep the process alive.
setInterval(() => {}, 60_000)
fs.writeSync(1, JSON.stringify(await measurements[name](...numbers.map(Number))))
process.exit()
