import assert from "node:assert/strict"
import fs from "node:fs"
import { test } from "node:test"
import { compile, root, tempDir } from "./support.mjs"

const { load, store } = await import(compile("../adapter/histories"))

const historyOf = (...texts) => ({ messages: texts.map((text) => ({ text })), inherited: 0, shared: "", tokens: 5 })

async function stored(dir, runID, history, earlier) {
  const file = await store(dir, runID, history, earlier)
  assert.deepEqual(await load(dir, file), history)
  return { file, history, text: fs.readFileSync(`${dir}/threads/${file}`, "utf8") }
}

test("a history's file holds only what the one before lacks, within one run", async () => {
  const dir = tempDir()
  const first = await stored(dir, "wf_a", historyOf("one", "two"))
  const longer = await stored(dir, "wf_a", historyOf("one", "two", "three"), first)
  const changed = await stored(dir, "wf_a", historyOf("one", "other"), longer)
  const shorter = await stored(dir, "wf_a", historyOf("one"), longer)
  const resumed = await stored(dir, "wf_b", historyOf("one", "two", "three", "four"), longer)
  const own = ({ text }) => JSON.parse(text).messages.map((message) => message.text)
  assert.deepEqual([longer, changed, shorter, resumed].map(own), [
    ["three"],
    ["other"],
    [],
    ["one", "two", "three", "four"],
  ])
})

test("a history is not given if it, or one that it builds on, is damaged or gone", async () => {
  const dir = tempDir()
  const first = await stored(dir, "wf_a", historyOf("one"))
  const second = await stored(dir, "wf_a", historyOf("one", "two"), first)
  fs.writeFileSync(`${dir}/threads/${first.file}`, first.text.replace("one", "won"))
  await assert.rejects(load(dir, second.file), /is damaged/)
  fs.rmSync(`${dir}/threads/${first.file}`)
  await assert.rejects(load(dir, second.file), /ENOENT/)
  for (const name of ["", `../threads/${second.file}`]) await assert.rejects(load(dir, name), /never stored/)
})

test("the histories of format 2 load", async () => {
  const data = `${root}tests/fixtures/format-2/data`
  const histories = await Promise.all(fs.readdirSync(`${data}/threads`).map((file) => load(data, file)))
  assert.deepEqual(histories.map(({ messages }) => messages.length).sort(), [2, 4])
})
