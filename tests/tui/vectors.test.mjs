// The logic that the TUIs share with the engine, against Go's answers. wasm/internal/tuigen writes the vectors.
import assert from "node:assert/strict"
import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { test } from "node:test"
import { load } from "./support.mjs"

const { Archive, tokens, cost, spent, elapsed, isActive, ended, unsuccessful, silent, tags, takes, FIGURES } =
  await load("engine.gen", "state", "v1/archive", "errands", "format", "runs")

const lines = fs.readFileSync(new URL("testdata/vectors.jsonl", import.meta.url), "utf8").trim()
const vectors = lines.split("\n").map((line) => JSON.parse(line))

/** Stores a run's record as this process's own, and looks for it from its session. */
async function showsRunning(session, file, record) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "weft-vector-"))
  try {
    fs.mkdirSync(path.dirname(root + file), { recursive: true })
    fs.writeFileSync(root + file, JSON.stringify(record).replace("4242", process.pid))
    const archive = new Archive(root, ["/project"])
    await archive.discover(session)
    await archive.follow()
    return archive.runs.active().length === 1
  } finally {
    fs.rmSync(root, { recursive: true })
  }
}

function filtersOf(call, now) {
  const names = FIGURES.filters.filter((name) => takes(name, call, now))
  return names.length > 0 ? names : null
}

const functions = { silent, tags, filtersOf, tokens, cost, spent, elapsed, isActive, ended, unsuccessful, showsRunning }

test("each function has vectors, and each vector a function", () => {
  assert.deepEqual(new Set(vectors.map(([name]) => name)), new Set(Object.keys(functions)))
})

for (const [name, call] of Object.entries(functions)) {
  test(`${name} answers as Go does`, async () => {
    for (const [, args, want] of vectors.filter((vector) => vector[0] === name))
      assert.deepEqual(await call(...args), want, JSON.stringify(args))
  })
}

test("a clock shows no milliseconds", () => assert.equal(elapsed({ startedAt: 1 }, 251), "0s"))
