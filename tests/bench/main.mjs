// Prints the table of docs/performance.md.
//   node tests/bench/main.mjs [GROUP...]
import { execFile, execFileSync } from "node:child_process"
import fs from "node:fs"
import os from "node:os"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { binary } from "../e2e/package.mjs"
import { compile, root, shippedHost, tempDir } from "../host/support.mjs"
import { cutOff } from "./cutoff.mjs"
import { repository } from "./direct.mjs"
import { medians, repeat } from "./figures.mjs"
import { forks } from "./forks.mjs"
import { furnishingRows } from "./furnishing.mjs"
import { launch, manyRuns, overhead } from "./hosted.mjs"
import { report } from "./report.mjs"
import { terminal } from "./terminal.mjs"

const BUN = { ...process.env, BUN_BE_BUN: "1" }
const url = shippedHost()
compile("../adapter/standbys", fileURLToPath(new URL(".", url)))

// The journals go beside the checkout, because a temporary folder may be in memory.
fs.mkdirSync(`${root}.cache`, { recursive: true })
const disk = fs.mkdtempSync(`${root}.cache/bench-`)
process.on("exit", () => fs.rmSync(disk, { recursive: true }))
const folder = () => fs.mkdtempSync(`${disk}/`)

async function aloneIn(folder, ...measurement) {
  const args = [`${root}tests/bench/alone.mjs`, url, folder, ...measurement.map(String)]
  const env = { ...BUN, HOME: folder, XDG_DATA_HOME: folder, GIT_CEILING_DIRECTORIES: disk }
  return JSON.parse((await promisify(execFile)(binary("v2"), args, { env })).stdout)
}
const alone = (...measurement) => aloneIn(folder(), ...measurement)

async function inRepository(files, ...measurement) {
  const at = folder()
  await repository(`${at}/project`, files)
  return aloneIn(at, ...measurement)
}

const round = (value) => Number(value.toPrecision(value >= 100 ? 3 : 2))
const ms = (value) => (value >= 1000 ? `${(value / 1000).toFixed(1)} s` : `${round(value)} ms`)
const mb = (value) => `${Math.round(value)} MB`
const whole = (value) => value.toLocaleString("en")
const times = (value) => `${value.toFixed(2)} ×`
const cpu = ({ cpuMs }, count = 1) => `${ms(cpuMs / count)} of CPU`

const range = (unit, [least, most], count = 1) => `${unit(least / count)} to ${unit(most / count)}`

function row(measure, unit, value, target, detail = "") {
  const verdict = value <= target ? "met" : "**missed**"
  console.log(`| ${measure} | ${unit(value)} | ${unit(target)} | ${verdict} | ${detail} |`)
}

function growth(what, small, large) {
  row(`${what}: time`, times, large.ms / small.ms, 10, `${ms(large.ms)} against ${ms(small.ms)}`)
  row(`${what}: memory`, times, large.peakMB / small.peakMB, 10, `${mb(large.peakMB)} against ${mb(small.peakMB)}`)
}

const groups = {
  async overhead() {
    for (const version of ["v2", "v1"]) {
      const { bareMs, weftMs, ratio, spread, cpuRatio } = await overhead(version, 7)
      const detail = `${range(times, spread.ratio)}; ${ms(weftMs)} against ${ms(bareMs)}; ${times(cpuRatio)} the CPU`
      row(`200 agents, 16 at once, against bare opencode ${version}`, times, ratio, 1.05, detail)
    }
  },

  async report() {
    const [small, large] = await report(folder)
    for (const [act, what] of Object.entries({ open: "opening", filter: "filtering" })) {
      const detail = `${ms(large[act])} against ${ms(small[act])}`
      row(`The report of 10,000 agents against 1,000: ${what}`, times, large[act] / small[act], 12, detail)
    }
  },

  async engine() {
    const { fanOut, sequential, schema, syncMs } = await alone("engine")
    const each = (what, run, target, more = "") =>
      row(
        `Engine, per agent: ${what}`,
        ms,
        run.ms / 1000,
        target,
        `${range(ms, run.spread.ms, 1000)}; ${cpu(run, 1000)}${more}`,
      )
    each("fan-out", fanOut, 0.3)
    each("sequential", sequential, 0.6, `; one sync takes ${ms(syncMs)}`)
    each("inline schema", schema, 0.4)
  },

  async resume() {
    const resumed = await alone("resume")
    row("Resume of 1,000 cached agents", ms, resumed.ms, 100, `${range(ms, resumed.spread.ms)}; ${cpu(resumed)}`)
  },

  async outside() {
    const { rerun, findMs, statusMs } = await inRepository(20_000, "outside", 200, 3)
    row("Agents rerun after 3 of 200 reviewed files change", whole, rerun, 3)
    const detail = `${ms(findMs)} against ${ms(statusMs)}`
    row("Finding the outside changes among 20,000 files, against `git status`", times, findMs / statusMs, 2, detail)
  },

  async cutoff() {
    for (const version of ["v2", "v1"]) {
      const { measure, value, target, note } = await cutOff(version)
      row(measure, whole, value, target, note)
    }
  },

  async errands() {
    for (const files of [100, 20_000]) {
      const { weftMs, runMs, spawnMs, fingerprintMs } = await inRepository(files, "commands", 200)
      const measure = `200 commands among ${whole(files)} files, against 1.5 times their spawning and two fingerprints`
      const detail = `${ms(weftMs)} in a run of ${ms(runMs)}; spawning takes ${ms(spawnMs)}, and a fingerprint ${ms(fingerprintMs)}`
      row(measure, times, weftMs / (1.5 * spawnMs + 2 * fingerprintMs), 1, detail)
    }
    const { readMs, syncMs } = await inRepository(100, "reads", 1000)
    row("Added by each `readFile`, one after another", ms, readMs, 1, `one sync takes ${ms(syncMs)}`)
  },

  async worktrees() {
    const { bareMs, fourMs, fourRunMs, fortyMs, fortyRunMs } = await inRepository(20_000, "worktrees", 5)
    const detail = (allMs, runMs) => `${ms(allMs)} against ${ms(bareMs)}; the result is there after ${ms(runMs)}`
    const against = "among 20,000 files, against bare git adding and removing four worktrees"
    row(`Four merging agents ${against}`, times, fourMs / bareMs, 1.2, detail(fourMs, fourRunMs))
    row(`Forty, four at once, ${against}`, times, fortyMs / bareMs, 3, detail(fortyMs, fortyRunMs))
  },

  async checks() {
    const { chain, runs } = await inRepository(20_000, "checks", 16, 5)
    row(
      "Checks run one after another for 16 independent changes that finish together",
      whole,
      chain,
      4,
      `${runs} runs in all`,
    )
  },

  furnishing: () => furnishingRows(inRepository, row, { ms, times }),

  async forks() {
    for (const version of ["v2", "v1"]) {
      for (const { protocol, forked, apart } of await forks(version, ["fake", "anthropic"])) {
        for (const [key, what] of Object.entries({ requests: "model requests", tokens: "uncached input tokens" })) {
          const measure = `10 forks of one reader of 20 files, against 10 readers, on ${version} (${protocol}): ${what}`
          row(measure, times, forked[key] / apart[key], 0.2, `${whole(forked[key])} against ${whole(apart[key])}`)
        }
      }
    }
  },

  async scale() {
    const base = await alone("size", 1000, 5000)
    growth("10,000 agents against 1,000", base, await alone("size", 10_000, 5000))
    growth("Results of 50 KB against 5 KB", base, await alone("size", 1000, 50_000))
    const stored = async (count, at = folder()) => aloneIn(at, "store", count).then(() => aloneIn(at, "stored"))
    growth("Listing 1,000 stored runs against 100", await stored(100), await stored(1000))
  },

  async launch() {
    for (const version of ["v2", "v1"]) {
      const { startMs, laterStartMs, bareMs, coldMs, warmMs, aboveMs, steps, spread } = await launch(version)
      const later = `${range(ms, spread.startMs)}; ${ms(laterStartMs)} at a later start`
      row(`Added to a project's first start on ${version}`, ms, startMs, 30, later)
      row(
        `Calls into a running engine for the model requests of a chat with no workflow, on ${version}`,
        whole,
        steps,
        0,
      )
      row(`Tool call to first child prompt on ${version}, cold`, ms, coldMs, 800, range(ms, spread.coldMs))
      const warm = `${range(ms, spread.aboveMs)}; ${ms(warmMs)} against ${ms(bareMs)}`
      row(`Tool call to first child prompt on ${version}, warm, above bare opencode`, ms, aboveMs, 30, warm)
    }
  },

  async many() {
    for (const version of ["v2", "v1"]) {
      const { oneMB, twentyMB, spread } = await manyRuns(version, 3)
      const detail = `${mb(twentyMB)} (${range(mb, spread.twentyMB)}) against ${mb(oneMB)} (${range(mb, spread.oneMB)})`
      row(`Peak memory above bare opencode ${version}: 20 runs at once against one`, times, twentyMB / oneMB, 3, detail)
    }
  },

  async terminal() {
    for (const version of ["v2", "v1"]) {
      const { bareMs, weftMs } = await terminal(version, 15)
      const measure = `\`weft run\` to its first child's request on ${version}, less opencode's own start`
      row(measure, ms, weftMs - bareMs, 1000, `${ms(weftMs)} against ${ms(bareMs)}`)
    }
  },

  async block() {
    const { longestMs } = medians(await repeat(3, () => alone("block")))
    row("Longest block of the host's thread in a cold run of 1,000 agents", ms, longestMs, 20)
  },

  async memory() {
    const [idle, few, many] = await Promise.all([alone("idle"), alone("runs", 5), alone("runs", 50)])
    row("Memory added when idle, before any run", mb, idle.startedMB, 10)
    row("Memory added when idle, after 1,000 agents", mb, idle.afterMB, 30)
    row("Memory added during a run of 1,000 agents", mb, idle.peakMB, 150)
    const detail = `${mb(many.addedMB)} against ${mb(few.addedMB)}`
    row("Memory after 50 runs of 100 agents, less that after 5", mb, Math.round(many.addedMB - few.addedMB), 0, detail)
  },

  async tarball() {
    const out = tempDir()
    execFileSync("go", ["run", "./build/release", "-o", out], { cwd: root })
    const tarball = fs.readdirSync(out).find((name) => name.endsWith(".tgz"))
    row("Packed tarball", (value) => `${value.toFixed(2)} MB`, fs.statSync(`${out}/${tarball}`).size / 1e6, 8)
  },
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(groups)
if (!chosen.every((name) => Object.hasOwn(groups, name))) {
  console.error(`the groups are: ${Object.keys(groups).join(" ")}`)
  process.exit(2)
}
const bun = execFileSync(binary("v2"), ["--version"], { env: BUN, encoding: "utf8" }).trim()
const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model}, ${os.type()} ${os.arch()}`
console.log(`Measured on ${machine}, Bun ${bun}. Load average at the start: ${os.loadavg()[0].toFixed(1)}.\n`)
console.log("| Measure | Result | Target, at most | | Detail |\n|---|---|---|---|---|")
for (const name of chosen) await groups[name]()
