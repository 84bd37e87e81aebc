// What a run changes with opencode's own edit tools, as diff shows it and undo takes it back.
import assert from "node:assert/strict"
import { execFileSync, spawnSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { gate, test, until } from "../e2e/suite.mjs"

const lines = (count) => Array.from({ length: count }, (_, i) => `line ${i + 1}\n`).join("")

/** Every file and folder outside .git, with its mode and bytes. */
function tree({ directory }) {
  const names = fs.readdirSync(directory, { recursive: true }).filter((name) => !/^\.git(\/|$)/.test(name))
  return names.sort().map((name) => {
    const stat = fs.lstatSync(path.join(directory, name))
    return [name, stat.mode, stat.isFile() ? fs.readFileSync(path.join(directory, name), "latin1") : ""]
  })
}

const PATCH = `*** Begin Patch
*** Update File: old.txt
*** Move to: moved/new.txt
@@
-old
+new
*** Delete File: gone.txt
*** End Patch`

test("W34 diff, apply and undo cover every edit tool, a formatter, a merge and a kill", async (host) => {
  const formatter = { stamp: { command: ["sh", "-c", 'echo formatted >>"$0"', "$FILE"], extensions: [".fmt"] } }
  const files = {
    ".gitignore": "*.log\n",
    "a.txt": lines(30),
    "old.txt": "old\n",
    "gone.txt": "gone\n",
    "run.log": "log\n",
  }
  const project = host.project({ config: { formatter }, files })
  project.write({ "a.txt": `mine\n${lines(30)}` })
  fs.chmodSync(project.path("gone.txt"), 0o700)
  const before = tree(project)
  const weft = (...args) =>
    spawnSync("node", [`${host.plugin}/dist/cli.js`, ...args], { cwd: "/", env: host.env, encoding: "utf8" })
  const edit = (from, to) => ({
    tool: "edit",
    input: { [host.dialect.tools.pathKey]: project.path("a.txt"), oldString: `${from}\n`, newString: `${to}\n` },
  })
  const steps = {
    left: [edit("line 5", "left"), edit("no such line", "failed"), host.write(project.path("deep/er/x.fmt"), "x\n")],
    right: [
      edit("line 15", "right"),
      host.write(project.path("run.log"), "ignored\n"),
      host.shell("echo built >built.txt"),
    ],
    merger: [host.write("merged.txt", "merged\n")],
    keeper: [host.write("kept.txt", "kept\n")],
    last: [edit("line 25", "last"), { hold: gate() }],
  }
  for (const [name, replies] of Object.entries(steps))
    host.model.on(`task ${name}`, ({ step }) => replies[step] ?? "done")
  host.model.on("task patcher", ({ step, tools }) =>
    step ? "done" : { tool: tools.find((tool) => /patch$/.test(tool)), input: { patchText: PATCH } },
  )
  const chat = await project.chat()
  const { runId } = await chat.launch(`const task = (label, options) => agent("task " + label, { label, ...options })
    await Promise.all([task("left"), task("right"), task("patcher", { model: "openai/gpt-5.4" }),
      task("merger", { isolation: "worktree", merge: true }), task("keeper", { isolation: "worktree" })])
    await writeFile("notes/run.md", "notes\\n")
    await task("last")`)
  await until("the last edit", () => host.model.asked("task last").length === 2)
  assert.match(await chat.workflows(`undo ${runId}`), /is still running/)
  assert.equal(project.read("deep/er/x.fmt"), "x\nformatted\n")
  await host.kill()

  const changed = (...args) => weft("diff", runId, ...args).stdout.match(/^[-+][a-z].*/gm)
  assert.deepEqual(changed("--agent", "left"), ["-line 5", "+left", "+x", "+formatted"])
  assert.deepEqual(changed("--agent", "right"), ["-line 15", "+right", "-log", "+ignored"])
  assert.deepEqual(changed("--agent", "keeper"), ["+kept"])
  await host.serve()
  const { text } = await chat.notifiedOnLoad(runId)
  assert.match(
    text,
    /8 files changed: a.txt, deep\/er\/x.fmt, gone.txt, merged.txt, moved\/new.txt, notes\/run.md, old.txt, run.log\./,
  )
  assert.match(text, /changed 1 file meanwhile.*: built\.txt/)
  assert.match(text, /1 worktree kept: \S+ \(agent 4\)/)

  assert.match(await chat.workflows(`apply ${runId} keeper`), /is merged.*kept\.txt/s)
  assert.match(await chat.workflows(`diff ${runId}`), /^\+kept$.*not shown:\s+built\.txt/ms)
  const [after, patch] = [tree(project), weft("diff", runId).stdout]
  project.git("gc", "-q", "--prune=now")
  assert.match(await chat.workflows(`undo ${runId}`), /is undone. It took 9 files.*left as they are:\s+built\.txt/s)
  assert.deepEqual(
    tree(project).filter(([name]) => name !== "built.txt"),
    before,
  )
  execFileSync("git", ["apply"], { cwd: project.directory, env: host.env, input: patch })
  assert.deepEqual(tree(project), after)
  assert.match(weft("undo", runId).stdout, /undone already/)
})
