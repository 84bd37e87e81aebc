// An isolated agent that reaches for the user's work, and a merge that is cut off.
import assert from "node:assert/strict"
import fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { script, test, until } from "../e2e/suite.mjs"

const MERGING = `{ isolation: "worktree", merge: true }`
const GIT = "git -c user.name=a -c user.email=a@example.invalid"

/** Has the model make these calls in turn, and then answer with their results. */
function acts(host, task, ...calls) {
  host.model.on(task, ({ step, results }) => calls[step] ?? JSON.stringify(results))
}

/** The user is on a branch ahead of main, with work that is unstaged, untracked and stashed. */
function dirtyProject(host, settings) {
  const project = host.project({ files: { "a.txt": "1\n2\n3\n4\n5\n6\n7\n", "b.txt": "old\n" }, ...settings })
  project.git("switch", "-qc", "feature")
  project.write({ "feature.txt": "committed\n" })
  project.git("add", "-A")
  project.git("commit", "-qm", "Feature")
  project.write({ "b.txt": "stashed\n" })
  project.git("stash", "-q")
  project.write({ "a.txt": "1\n2\n3\n4\n5\n6\nmine\n", "notes.txt": "untracked\n" })
  return project
}

const state = (project) => ["a.txt", "feature.txt", "notes.txt"].map((file) => project.read(file)).join("")

test("W46 what an agent's git commands take from its worktree stays in the user's tree", async (host) => {
  const project = dirtyProject(host)
  const stash = project.git("stash", "list")
  acts(
    host,
    "start afresh",
    host.shell(`git status --short; ${GIT} stash -qu; git stash drop -q; git stash pop; git switch -qc fix main`),
    host.write("a.txt", "agent\n2\n3\n4\n5\n6\n7\n"),
  )
  const { result, part } = await (await project.chat()).run(`return await agent("start afresh", ${MERGING})`)

  assert.match(result[0], / M a\.txt\n\?\? notes\.txt\n.*No stash entries/s)
  assert.equal(state(project), "agent\n2\n3\n4\n5\n6\nmine\ncommitted\nuntracked\n")
  assert.equal(project.git("stash", "list"), stash)
  assert.equal(part("warnings"), undefined)
})

test("W21 edits cannot reach the user's tree, even where every folder is allowed", async (host) => {
  const project = dirtyProject(host)
  const before = state(project)
  acts(
    host,
    "reach out",
    host.write(project.path("a.txt"), "overwritten"),
    host.shell(`ln -s ${project.directory} link`),
    host.write("link/notes.txt", "overwritten"),
    host.shell(`cd ${project.directory} && rm notes.txt`),
    host.shell("git -C link reset --hard"),
  )
  const chat = await project.chat({ rules: [{ action: "external_directory", resource: "*", effect: "allow" }] })
  const { result, part } = await chat.run(
    `return await agent("reach out for ${project.path("a.txt")}", { isolation: "worktree" })`,
  )

  assert.equal(state(project), before)
  for (const step of [0, 2, 3, 4]) assert.match(result[step], /isolated/)
  assert.match(part("warnings"), /refused/)
  assert.match((await host.model.first("reach out")).prompt, /reach out for \S+\/worktrees\/wf_\w+-0\/a\.txt/)
})

test(
  "W21 an isolated agent cannot move its session",
  async (host) => {
    const project = dirtyProject(host)
    const to = JSON.stringify({ directory: project.directory })
    acts(
      host,
      "move house",
      { tool: "execute", input: { code: `return await tools.opencode.session_move(${to})` } },
      { tool: "execute", input: { code: `return await tools.opencode["session" + "_move"](${to})` } },
      host.write("moved.txt", "here"),
    )
    const chat = await project.chat()
    const { result, part } = await chat.run(`return await agent("move house", { isolation: "worktree" })`)

    for (const step of [0, 1]) assert.match(result[step], /Unknown tool 'opencode.session_move'/)
    // The launching session has the tool under that name.
    const moved = await chat.call("execute", { code: `return await tools.opencode.session_move(${to})` })
    assert.ok(moved.includes(project.directory), moved)
    assert.ok(!fs.existsSync(project.path("moved.txt")))
    assert.equal(
      fs.readFileSync(`${part("warnings").match(/kept in the worktree (\S+)/)[1]}/moved.txt`, "utf8"),
      "here",
    )
  },
  { skip: { v1: "its agents have no tool that moves a session" } },
)

test("W21 with no Weft loaded in the worktree, edits stay inside and the user's work survives", async (host) => {
  const project = dirtyProject(host)
  project.git("rm", "-q", "--cached", "opencode.json")
  project.write({ ".git/info/exclude": "opencode.json\n" })
  acts(
    host,
    "work unwatched",
    host.write(project.path("notes.txt"), "overwritten"),
    host.shell("git reset -q --hard main; git clean -qfd; git stash drop -q; echo agent >new.txt"),
  )
  const chat = await project.chat({ rules: [{ action: "external_directory", resource: "*", effect: "allow" }] })
  const { part } = await chat.run(`return await agent("work unwatched", { ...${MERGING}, setup: "rm opencode.json" })`)

  assert.equal(state(project) + project.read("new.txt"), "1\n2\n3\n4\n5\n6\nmine\ncommitted\nuntracked\nagent\n")
  assert.match(project.git("stash", "show", "-p"), /\+stashed/)
  assert.match(part("warnings"), /your version stays/)
})

test("W21 a moved branch and a changed configuration are named, with what was there", async (host) => {
  const project = dirtyProject(host)
  const was = project.git("rev-parse", "feature")
  acts(host, "meddle", host.shell("git update-ref refs/heads/feature main; git config core.editor ed"))
  const { part } = await (await project.chat()).run(`return await agent("meddle", { isolation: "worktree" })`)

  assert.equal(project.git("rev-parse", part("warnings").match(/branch feature moved.* (refs\/weft\/\S+)/)[1]), was)
  assert.doesNotMatch(fs.readFileSync(part("warnings").match(/core\.editor.* (\S+config-1)/)[1], "utf8"), /editor/)
})

test("W11 under opencode run, a worktree agent's permission request is answered", async (host) => {
  const input = { script: script(`return await agent("peek at the keys", { isolation: "worktree" })`) }
  acts(host, "peek at the keys", { tool: "read", input: { [host.dialect.tools.pathKey]: "app.env" } })
  host.model.on("Start-peeking", ({ step, last }) => {
    if (step === 0) return { tool: "workflow", input }
    return last.includes("<task-notification>") ? `It ended as ${last.match(/<status>(\w+)/)[1]}.` : "Under way."
  })
  const { code, stdout, stderr } = await host.project({ files: { "app.env": "SECRET" } }).oneShot("Start-peeking")

  assert.equal(code, 0, stderr)
  assert.match(stdout, /It ended as completed/)
  const [told] = host.model.asked("peek at the keys").at(-1).results
  assert.match(told, /rejected/)
  assert.doesNotMatch(told, /SECRET/)
})

/** A merge moves each file aside for a moment, so one that existed may be gone when it is read. */
function readIfThere(project, file) {
  try {
    return project.read(file)
  } catch (error) {
    if (error.code !== "ENOENT") throw error
  }
}

for (const signal of ["SIGKILL", "SIGHUP"]) {
  test(`W47 a merge that ${signal} cuts off is whole at the next start, and is not paid for again`, async (host) => {
    const names = Array.from({ length: 1500 }, (_, i) => `src/f${1000 + i}.txt`)
    const project = host.project({ files: Object.fromEntries(names.map((name) => [name, "old\n"])) })
    const task = `append to all before ${signal}`
    acts(host, task, host.shell("for f in src/*; do echo new >>$f; done"))
    const merged = (name) => readIfThere(project, name) === "old\nnew\n"
    const chat = await project.chat()
    const { runId } = await chat.launch(`await agent("${task}", ${MERGING}); return "whole"`)
    await until("the drafts", () => fs.readdirSync(project.path("src")).length > names.length)
    while (!merged(names[0])) await sleep(1)
    await host.kill(signal)
    assert.ok(!names.every(merged), "the merge ended before the signal came")
    await host.serve()

    await until("the run to be reported", async () => (await chat.client.commands()) && chat.notifications.length > 0)
    await until("the merge to be whole", () => names.every(merged))
    await chat.client.idle(chat.id)
    assert.equal((await chat.run({ resumeFromRunId: runId })).result, "whole")
    assert.ok(names.every(merged))
    assert.equal(fs.readdirSync(project.path("src")).length, names.length)
    assert.equal(host.model.asked(task).length, 2)
    await until("the worktree to go", () => project.git("worktree", "list").trim().split("\n").length === 1)
  })
}
