// Runs this folder's tests on the Bun inside opencode, whose workers and wasm differ from Node's.
import { spawnSync } from "node:child_process"
import fs from "node:fs"
import { binary } from "../e2e/package.mjs"

const here = new URL(".", import.meta.url)
const env = { ...process.env, BUN_BE_BUN: "1" }
// One process a file, as under Node: some tests measure the CPU time of the whole process.
for (const file of fs.readdirSync(here).filter((name) => name.endsWith(".test.mjs"))) {
  const { status } = spawnSync(binary("v2"), ["test", "--timeout", "120000", `./${file}`], {
    cwd: here,
    env,
    stdio: "inherit",
  })
  if (status !== 0) process.exitCode = 1
}
