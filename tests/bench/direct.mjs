// What a script's commands are measured against: the same work with nothing of Weft.
import { execFile, execFileSync } from "node:child_process"
import fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { promisify } from "node:util"

const run = promisify(execFile)

export async function timed(work) {
  const began = performance.now()
  await work()
  return performance.now() - began
}

/** Makes a repository with this many committed files, a hundred to a folder. */
export async function repository(directory, files) {
  for (let i = 0; i < files; i++) {
    const folder = `${directory}/${Math.floor(i / 100)}`
    fs.mkdirSync(folder, { recursive: true })
    fs.writeFileSync(`${folder}/${i}.txt`, `Line of file ${i}\n`.repeat(50))
  }
  // git reads a file again and again if it is as new as the index.
  await sleep(1100)
  const author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-q", "-m", "Start"],
  ])
    execFileSync("git", [...author, ...args], { cwd: directory })
}

export function spawnMs(cwd, shell, count, concurrency) {
  let left = count
  async function work() {
    while (left-- > 0) await run(shell, ["-c", "true"], { cwd })
  }
  return timed(() => Promise.all(Array.from({ length: concurrency }, work)))
}

/** The least that names a working tree's content: a copy of the index, brought up to date and written as a tree. */
export function fingerprintMs(cwd) {
  const env = { ...process.env, GIT_INDEX_FILE: `${cwd}/.git/bench-index` }
  return timed(async () => {
    fs.copyFileSync(`${cwd}/.git/index`, env.GIT_INDEX_FILE)
    await run("git", ["add", "--all"], { cwd, env })
    await run("git", ["write-tree"], { cwd, env })
  })
}
