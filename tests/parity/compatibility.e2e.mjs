// Keeps docs/compatibility.md in step with the tests in this folder. It starts no opencode.
import assert from "node:assert/strict"
import fs from "node:fs"
import { test } from "node:test"

const read = (file) => fs.readFileSync(new URL(file, import.meta.url), "utf8")
const files = fs.readdirSync(new URL(".", import.meta.url))
const table = [...read("../../docs/compatibility.md").matchAll(/^\| ([PXDW]\d\d) \|[^|]+\| (.+?) \| (.+?) \|$/gm)]
const rows = new Map(table.map(([, id, v2, v1]) => [id, { v2, v1 }]))

/** Each scenario's source, from its name to the next scenario's. */
const scenarios = files
  .filter((file) => file.endsWith(".e2e.mjs"))
  .flatMap((file) =>
    read(file)
      .split(/\btest\(\s*["`](?=[PXDW]\d\d )/)
      .slice(1),
  )

test("D01 the compatibility table has one row for each ID that is tested", () => {
  const goTests = files.filter((file) => file.endsWith("_test.go")).flatMap((file) => read(file).split("\nfunc Test"))
  const tested = new Set([...files, ...scenarios, ...goTests].flatMap((name) => name.match(/^[PXDW]\d\d/) ?? []))
  assert.deepEqual(table.map(([, id]) => id).sort(), [...tested].sort())
})

test("D01 a scenario is skipped on a host exactly where the table gives its reason", () => {
  const skips = scenarios.flatMap((source) =>
    [...source.matchAll(/skip: \{ (v\d): "(.+?)" \}/g)].map(([, host, reason]) => ({
      id: source.slice(0, 3),
      host,
      reason,
    })),
  )
  assert.ok(skips.length > 0)
  for (const { id, host, reason } of skips)
    assert.ok(rows.get(id)[host].includes(reason), `${id} on ${host}: ${reason}`)
  for (const [id, states] of rows) {
    for (const host of ["v1", "v2"].filter((host) => states[host].startsWith("No:"))) {
      assert.ok(
        skips.some((skip) => skip.id === id && skip.host === host),
        `${id} is not skipped on ${host}`,
      )
    }
  }
})
