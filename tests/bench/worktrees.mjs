// Merging agents in a large repository, and the bare git that they are measured against.
import { execFile } from "node:child_process"
import fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { promisify } from "node:util"
import { timed } from "./direct.mjs"
import { medians, repeat } from "./figures.mjs"
import { merging } from "./scripts.mjs"

const run = promisify(execFile)
const POLL_MS = 10

/** Adds worktrees and then removes them, one after another, since git cannot do two at once. */
function bareMs(folder, count) {
  const git = (...args) => run("git", ["worktree", ...args], { cwd: `${folder}/project` })
  return timed(async () => {
    for (let i = 0; i < count; i++) await git("add", "--quiet", "--detach", `${folder}/bare-${i}`)
    for (let i = 0; i < count; i++) await git("remove", "--force", `${folder}/bare-${i}`)
  })
}

/** Times a run whose agents each add a line to a file of their own, and then the removal of their worktrees. */
async function merge(host, folder, agents, body, beforeAnswer) {
  const line = `${crypto.randomUUID()}\n`
  const fileOf = (directory, task) => `${directory}/${task}/${task * 100}.txt`
  host.work = async ({ session, text, directory }) => {
    const file = fileOf(directory, Number(text.match(/Task (\d+)/)[1]))
    await host.admit(session, "edit", { path: file })
    fs.appendFileSync(file, line)
    await beforeAnswer?.()
  }
  const left = () => ["worktrees", "isolation"].flatMap((name) => fs.readdirSync(`${folder}/opencode-weft/${name}`))
  const runMs = await timed(() => host.run(body, agents))
  const removalMs = await timed(async () => {
    for (let waited = 0; left().length > 0; waited += POLL_MS) {
      if (waited > 120_000) throw new Error(`these stay: ${left()}`)
      await sleep(POLL_MS)
    }
  })
  for (let task = 0; task < agents; task++) {
    if (!fs.readFileSync(fileOf(`${folder}/project`, task), "utf8").endsWith(line))
      throw new Error(`task ${task} is not merged`)
  }
  return { ms: runMs + removalMs, runMs }
}

/** Bare git, four agents and forty take turns. */
export async function againstGit(host, folder, rounds) {
  const round = async () => {
    const bare = await bareMs(folder, 4)
    const four = await merge(host, folder, 4, merging())
    const forty = await merge(host, folder, 40, merging())
    return { bareMs: bare, fourMs: four.ms, fourRunMs: four.runMs, fortyMs: forty.ms, fortyRunMs: forty.runMs }
  }
  return medians(await repeat(rounds, round))
}

/** Has agents with one check answer at the same moment, and counts the runs of it and the longest chain of those. */
export async function checksInARow(host, folder, agents, seconds) {
  const log = `${folder}/checks`
  const check = `echo begin $$ >>${JSON.stringify(log)}; sleep ${seconds}; echo end $$ >>${JSON.stringify(log)}`
  const { promise: together, resolve } = Promise.withResolvers()
  let ready = 0
  await merge(host, folder, agents, merging({ verifyDiff: { check } }), () => {
    if (++ready === agents) resolve()
    return together
  })
  const places = new Map()
  let chain = 0
  for (const [, event, pid] of fs.readFileSync(log, "utf8").matchAll(/(\w+) (\d+)/g)) {
    if (event === "begin") places.set(pid, chain + 1)
    else chain = Math.max(chain, places.get(pid))
  }
  return { chain, runs: places.size }
}
