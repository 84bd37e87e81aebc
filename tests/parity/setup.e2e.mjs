// Worktrees that run a project's tests, with real package managers and no network, and that are the project as the session has it.
import assert from "node:assert/strict"
import { execFile, spawnSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { promisify } from "node:util"
import { REPOSITORY } from "../e2e/package.mjs"
import { script, submit, test, until } from "../e2e/suite.mjs"

const PNPM = `${REPOSITORY}/tests/e2e/node_modules/.bin`
const GIT = "git -c user.name=a -c user.email=a@example.invalid"
const PYTHON = spawnSync("python3", ["-c", "import venv"]).status === 0 ? undefined : "there is no Python"

/** Runs a command as the user. */
const sh = async (project, command) =>
  (await promisify(execFile)("sh", ["-ec", command], { cwd: project.directory, env: project.host.env })).stdout

/** Has the model make these calls in turn, and then answer with their results. */
function acts(host, task, ...calls) {
  host.model.on(task, ({ step, results }) => calls[step] ?? JSON.stringify(results))
}

/** Every file and link of the project's node_modules folders, and its .env. */
function ignoredFiles(project) {
  const read = (file) => {
    const stat = fs.lstatSync(file)
    if (stat.isDirectory()) return fs.readdirSync(file).flatMap((name) => read(path.join(file, name)))
    return `${file} ${stat.mtimeMs} ${stat.isFile() ? fs.readFileSync(file, "latin1") : fs.readlinkSync(file)}`
  }
  const paths = ["node_modules", "packages/app/node_modules", ".env"].map((file) => project.path(file))
  return paths.filter(fs.existsSync).flatMap(read)
}

const worktrees = (project) => project.git("worktree", "list").trim().split("\n").length - 1

/** Two packages and a dependency. The test passes once lib gives 2, and reaches lib by its name and by its program. */
const workspace = (own, root) => ({
  ".gitignore": "node_modules/\n.env\n",
  ".worktreeinclude": "\ufeff.env\r\n",
  "package.json": { name: "root", private: true, ...root },
  "packages/lib/package.json": { name: "lib", version: "1.0.0", bin: { value: "cli.js" } },
  "packages/lib/index.js": "module.exports = 1\n",
  "packages/lib/cli.js": '#!/usr/bin/env node\nconsole.log(require("./index.js"), process.env.NODE_PATH ?? "")\n',
  "packages/app/package.json": {
    name: "app",
    version: "1.0.0",
    dependencies: { lib: own, dep: "file:../../vendor/dep.tgz" },
    scripts: { test: "value && node test.js" },
  },
  "packages/app/test.js": 'require("assert").equal(require("lib") + require("dep"), 42)\n',
  "vendor/dep/package.json": { name: "dep", version: "1.0.0" },
  "vendor/dep/index.js": "module.exports = 40\n",
  "vendor/extra/package.json": { name: "extra", version: "1.0.0" },
})

const MANAGERS = {
  npm: {
    files: workspace("*", { workspaces: ["packages/*"] }),
    run: "npm --no-audit --no-fund --no-update-notifier",
    tests: "test -w app",
    add: "install -w app ./vendor/extra.tgz",
  },
  pnpm: {
    files: {
      ...workspace("workspace:*"),
      "pnpm-workspace.yaml": "packages:\n  - packages/*\nverifyDepsBeforeRun: error\nupdateNotifier: false\n",
    },
    run: `PATH=${PNPM}:$PATH pnpm`,
    tests: "--filter app test",
    add: "--filter app add ../../vendor/extra.tgz",
  },
}

for (const [name, { files, run, tests, add }] of Object.entries(MANAGERS)) {
  test(`W31 the tests of a workspace of ${name} run on the worktree's code, and an install stays there`, async (host) => {
    const project = host.project({ files })
    await sh(project, `for p in dep extra; do tar czf vendor/$p.tgz -C vendor $p; done; ${run} install`)
    await sh(project, `git add -A; ${GIT} commit -qm Install; echo KEY=mine >.env`)
    const before = ignoredFiles(project)
    const scribble = `node -e 'for (const f of [require.resolve("dep", { paths: ["packages/app"] }), ".env"]) require("fs").appendFileSync(f, "// edited")'`
    const again = name === "pnpm" ? `; rm -rf node_modules; ${run} install; ${scribble}` : ""
    acts(
      host,
      `fix with ${name}`,
      host.write("packages/lib/index.js", "module.exports = 2\n"),
      host.shell(`cat .env; ${run} ${tests}; grep -rlF ${project.directory}/ node_modules packages || echo nowhere`),
      host.shell(`set -e; ${scribble}; ${run} ${add}${again}; echo installed`),
    )
    const options = { isolation: "worktree", merge: true, detail: true, verifyDiff: { check: `${run} ${tests}` } }
    const chat = await project.chat()
    const { result, part } = await chat.run(`return await agent("fix with ${name}", ${JSON.stringify(options)})`)

    assert.equal(result.error, null)
    const [, tested, installed] = JSON.parse(result.value)
    assert.match(tested, /KEY=mine.*^2 .*^nowhere$/ms)
    assert.ok(!tested.includes(`${project.directory}/`), tested)
    assert.match(installed, /^installed$/m)
    assert.doesNotMatch(installed, /Recreating|ERR_|warn/i)
    const lockfile = name === "npm" ? "package-lock.json" : "pnpm-lock.yaml"
    assert.deepEqual(result.changed.toSorted(), [lockfile, "packages/app/package.json", "packages/lib/index.js"].sort())
    assert.deepEqual(ignoredFiles(project), before)
    assert.match(part("warnings"), /not merged: \.env\n.*kept in the worktree/)
  })
}

test(
  "W31 setup makes a Python environment in each worktree, on one approval, and none of it is merged",
  async (host) => {
    const site = `"$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')"`
    const project = host.project({
      options: { worktree: { setup: "python3 -m venv --without-pip .venv && sh link.sh" } },
      files: {
        ".gitignore": "__pycache__/\n",
        "link.sh": `echo "$PWD/src" >${site}/project.pth\necho installed >>requirements.lock\n`,
        "requirements.lock": "# none\n",
        "src/one.py": "VALUE = 0\n",
        "src/two.py": "VALUE = 0\n",
        "test_values.py": `import unittest, one, two
class Values(unittest.TestCase):
    def test_one(self): self.assertEqual(one.VALUE, 1)
    def test_two(self): self.assertEqual(two.VALUE, 1)
`,
      },
    })
    for (const name of ["one", "two"]) acts(host, `set ${name}`, host.write(`src/${name}.py`, "VALUE = 1\n"))
    const rules = [{ action: host.dialect.tools.shell, resource: "python3 -m venv*", effect: "ask" }]
    const chat = await project.chat({ rules })
    const { runId } = await chat.launch({
      script: script(`const apart = { isolation: "worktree", merge: true, detail: true }
        const fix = (name) => agent("set " + name, { ...apart, verifyDiff: { check: ".venv/bin/python -B -m unittest -k test_" + name } })
        return await Promise.all([fix("one"), fix("two"), agent("never asked", { ...apart, setup: "echo no compiler; exit 2" })])`),
    })
    await chat.client.reply(await chat.prompted(), "once")
    const [one, two, failed] = (await chat.notified(runId)).result

    assert.deepEqual([one.changed, two.changed], [["src/one.py"], ["src/two.py"]])
    assert.deepEqual([failed.error.kind, failed.error.output, failed.tokens], ["setup", "no compiler\n", 0])
    assert.equal(project.git("status", "--short", "--ignored"), " M src/one.py\n M src/two.py\n")
    await until("the worktrees to go", () => worktrees(project) === 0)
  },
  { skip: { v1: PYTHON, v2: PYTHON } },
)

test("W31 a stop ends a setup command, and leaves no worktree", async (host) => {
  const project = host.project()
  const pidFile = `${project.directory}.pid`
  const setup = `echo half >made; echo $$ >${pidFile}; exec sleep 600`
  const chat = await project.chat()
  const { runId } = await chat.launch(
    `return (await agent("held up", ${JSON.stringify({ isolation: "worktree", detail: true, setup })})).error.kind`,
  )
  const pid = await until("the command to start", () => Number(fs.readFileSync(pidFile, "utf8")))
  await chat.control("stop_agent", { runId, agent: "0" })

  assert.equal((await chat.notified(runId)).result, "stopped")
  assert.throws(() => process.kill(pid, 0), { code: "ESRCH" })
  await until("the worktree to go", () => worktrees(project) === 0)
})

test("W49 a worktree has the instructions, agents, providers, plugins, hooks and submodules that git does not bring", async (host) => {
  const library = host.project({ files: { "lib.txt": "committed\n" } })
  const directory = `${host.root}/above/project`
  const { providers, provider } = host.dialect.globalConfig(host.model.url, {
    own: { protocol: "chat", models: ["m"] },
  })
  const project = host.project({
    directory,
    config: { providers, provider, enabled_providers: provider && ["fake", "own"], instructions: ["rules/*.md"] },
    files: {
      ".gitignore": "opencode.json\nAGENTS.md\n.opencode/\nrules/\n",
      "AGENTS.md": "Indent with seven spaces.\n",
      "rules/style.md": "Name things in Latin.\n",
      "../AGENTS.md": "Sign every file.\n",
      ".opencode/agents/tidy.md": "---\nmode: subagent\ndescription: Tidies\nmodel: own/m\n---\nBe very tidy.\n",
      // v1 installs its plugin package into a configuration folder unless it looks installed.
      ".opencode/node_modules/none": "",
      ".opencode/package-lock.json": { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } },
      ".husky/_/.gitignore": "*\n",
      ".husky/_/pre-commit": "#!/bin/sh\necho refused by the hook; exit 1\n",
    },
  })
  await sh(
    project,
    `git -c protocol.file.allow=always submodule add -q ${library.directory} lib; ${GIT} commit -qm Lib`,
  )
  await sh(project, "chmod +x .husky/_/pre-commit; git config core.hooksPath .husky/_; echo unsaved >>lib/lib.txt")
  const look = host.shell(`cat lib/lib.txt; ${GIT} commit --allow-empty -m x`)
  host.model.on("look about", ({ step, results }) => (step === 0 ? look : submit({ saw: results[0] })))
  const schema = { type: "object", required: ["saw"], properties: { saw: { type: "string" } } }
  const chat = await project.chat()
  const { result, part } = await chat.run(
    `return await agent("look about", ${JSON.stringify({ isolation: "worktree", agentType: "tidy", schema })})`,
  )

  assert.match(result.saw, /committed\nunsaved\n.*refused by the hook/s)
  const request = await host.model.first("look about")
  const given = JSON.stringify([request.system, request.messages])
  for (const text of ["seven spaces", "in Latin", "Be very tidy"]) assert.ok(given.includes(text), text)
  assert.equal(request.body.model, "m")
  // Only v2 reads what lies above a repository.
  const hadAbove = JSON.stringify(chat.requests[0]).includes("Sign every file")
  assert.equal(hadAbove, host.version === "v2")
  assert.match(part("warnings") ?? "", hadAbove ? /^[^\n]*lack[^\n]*above\/AGENTS\.md[^\n]*$/ : /^$/)
  await until("the worktree to go", () => worktrees(project) === 0)
})
