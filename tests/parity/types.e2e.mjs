// The packed package's types, as tsc and an editor see them. No opencode runs here.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { after, test } from "node:test"
import { installedPackage, REPOSITORY } from "../e2e/package.mjs"
import { Editor } from "../types/editor.mjs"
import { tsc } from "../types/tsc.mjs"

const TOP_LEVEL_RETURN = "TS1108"
const LINE = '/// <reference types="opencode-weft" />'

const project = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "weft-types-")))
after(() => fs.rmSync(project, { recursive: true }))
fs.mkdirSync(path.join(project, "node_modules"))
fs.symlinkSync(installedPackage(), path.join(project, "node_modules/opencode-weft"))

/** Copies scripts into the project, each with the comment line before its first. */
const copy = (folder, names = fs.readdirSync(folder)) =>
  names.map((name) => {
    fs.writeFileSync(path.join(project, name), `${LINE}\n${fs.readFileSync(path.join(folder, name), "utf8")}`)
    return name
  })
const samples = (...names) => copy(path.join(REPOSITORY, "tests/types/testdata"), names)

test("W43 the examples pass the type checker", () => {
  const examples = copy(path.join(installedPackage(), "examples"))
  const errors = tsc(project, ...examples)
  assert.deepEqual([...new Set(errors.map(({ file }) => file))], examples)
  assert.deepEqual(
    errors.filter(({ code }) => code !== TOP_LEVEL_RETURN),
    [],
  )
})

test("W43 an answer's type follows from its schema, and passes through the other globals", () => {
  assert.deepEqual(tsc(project, "--noImplicitAny", "true", ...samples("same.d.ts", "answers.js", "calls.js")), [])
})

test("W43 the script in docs/types.md passes", () => {
  const page = fs.readFileSync(path.join(REPOSITORY, "docs/types.md"), "utf8")
  fs.writeFileSync(path.join(project, "page.js"), `${LINE}\n${/```js\n(.*?)```/s.exec(page)[1]}`)
  assert.deepEqual(tsc(project, "page.js"), [])
})

test("W43 each deliberate mistake is an error on its line", () => {
  const errors = tsc(project, ...samples("mistakes.js"))
  const expected = fs
    .readFileSync(path.join(project, "mistakes.js"), "utf8")
    .split("\n")
    .flatMap(
      (text, index) =>
        /\S \/\/ (.*)/
          .exec(text)
          ?.slice(1)
          .map((part) => ({ line: index + 1, part })) ?? [],
    )
  assert.deepEqual(
    errors.map(({ line }) => line),
    expected.map(({ line }) => line),
  )
  for (const [index, { part }] of expected.entries())
    assert.ok(errors[index].message.includes(part), errors[index].message)
})

test("W43 an editor checks and completes the script of weft init, with nothing installed", async (t) => {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "weft-editor-")))
  const made = execFileSync(
    process.execPath,
    [path.join(installedPackage(), "dist/cli.js"), "init", "mine", "--json"],
    {
      cwd: folder,
      env: { PATH: process.env.PATH, HOME: path.join(folder, "home") },
    },
  )
  const { file } = JSON.parse(made)
  const editor = await Editor.open(folder)
  t.after(() => editor.close().finally(() => fs.rmSync(folder, { recursive: true })))
  const text = fs.readFileSync(file, "utf8")

  editor.show(file, text)
  assert.deepEqual(await editor.errors(file), [])
  assert.deepEqual(await editor.completions(file, "bugs: review."), ["bugs"])
  assert.ok((await editor.completions(file, "{ label: file, ")).includes("fallbackModels"))
  assert.match(await editor.hover(file, "await age"), /gives `null`/)

  editor.show(file, text.replace("review ? ", "true ? ").replace("label:", "lable:"))
  assert.match((await editor.errors(file)).join("\n"), /'lable'.*\n.*'review' is possibly 'null'/)
})
