import assert from "node:assert/strict"
import { execFileSync, spawnSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"
import { chromium } from "playwright-core"

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url))

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"]
  const onPath = process.env.PATH.split(path.delimiter).flatMap((dir) => names.map((name) => path.join(dir, name)))
  return process.env.CHROMIUM ?? onPath.find(fs.existsSync) ?? assert.fail("put chromium on PATH, or set CHROMIUM")
}

export const launch = () => chromium.launch({ executablePath: findChromium() })

/** Makes a dry run in a folder, which also holds its data. Gives its ID. */
export function dryRunIn(folder, body, { meta, mock = [], flags = [] } = {}) {
  const header = `export const meta = ${JSON.stringify({ name: "test", description: "A test", ...meta })}\n`
  fs.writeFileSync(path.join(folder, "script.js"), header + body)
  fs.writeFileSync(path.join(folder, "mock.json"), JSON.stringify(mock))
  const args = [CLI, "dry-run", "script.js", "--mock", "mock.json", "--data-dir", "data", "--json", ...flags]
  const env = { ...process.env, OPENCODE_WORKFLOW_MAX_AGENTS: "10000" }
  return JSON.parse(spawnSync(process.execPath, args, { cwd: folder, env, maxBuffer: 1 << 26 }).stdout).runId
}

/** Writes the report of such a run, or of one of the host that has this `env`. Gives its URL. */
export function writeReport(folder, runId, env) {
  const file = path.join(folder, `${runId}.html`)
  const args = [CLI, "report", runId, "-o", file, ...(env ? [] : ["--data-dir", "data"])]
  execFileSync(process.execPath, args, { cwd: folder, env })
  return pathToFileURL(file).href
}
