// The commands of the tutorial and of the CI recipe, as the pages have them.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { sh, withoutWeft } from "../e2e/command.mjs"
import { REPOSITORY } from "../e2e/package.mjs"
import { submitTo, test } from "../e2e/suite.mjs"

const page = (name) => fs.readFileSync(path.join(REPOSITORY, "docs", name), "utf8")

/** A page's edits and commands in order. A command exits 0 unless `echo $?` follows it. */
function stepsOf(text) {
  const steps = []
  for (const [, kind, block] of text.matchAll(/^```(\w*)\n(.*?)^```/gms)) {
    if (kind === "diff") {
      const side = (sign) => block.match(new RegExp(`(?<=^\\${sign}).*`, "gm")).join("\n")
      steps.push({ from: side("-"), to: side("+") })
      continue
    }
    assert.equal(kind, "console")
    for (const [, line, shown] of block.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
      if (line === "echo $?") steps.at(-1).code = Number(shown)
      else steps.push({ line, shown, code: 0 })
    }
  }
  return steps
}

/** `…` stands for any text, and on a line of its own for any lines. Indentation may differ. */
function outputLike(shown) {
  const literal = (line) => line.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll("…", ".*")
  const lines = shown.split("\n").slice(0, -1)
  return new RegExp(`^${lines.map((line) => (line === "…" ? "(.*\\n)*" : ` *${literal(line.trim())}\\n?`)).join("")}$`)
}

test("W41 the tutorial's commands do what it shows", async (host) => {
  const project = withoutWeft(host, {
    // Without these, opencode v1 would fetch its plugin library for the new folder.
    ".opencode/node_modules/none": "",
    ".opencode/package-lock.json": { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } },
  })
  const reviewed = []
  host.model.on("for bugs. Give each", (request) => {
    const file = /Review (\S+)/.exec(request.prompt)[1]
    if (request.step) return submitTo(request, { bugs: /a - b|list\.length/.exec(request.last) ?? [] })
    reviewed.push(file)
    return { tool: "read", input: { [host.dialect.tools.pathKey]: file } }
  })
  host.model.on(
    "Sum up these findings",
    ({ prompt }) => `${prompt.includes("a - b") ? "sum.js subtracts, and " : ""}last.js reads past the end.`,
  )

  const file = ".opencode/workflows/find-bugs.js"
  for (const { from, to, line, shown, code } of stepsOf(page("tutorial.md"))) {
    if (!line) {
      assert.ok(project.read(file).includes(from), from)
      project.write({ [file]: project.read(file).replace(from, () => to) })
      continue
    }
    const ended = await sh(project, `exec 2>&1; ${line}`)
    assert.equal(ended.code, code, `${line}\n${ended.stdout}`)
    assert.match(ended.stdout, outputLike(shown), `${line}\n${ended.stdout}`)
  }
  assert.deepEqual(reviewed.sort(), ["src/last.js", "src/sum.js", "src/sum.js"])
  assert.equal(host.model.asked("Sum up these findings").length, 2)
})

test("W41 the CI recipe fails on a finding, and leaves a report also at its ceiling", async (host) => {
  const [review, judge] = page("ci.md").match(/(?<=- run: )weft .*/g)
  const project = withoutWeft(host, { "sum.js": "export const sum = (a, b) => a + b\n" })
  project.git("update-ref", "refs/remotes/origin/main", "HEAD")
  project.write({ "sum.js": "export const sum = (a, b) => a - b\n" })
  project.git("commit", "--all", "--message", "Subtract")
  async function job(verdict, usage) {
    const findings = [{ file: "sum.js", line: 1, severity: "high", issue: "It subtracts" }]
    host.model.on("Review it for", (request) => ({ ...submitTo(request, { outcome: "reviewed", findings }), usage }))
    host.model.on("refute this finding", (request) => submitTo(request, { verdict, reason: "Traced" }))
    const { code } = await sh(project, review, { env: { BASE: "origin/main", MODEL: "fake/m1" } })
    assert.match(project.read("review.html"), /sum\.js/)
    fs.rmSync(project.path("review.html"))
    return code ? [code] : [code, (await sh(project, judge)).code]
  }
  assert.deepEqual(await job("confirmed"), [0, 1])
  assert.deepEqual(await job("refuted"), [0, 0])
  assert.deepEqual(await job("refuted", { output: 3_000_000 }), [3])
})
