// Each way to install Weft, tried outside the checkout.
import assert from "node:assert/strict"
import { execFileSync, spawnSync } from "node:child_process"
import { createHash } from "node:crypto"
import fs from "node:fs"
import path from "node:path"
import { test } from "node:test"
import { createHost } from "../e2e/rig.mjs"
import { gate } from "../e2e/wait.mjs"
import { root, tempDir } from "../host/support.mjs"
import { Terminal } from "../tui/terminal.mjs"

const run = (cwd, [program, ...args], env = process.env) =>
  execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] })

const out = tempDir()
run(root, ["go", "run", "./build/release", "-o", out])
const { version } = JSON.parse(fs.readFileSync(`${root}package.json`, "utf8"))
const tarball = `${out}/opencode-weft-${version}.tgz`

function digests(dist) {
  const digest = (name) =>
    createHash("sha256")
      .update(fs.readFileSync(`${dist}/${name}`))
      .digest("hex")
  return Object.fromEntries(
    fs
      .readdirSync(dist, { recursive: true })
      .filter((name) => !name.startsWith(".state") && fs.statSync(`${dist}/${name}`).isFile())
      .map((name) => [name, digest(name)]),
  )
}

/** Installs with npm in a new folder, checks the package and its command, and returns the package's folder. */
function install(spec, env) {
  const dir = path.join(tempDir(), "a folder é")
  fs.mkdirSync(dir)
  fs.writeFileSync(`${dir}/package.json`, "{}")
  run(dir, ["npm", "install", spec], env)
  const installed = `${dir}/node_modules/opencode-weft`
  assert.deepEqual(
    fs.readdirSync(`${dir}/node_modules`).filter((name) => name[0] !== "."),
    ["opencode-weft"],
  )
  assert.deepEqual(digests(`${installed}/dist`), digests(`${root}dist`))
  const dryRun = [
    "dry-run",
    `${installed}/examples/review.js`,
    "--args",
    '["a.js"]',
    "--data-dir",
    `${dir}/data`,
    "--json",
  ]
  assert.equal(JSON.parse(run(dir, [`${dir}/node_modules/.bin/weft`, ...dryRun])).status, "completed")
  return installed
}

async function opencode(t, version) {
  const host = await createHost(version)
  t.after(() => host.stop())
  return host
}

async function assertRunsIn(t, version, installed) {
  const host = await opencode(t, version)
  host.plugin = installed
  const chat = await (await host.serve()).project().chat()
  assert.equal((await chat.run('return await agent("hello")')).status, "completed")
}

test("the tarball is small, credits what it bundles, and runs in both versions of opencode", async (t) => {
  assert.ok(fs.statSync(tarball).size <= 8e6)
  const installed = install(tarball)
  const notices = fs.readFileSync(`${installed}/dist/NOTICES.txt`, "utf8")
  for (const name of ["Go", "github.com/dop251/goja", "@msgpack/msgpack"])
    assert.ok(notices.includes(`==== ${name}: `), name)
  for (const version of ["v2", "v1"]) await assertRunsIn(t, version, installed)
})

test("npm builds the same bytes from the source repository, in another path and with an empty Go cache", async (t) => {
  const source = tempDir()
  const files = run(root, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]).split("\0")
  for (const file of files.filter((file) => file && fs.existsSync(root + file)))
    fs.cpSync(root + file, `${source}/${file}`)
  const git = (...args) =>
    run(source, ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", ...args])
  git("init")
  git("add", "--all")
  git("commit", "-m", "Source")
  await assertRunsIn(t, "v2", install(`git+file://${source}`, { ...process.env, GOCACHE: tempDir() }))
})

test("opencode adds the built repository, and loads its TUI", async (t) => {
  const host = await opencode(t, "v2")
  const added = spawnSync(host.bin, ["plugin", "add", `git+file://${out}/opencode-weft`], {
    cwd: host.root,
    env: host.env,
    encoding: "utf8",
  })
  assert.equal(added.status, 0, added.stdout + added.stderr)
  const project = (await host.serve()).project({ config: { plugins: [] } })
  const chat = await project.chat()
  const hold = gate()
  host.model.on("Take your time", { text: "finished", hold })
  const { runId } = await chat.launch('return await agent("Take your time")')
  const terminal = new Terminal(project, chat.id, 160, 40)
  try {
    await terminal.sees(/wf\s+test\s+0\/1/)
  } finally {
    await terminal.close()
  }
  hold.open()
  assert.equal((await chat.notified(runId)).result, "finished")
})
