// What worked against a released commit still works: that commit's own tests run against today's code.
// They hold its scripts, tool calls, options, RPC calls, flags, JSON fields and stored runs, and import Weft as another module.
import assert from "node:assert/strict"
import { execFileSync, spawnSync } from "node:child_process"
import fs from "node:fs"
import { describe, test } from "node:test"
import { root, tempDir } from "../host/support.mjs"

/** Each released commit, with those of its tests that pin what has since been changed on purpose. */
const RELEASES = {
  "3c7ae74": {
    "TestScenarios/D09-limits": "its fake shell does not know a check that runs in the configured shell",
    "TestScenarios/D10-context-diff": "a resume notices that the diff has changed",
    "TestScenarios/D11-rolling-wave": "rolling-wave has a task repaired before it gives it up",
    "TestScenarios/D12-feed": "it pins the format's number",
    "TestScenarios/P23-null": "an agent waits out a provider's 500",
    "TestScenarios/P36-concurrency": "at least four agents work at once by default",
    "TestScenarios/P42-nothing-to-resume": "an agent that was stopped can go on",
    "TestScenarios/P75-own-runs-only": "a session can read the project's other runs",
    "TestScenarios/W07-max-cost": "a model cannot resume its way past the option maxCost",
    "TestScenarios/W12-damaged-journal": "it pins a line's number",
    "TestScenarios/W12-full-disk": "an answer that could not be journaled is not paid for again",
    "TestScenarios/W12-newer-record": "it pins the format's number",
    "TestScenarios/W12-private-files": "it pins the format's number",
    "TestScenarios/X07-scoped-steering": "the refusal names the session that may steer",
  },
}

const IMPORTABLE = ["hostabi", "tests/harness", "tests/harness/machine", "wasm/native", "build/meter", "build/snapshot"]

const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8" })

function checkout(commit) {
  const dir = tempDir()
  run(root, "git", "archive", "--output", `${dir}/source.tar`, commit)
  run(dir, "tar", "-xf", "source.tar")
  return dir
}

/** A package's exported declarations. A field or a constant has its tag or value, and the head of its block. */
function exported(dir, pkg) {
  let block = ""
  return run(dir, "go", "doc", "-all", `./${pkg}`)
    .split(/^[A-Z]+$/m)
    .slice(1)
    .flatMap((section) => section.split("\n"))
    .filter((line) => /^(func|type|const|var|\t[A-Z])/.test(line))
    .map((line) => {
      const words = line
        .replace(/\s*\/\/.*/, "")
        .replace(/\s+/g, " ")
        .replace("struct{}", "struct {")
      if (line[0] !== "\t") block = words
      return line[0] === "\t" ? block + words : words
    })
}

for (const [commit, changed] of Object.entries(RELEASES)) {
  const skip = spawnSync("git", ["cat-file", "-e", commit], { cwd: root }).status !== 0 && "this clone lacks the commit"

  describe(`the release ${commit}`, { skip }, () => {
    test("every Go declaration and JSON field is still there, and no interface has grown", () => {
      const old = checkout(commit)
      for (const pkg of IMPORTABLE) {
        const [before, now] = [exported(old, pkg), exported(root, pkg)]
        assert.ok(before.length > 0, pkg)
        const lost = before.filter((line) => !now.includes(line) && !line.startsWith("const Version ="))
        const isOld = (line) => before.includes(line.slice(0, line.indexOf("{") + 1))
        const grown = now.filter((line) => line.includes(" interface {") && isOld(line) && !before.includes(line))
        assert.deepEqual({ pkg, lost, grown }, { pkg, lost: [], grown: [] })
      }
    })

    test("its tests pass", () => {
      const old = checkout(commit)
      // They get today's package in place of a build of their own.
      for (const name of ["go.mod", "build"]) fs.rmSync(`${old}/${name}`, { recursive: true })
      fs.mkdirSync(`${old}/build`)
      fs.writeFileSync(`${old}/build/main.go`, "package main\n\nfunc main() {}\n")
      fs.symlinkSync(`${root}dist`, `${old}/dist`)
      fs.copyFileSync(`${root}go.sum`, `${old}/go.sum`)
      const weft = "github.com/opencode-weft/weft"
      run(old, "go", "mod", "init", "example.com/released")
      run(old, "go", "mod", "edit", "-require", `${weft}@v0.0.0`, "-replace", `${weft}=${root}`)

      const outcomes = ["parity", "fixtures", "cli"].flatMap((name) => {
        const args = ["test", "-mod=mod", "-v", `./tests/${name}`]
        const { stdout, stderr } = spawnSync("go", args, { cwd: old, encoding: "utf8", maxBuffer: 1 << 28 })
        const found = [...stdout.matchAll(/^\s*--- (PASS|FAIL): (\S+)/gm)]
        assert.ok(found.length > 0, stdout + stderr)
        return found
      })
      const failed = outcomes.filter(([, outcome]) => outcome === "FAIL").map(([, , name]) => name)
      const leaves = failed.filter((name) => !failed.some((other) => other.startsWith(`${name}/`)))
      assert.deepEqual(leaves.sort(), Object.keys(changed))
      assert.ok(outcomes.length > 10 * leaves.length)
    })
  })
}
