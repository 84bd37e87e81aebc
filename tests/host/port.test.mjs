import assert from "node:assert/strict"
import { execFile } from "node:child_process"
import { test } from "node:test"
import { promisify } from "node:util"
import { claimPort } from "../e2e/port.mjs"

test("a port that the rig has claimed goes to nobody else, though nothing listens on it yet", async () => {
  const ours = await Promise.all(Array.from({ length: 20 }, claimPort))
  const module = JSON.stringify(import.meta.resolve("../e2e/port.mjs"))
  const other = `import(${module}).then((m) => m.claimPort()).then((port) => console.log(String(port)))`
  const { stdout } = await promisify(execFile)("node", ["-e", other])
  assert.match(stdout, /^\d+\n$/)
  assert.equal(new Set([...ours, Number(stdout)]).size, 21)
})
