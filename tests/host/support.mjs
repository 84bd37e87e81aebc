import { execFileSync } from "node:child_process"
import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { fileURLToPath, pathToFileURL } from "node:url"

export const root = fileURLToPath(new URL("../..", import.meta.url))

const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "weft-host-")))
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }))

export const tempDir = () => fs.mkdtempSync(path.join(scratch, "t"))

/** Bundles plugin-js/host/NAME.ts as the build would, and returns the file's URL. */
export function compile(name, dir = scratch) {
  const file = path.join(dir, `${path.basename(name)}.js`)
  fs.writeFileSync(path.join(dir, "package.json"), '{"type":"module"}')
  fs.writeFileSync(file, execFileSync("node", ["build/bundle.mjs", `plugin-js/host/${name}.ts`], { cwd: root }))
  return pathToFileURL(file).href
}

/** Lays out plugin-js/host/engine.ts beside the shipped workers and modules, and returns its URL. */
export function shippedHost(dir = tempDir()) {
  const workers = ["engine", "sandbox", "mirror"].map((name) => `${name}-worker.js`)
  for (const file of [...workers, "engine.wasm", "sandbox.wasm", "standby.json", "skill/SKILL.md"]) {
    if (!fs.existsSync(path.join(dir, file))) fs.cpSync(path.join(root, "dist", file), path.join(dir, file))
  }
  return compile("engine", dir)
}

/** The same with an engine that obeys the test. */
export function puppetHost() {
  const dir = tempDir()
  const overlay = path.join(dir, "overlay.json")
  fs.writeFileSync(
    overlay,
    JSON.stringify({ Replace: { "wasm/internal/program/program.go": "tests/host/testdata/puppet.go" } }),
  )
  const flags = ["-buildmode=c-shared", "-trimpath", "-overlay", overlay, "-o", path.join(dir, "engine.wasm")]
  execFileSync("go", ["build", ...flags, "./wasm/engine"], {
    cwd: root,
    env: { ...process.env, GOOS: "wasip1", GOARCH: "wasm" },
  })
  return shippedHost(dir)
}

export async function until(condition) {
  for (let tries = 0; tries < 1000; tries++) {
    const value = await condition()
    if (value) return value
    await sleep(20)
  }
  throw new Error(`never happened: ${condition}`)
}

/** Waits for a program to write its pid to a file. */
export const pidIn = (file) => until(() => fs.existsSync(file) && Number(fs.readFileSync(file, "utf8")))

/** Waits until no thread of this process computes. CPU time, unlike the clock, is the same on a busy machine. */
export const cpuSettles = () =>
  until(async () => {
    const before = process.cpuUsage()
    await sleep(400)
    const { user, system } = process.cpuUsage(before)
    return user + system < 10_000
  })
