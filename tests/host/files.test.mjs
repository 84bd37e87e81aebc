import assert from "node:assert/strict"
import { execFileSync, spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import fs from "node:fs"
import { test } from "node:test"
import { compile, tempDir } from "./support.mjs"

const url = compile("files")
const { runFileOp } = await import(url)
const op = (verb, path, rest) => runFileOp({ verb, path, ...rest })
const data = (text) => ({ data: Buffer.from(text) })
const text = (result) => Buffer.from(result.data).toString()
const mode = (path) => fs.statSync(path).mode & 0o777

test("write, append and create", () => {
  const file = `${tempDir()}/a é`
  assert.deepEqual(op("write", file, data("long first text")), {})
  assert.deepEqual(op("write", file, { ...data("one"), sync: true }), {})
  assert.deepEqual(op("append", file, { ...data("two"), sync: true }), {})
  assert.equal(op("create", file, data("lost")).code, "EEXIST")
  assert.equal(fs.readFileSync(file, "utf8"), "onetwo")
  assert.deepEqual(op("create", `${file}.empty`), {})
  assert.equal(op("stat", `${file}.empty`).size, 0)
})

test("create does not write through a dangling link", () => {
  const dir = tempDir()
  fs.symlinkSync(`${dir}/target`, `${dir}/link`)
  assert.equal(op("create", `${dir}/link`, data("x")).code, "EEXIST")
  assert.deepEqual(op("list", dir).names, ["link"])
})

test("files and folders are private unless shared", () => {
  const dir = tempDir()
  op("mkdir", `${dir}/a/b`)
  for (const verb of ["write", "append", "create"]) op(verb, `${dir}/a/${verb}`)
  assert.deepEqual(
    ["", "b", "write", "append", "create"].map((name) => mode(`${dir}/a/${name}`)),
    [0o700, 0o700, 0o600, 0o600, 0o600],
  )
  op("mkdir", `${dir}/shared`, { shared: true })
  op("write", `${dir}/shared/file`, { shared: true })
  fs.mkdirSync(`${dir}/plain`)
  fs.writeFileSync(`${dir}/plain/file`, "")
  assert.deepEqual(
    [mode(`${dir}/shared`), mode(`${dir}/shared/file`)],
    [mode(`${dir}/plain`), mode(`${dir}/plain/file`)],
  )
})

test("read gives a range and the whole size", () => {
  const file = `${tempDir()}/a`
  fs.writeFileSync(file, "0123456789")
  assert.equal(text(op("read", file, { offset: 2, length: 3 })), "234")
  assert.equal(text(op("read", file, { offset: 8, length: 2 ** 40 })), "89")
  assert.equal(text(op("read", file, { offset: 99, length: 5 })), "")
  assert.equal(op("read", file, { length: 1 }).size, 10)
})

test("read refuses a FIFO, a device and a folder without waiting", () => {
  const dir = tempDir()
  execFileSync("mkfifo", [`${dir}/fifo`])
  assert.deepEqual(op("read", `${dir}/fifo`, { length: 9 }), {
    code: "EINVAL",
    error: `${dir}/fifo: not a regular file`,
  })
  assert.equal(op("read", "/dev/zero", { length: 9 }).code, "EINVAL")
  assert.equal(op("read", dir, { length: 9 }).code, "EISDIR")
  assert.equal(op("stat", `${dir}/fifo`).kind, "other")
})

test("an error names the path and the cause", () => {
  const dir = tempDir()
  assert.deepEqual(op("read", `${dir}/none`), { code: "ENOENT", error: `${dir}/none: no such file or directory` })
  op("write", `${dir}/file`)
  assert.equal(op("mkdir", `${dir}/file`).code, "EEXIST")
  assert.equal(op("mkdir", `${dir}/file/a/b`).code, "ENOTDIR")
  assert.ok(op("read", `${dir}/a\0b`).code)
})

test("a write that is cut short fails and leaves nothing half written", () => {
  const dir = tempDir()
  const script = `
    process.on("SIGXFSZ", () => {})
    const { runFileOp } = await import(${JSON.stringify(url)})
    const run = (verb, path, size) => runFileOp({ verb, path, data: Buffer.alloc(size) }).code ?? "ok"
    console.log(run("append", "log", 10), run("append", "log", 9000), run("create", "new", 9000))`
  const { stdout } = spawnSync("sh", ["-c", 'ulimit -f 2; exec node --input-type=module -e "$0"', script], {
    cwd: dir,
    encoding: "utf8",
  })
  assert.equal(stdout, "ok EFBIG EFBIG\n")
  assert.equal(fs.statSync(`${dir}/log`).size, 10)
  assert.deepEqual(fs.readdirSync(dir), ["log"])
})

test("rename replaces, and remove takes a tree but not what its links point at", () => {
  const dir = tempDir()
  op("mkdir", `${dir}/tree`)
  op("mkdir", `${dir}/kept`)
  op("write", `${dir}/kept/old`, data("old"))
  op("write", `${dir}/new`, data("new"))
  assert.deepEqual(op("rename", `${dir}/new`, { to: `${dir}/kept/old` }), {})
  assert.deepEqual(op("syncDir", `${dir}/kept`), {})
  fs.symlinkSync(`${dir}/kept`, `${dir}/tree/link`)
  assert.equal(op("stat", `${dir}/tree/link`).kind, "link")
  assert.equal(op("realPath", `${dir}/tree/link/old`).text, `${dir}/kept/old`)
  for (const path of ["tree", "tree", "kept/old/below"]) assert.deepEqual(op("remove", `${dir}/${path}`), {})
  assert.deepEqual(op("list", dir).names, ["kept"])
  assert.equal(fs.readFileSync(`${dir}/kept/old`, "utf8"), "new")
})

test("copy, link and symlink never replace what has the name", () => {
  const dir = tempDir()
  fs.writeFileSync(`${dir}/ours`, "ours", { mode: 0o400 })
  fs.writeFileSync(`${dir}/saved`, "saved")
  for (const verb of ["copy", "link"]) {
    assert.equal(op(verb, `${dir}/ours`, { to: `${dir}/saved` }).code, "EEXIST")
    assert.deepEqual(op(verb, `${dir}/ours`, { to: `${dir}/${verb}`, sync: true }), {})
    assert.equal(fs.readFileSync(`${dir}/${verb}`, "utf8"), "ours")
  }
  assert.equal(op("copy", `${dir}/ours`, { to: `${dir}/saved` }).error, `${dir}/saved: file already exists`)
  assert.equal(op("symlink", `${dir}/saved`, { to: "ours" }).code, "EEXIST")
  assert.deepEqual(op("symlink", `${dir}/dangling`, { to: "../none" }), {})
  assert.equal(op("readLink", `${dir}/dangling`).text, "../none")
  assert.equal(fs.readFileSync(`${dir}/saved`, "utf8"), "saved")
})

test("setAccess gives a file the mode that stat read from another", () => {
  const dir = tempDir()
  fs.writeFileSync(`${dir}/old`, "")
  fs.chmodSync(`${dir}/old`, 0o2750)
  op("write", `${dir}/new`)
  const { access } = op("stat", `${dir}/old`)
  assert.equal(access.mode, 0o2750)
  assert.deepEqual(op("setAccess", `${dir}/new`, { access }), {})
  assert.deepEqual(op("stat", `${dir}/new`).access, access)
})

test("removeDir takes only an empty folder", () => {
  const dir = tempDir()
  op("mkdir", `${dir}/a/b`)
  assert.equal(op("removeDir", `${dir}/a`).code, "ENOTEMPTY")
  assert.deepEqual(op("removeDir", `${dir}/a/b`), {})
  assert.deepEqual(op("list", `${dir}/a`).names, [])
})

test("a process has one stamp while it lives", async () => {
  const child = spawn("sleep", ["60"])
  const stamp = (pid) => op("process", "", { pid })
  const first = stamp(child.pid).text
  assert.match(first, /\d/)
  assert.equal(stamp(child.pid).text, first)
  assert.notEqual(stamp(process.pid).text, first)
  child.kill()
  await once(child, "exit")
  for (const pid of [child.pid, 0, -1]) assert.equal(stamp(pid).code, "ENOENT")
})

test("a copy can keep its original's time, by which git tells an index's age", () => {
  const dir = tempDir()
  fs.writeFileSync(`${dir}/index`, "")
  fs.utimesSync(`${dir}/index`, 1_000_000.75, 1_000_000.75)
  op("copy", `${dir}/index`, { to: `${dir}/copy`, keepsTime: true })
  assert.equal(fs.statSync(`${dir}/copy`).mtimeMs, 1_000_000_000)
})
