import assert from "node:assert/strict"
import fs from "node:fs"
import { test } from "node:test"
import { compile, tempDir } from "./support.mjs"

const v1 = await import(compile("../v1/traits", tempDir()))
const v2 = await import(compile("../v2/traits", tempDir()))

// traits_test.go holds the Go host to the same file.
for (const { versions, traits } of JSON.parse(
  fs.readFileSync(new URL("testdata/traits.json", import.meta.url), "utf8"),
)) {
  test(`the traits of opencode ${versions.join(", ")}`, () => {
    for (const version of versions) assert.deepEqual(traits.family === 1 ? v1.traits : v2.traitsOf(version), traits)
  })
}
