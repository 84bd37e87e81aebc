import assert from "node:assert/strict"
import fs from "node:fs"
import { test } from "node:test"
import { setTimeout as sleep } from "node:timers/promises"
import { compile, shippedHost, tempDir, until } from "./support.mjs"

const dist = tempDir()
shippedHost(dist)
const { Supervisor } = await import(compile("supervisor", dist))
const { Standbys } = await import(compile("../adapter/standbys", dist))
const QUIET_MS = 300

let workers = []
process.on("worker", (worker) => {
  workers.push(worker)
  worker.once("exit", () => {
    workers = workers.filter((other) => other !== worker)
  })
})
const rested = () => until(() => workers.length === 0)
// An idle engine does not keep the process alive.
const alive = setInterval(() => {}, 1000)
test.after(() => clearInterval(alive))

/** A machine with nothing on it, and a function that starts opencode there. */
function machine(family = 2) {
  const home = tempDir()
  const directory = `${home}/work/project`
  fs.mkdirSync(directory, { recursive: true })
  // Bun keeps the home that it started with.
  for (const [name, folder] of Object.entries({ DATA: ".local/share", CONFIG: ".config", CACHE: ".cache" }))
    process.env[`XDG_${name}_HOME`] = `${home}/${folder}`
  const write = (file, text) => {
    fs.mkdirSync(`${home}/${file}`.replace(/[^/]*$/, ""), { recursive: true })
    fs.writeFileSync(`${home}/${file}`, text)
  }
  const traits =
    family === 2 ? { family, rpc: true, shapesTools: true, forcesPrompts: true, takesSkills: true } : { family }
  const opening = (options = {}) => ({ directory, project: directory, traits, options: JSON.stringify(options) })
  const recall = (options) => new Standbys(opening(options)).recall()
  function start(options) {
    const standbys = new Standbys(opening(options))
    const given = []
    async function carry({ standby }) {
      if (!standby) return
      await standbys.remember(standby)
      given.push(standby)
    }
    const line = new Supervisor(QUIET_MS).attach(opening(options), carry, standbys.recall())
    const list = () => line.request({ session: "s", command: { name: "workflows", text: "" } }).response
    return { ...line, given, list }
  }
  return { home, write, recall, start, data: ".local/share/opencode-weft" }
}

const SCRIPT = 'export const meta = { name: "mine", description: "Mine" }\n'
const paths = ({ looks }) => [...new Set(looks.map(({ op }) => op.path))].sort()

for (const family of [1, 2]) {
  test(`the build's standby for opencode ${family} is the engine's own`, async () => {
    const { recall, start } = machine(family)
    const built = recall({ maxAgents: 5 })
    const line = start({ maxAgents: 5 })
    await line.surface
    assert.deepEqual([line.plan("s").hide, workers], [["workflow_submit"], []])
    const { step } = await line.request({ session: "s", step: {} }).response
    const own = await until(() => line.given[0])
    assert.deepEqual(line.plan("s"), step)
    assert.deepEqual(built.surface, own.surface)
    assert.deepEqual([built.duties, built.inbox], [own.duties, own.inbox])
    assert.deepEqual(paths(built), paths(own))
    await rested()
  })
}

test("a saved workflow in any folder, or an option that bears on the start, outdates a standby", async () => {
  for (const folder of ["work/project/.opencode", "work/.claude", ".claude", ".config/opencode"]) {
    const { write, recall } = machine()
    write(`${folder}/workflows/mine.js`, SCRIPT)
    assert.equal(recall(), undefined, folder)
  }
  const { recall } = machine()
  assert.equal(recall({ sizeGuideline: "small" }), undefined)
  process.env.OPENCODE_DISABLE_WORKFLOWS = "1"
  assert.equal(recall(), undefined)
  delete process.env.OPENCODE_DISABLE_WORKFLOWS
})

test("the engine's standby serves later starts, until a file or an option changes", async () => {
  const { home, write, recall, start } = machine()
  write(".claude/workflows/mine.js", SCRIPT)
  const line = start()
  const surface = await line.surface
  await until(() => line.given[0])
  await rested()
  assert.deepEqual(recall().surface, surface)
  assert.match(line.plan("s").tools[0].description, /mine \(project\): Mine/)
  assert.equal(recall({ scriptAccess: false }), undefined)

  const [kept] = fs.readdirSync(`${home}/.cache/opencode-weft`).map((name) => `${home}/.cache/opencode-weft/${name}`)
  assert.equal(fs.statSync(kept).mode & 0o777, 0o600)
  fs.truncateSync(kept, 100)
  assert.equal(recall(), undefined)
  write(".claude/workflows/mine.js", SCRIPT.replace("Mine", "Edited"))
  assert.equal(line.plan("s"), undefined)
})

test("what a dead process may have left starts the engine, and a model request waits for it", async () => {
  for (const folder of ["active", "isolation", "ordered", "pruned"]) {
    const { write, start, data } = machine()
    write(`${data}/${folder}/left`, "")
    const line = start()
    assert.equal(line.plan("s"), undefined, folder)
    await until(() => line.plan("s"))
    await rested()
  }
})

test("a viewer's order starts the engine, and one for another process does so once", async () => {
  const { write, start, data } = machine(1)
  const line = start()
  write(`${data}/inbox/wf_elsewhere`, "")
  await until(() => line.given[0])
  await rested()
  await sleep(2500)
  assert.equal(line.given.length, 1)
  await line.close({})
})

test("a request is answered whenever it meets a rest", async () => {
  const line = machine().start()
  for (const offset of [-2, -1, 0, 1, 2, 3, 30]) {
    assert.match((await line.list()).text, /No workflow runs/i)
    await sleep(QUIET_MS + offset)
  }
  await rested()
})
