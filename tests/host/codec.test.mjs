import assert from "node:assert/strict"
import fs from "node:fs"
import { test } from "node:test"
import { compile } from "./support.mjs"

const { encode, decode } = await import(compile("codec"))
const { conform } = await import(compile("conform"))

// vectors_test.go checks the same file. The two encoders size integers differently, so each has its own bytes.
const revive = (_, value) => (value?.bytes === undefined ? value : new Uint8Array(Buffer.from(value.bytes, "hex")))
const vectors = JSON.parse(fs.readFileSync(new URL("testdata/vectors.json", import.meta.url), "utf8"), revive)

for (const { name, type, value, go, js } of vectors) {
  test(`vector: ${name}`, () => {
    const sent = type === "Batch" ? { ...value, events: value.events.map(conform) } : value
    assert.equal(Buffer.from(encode(sent)).toString("hex"), js)
    assert.deepEqual(decode(new Uint8Array(Buffer.from(go, "hex"))), value)
  })
}
