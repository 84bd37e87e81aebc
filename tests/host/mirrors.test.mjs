import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import fs from "node:fs"
import { after, test } from "node:test"
import { compile, tempDir, until } from "./support.mjs"

compile("mirror-worker")
const { Mirrors } = await import(compile("mirrors"))
const mirrors = new Mirrors()
after(() => mirrors.close())

let serial = 0
const sh = (cwd, script) => execFileSync("sh", ["-ec", script], { cwd, encoding: "utf8" })
const mirror = (dir, rest) => mirrors.run(++serial, { pairs: [{ from: `${dir}/from`, to: `${dir}/to` }], ...rest })

function describe(path) {
  const stat = fs.lstatSync(path)
  if (stat.isSymbolicLink()) return `-> ${fs.readlinkSync(path)}`
  if (stat.isFile()) return `${stat.mode} ${Math.floor(stat.mtimeMs / 1000)} ${fs.readFileSync(path, "utf8")}`
  return Object.fromEntries(fs.readdirSync(path).map((name) => [name, describe(`${path}/${name}`)]))
}

/** Gives the disk's time, once its clock has moved on from it. */
async function seal(dir) {
  const now = () => {
    fs.writeFileSync(`${dir}/clock`, "x")
    return Math.floor(fs.statSync(`${dir}/clock`).mtimeMs)
  }
  const since = now()
  await until(() => now() > since)
  return since
}

const ORIGINAL = `mkdir -p from/a/b from/c from/empty; cd from; for f in 1 2 3 4 5 6 7 a/1 a/b/1 c/1 'é\n*'; do echo "file $f" >"$f"; done
  echo one >a/b/2; echo two >c/2; chmod 755 2; chmod 444 3; ln -s ../1 a/link; find . -type f -exec touch -t 200001010000 {} +`

test("a copy has the same files, modes and times, and shares none of them", async () => {
  const dir = tempDir()
  sh(dir, `${ORIGINAL}; ln 1 ../store; mkdir many; for i in $(seq 600); do echo $i >many/$i; done`)
  assert.deepEqual(await mirror(dir, { report: "/b/1$" }), { links: [], copied: [`${dir}/to/a/b/1`], unread: [] })
  assert.deepEqual(describe(`${dir}/to`), describe(`${dir}/from`))
  assert.equal(fs.statSync(`${dir}/to/1`).nlink, 1)
})

test("links that may lead out are left to the engine, and pipes and skipped paths are left alone", async () => {
  const dir = tempDir()
  sh(
    dir,
    "mkdir -p from/a from/skipped to/own; cd from; mkfifo pipe; ln -s /x abs; ln -s ../../x a/up; ln -s a/../x odd",
  )
  const { links } = await mirror(dir, { skip: [`${dir}/to/skipped`, `${dir}/to/own`] })
  assert.deepEqual(links.map(({ to }) => to.slice(dir.length)).sort(), ["/to/a/up", "/to/abs", "/to/odd"])
  assert.deepEqual(describe(`${dir}/to`), { a: {}, own: {} })
})

const CHANGES = `cp -p 1 ../old; echo "file X" >1; touch -r ../old 1; chmod 600 2; rm 4; echo new >new; rm 5; mkdir -p 5/d; rm -r empty; echo >empty
  rm 6; ln -s 7 6; mv c d; mv a/b c; mv d a/b; ln -sf ../2 a/link`

for (const side of ["from", "to"]) {
  test(`a second copy puts right what has changed in "${side}", and only that`, async () => {
    const dir = tempDir()
    sh(dir, ORIGINAL)
    await mirror(dir)
    const since = await seal(dir)
    sh(`${dir}/${side}`, CHANGES)
    const { copied } = await mirror(dir, { since, report: "." })
    assert.deepEqual(describe(`${dir}/to`), describe(`${dir}/from`))
    assert.ok(!copied.includes(`${dir}/to/7`) && !copied.includes(`${dir}/to/a/1`), copied)
  })
}

test("nothing is written through a link that has taken a copy's place", async () => {
  const dir = tempDir()
  sh(dir, `${ORIGINAL}; cd ..; mkdir -p other to/locked; echo mine >other/1; echo mine >other/2; echo >to/locked/f`)
  sh(dir, "ln -s ../other to/a; ln -s ../other/1 to/1; ln other/2 to/2; ln -s ../other to/extra; chmod 500 to/locked")
  const other = describe(`${dir}/other`)
  await mirror(dir, { since: await seal(dir) })
  assert.deepEqual([describe(`${dir}/to`), describe(`${dir}/other`)], [describe(`${dir}/from`), other])
  await mirrors.run(++serial, { pairs: [{ from: "", to: `${dir}/to` }] })
  assert.equal(fs.existsSync(`${dir}/to`), false)
})

test("a failure names its path, and a cancelled copy ends unfinished", async () => {
  const dir = tempDir()
  sh(dir, ORIGINAL)
  await assert.rejects(mirror(dir, { pairs: [{ from: `${dir}/from`, to: `${dir}/missing/to` }] }), /missing\/to/)
  const cancelled = mirror(dir)
  mirrors.cancel(serial)
  await assert.rejects(cancelled, /cancelled/)
  await mirror(dir)
  assert.deepEqual(describe(`${dir}/to`), describe(`${dir}/from`))
})
