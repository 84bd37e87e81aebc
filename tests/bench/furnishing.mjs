// What a large node_modules adds to the start of a worktree agent, against cp.
import { execFile } from "node:child_process"
import fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { promisify } from "node:util"
import { timed } from "./direct.mjs"
import { median, medians, repeat } from "./figures.mjs"

const run = promisify(execFile)
const CLONE = process.platform === "darwin" ? "-c" : "--reflink=auto"
const AGENTS = 4
const POLL_MS = 20
const ONE_BY_ONE = `for (let i = 0; i < n; i++) await agent("Task " + i, { isolation: "worktree" }); return n`

/** Packages of 30 files in three folders, from 0.5 to 10 KB. */
function install(modules, files) {
  for (let i = 0; i < files; i++) {
    const folder = `${modules}/package-${Math.floor(i / 30)}/lib-${i % 3}`
    fs.mkdirSync(folder, { recursive: true })
    fs.writeFileSync(`${folder}/${i}.js`, "x".repeat(500 + ((i * 37) % 9500)))
  }
}

/** How long the first agent waits for its worktree, how long the later ones do, and the engine's slowest answer meanwhile. */
async function waits(host, folder, work) {
  const waited = []
  let [since, blockMs] = [performance.now(), 0]
  host.work = ({ directory }) => {
    waited.push(performance.now() - since)
    work?.(`${directory}/node_modules`)
    since = performance.now()
  }
  const running = host.run(ONE_BY_ONE, AGENTS)
  while (waited.length < AGENTS) {
    blockMs = Math.max(blockMs, await timed(() => host.line.request({ session: "other", step: {} }).response))
    await Promise.race([running, sleep(POLL_MS)])
  }
  await running
  while (fs.readdirSync(`${folder}/opencode-weft/isolation`).length > 0) await sleep(POLL_MS)
  return { first: waited[0], later: median(waited.slice(1)), blockMs }
}

/** Each agent finds what the one before has spoilt put right. */
function spoil(modules) {
  const [changed, removed, added] = ["package-0/lib-0/0.js", "package-1", "added"].map((name) => `${modules}/${name}`)
  if (fs.statSync(changed).size !== 500 || !fs.existsSync(removed) || fs.existsSync(added))
    throw new Error(`${modules} is not as the user's`)
  fs.appendFileSync(changed, "x")
  fs.renameSync(removed, added)
}

export async function againstCp(host, folder, files, rounds) {
  const [modules, aside] = [`${folder}/project/node_modules`, `${folder}/aside`]
  fs.appendFileSync(`${folder}/project/.git/info/exclude`, "node_modules/\n")
  install(aside, files)
  await waits(host, folder)
  // Writing back what came before would slow whichever goes next.
  const calm = () => run("sync")
  const round = async () => {
    await calm()
    const without = await waits(host, folder)
    const cpMs = await timed(() => run("cp", ["-a", CLONE, aside, `${folder}/cp-${crypto.randomUUID()}`]))
    fs.renameSync(aside, modules)
    await calm()
    const { first, later, blockMs } = await waits(host, folder, spoil)
    fs.renameSync(modules, aside)
    return { cpMs, newMs: first - without.first, reusedMs: later - without.later, blockMs }
  }
  return medians(await repeat(rounds, round))
}

/** The rows, given main.mjs's ways to measure and to print. */
export async function furnishingRows(inRepository, row, { ms, times }) {
  const { cpMs, newMs, reusedMs, blockMs } = await inRepository(100, "furnishing", 30_000, 3)
  const what = "A `node_modules` of 30,000 files"
  const detail = (weftMs) => `${ms(weftMs)} against ${ms(cpMs)}`
  const blocked = `the engine answers within ${ms(blockMs)} meanwhile`
  row(`${what} in a new worktree, against \`cp -a ${CLONE}\``, times, newMs / cpMs, 1.2, `${detail(newMs)}; ${blocked}`)
  row(`${what} in a reused worktree, against the same`, times, reusedMs / cpMs, 0.2, detail(reusedMs))
}
