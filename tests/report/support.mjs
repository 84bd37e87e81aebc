import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { fileURLToPath } from "node:url"
import { chromium } from "playwright-core"

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url))

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"]
  const onPath = process.env.PATH.split(path.delimiter).flatMap((dir) => names.map((name) => path.join(dir, name)))
  return process.env.CHROMIUM ?? onPath.find(fs.existsSync) ?? assert.fail("put chromium on PATH, or set CHROMIUM")
}

export const launch = () => chromium.launch({ executablePath: findChromium() })
