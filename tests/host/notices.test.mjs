import assert from "node:assert/strict"
import { test } from "node:test"
import { compile } from "./support.mjs"

const { fateOf, notice } = await import(compile("../v1/notices"))

const user = (id, part = { type: "text" }) => ({ info: { role: "user", id }, parts: [part] })
const step = (parentID) => ({ info: { role: "assistant", id: "step", parentID }, parts: [] })
const halted = (parentID) => ({ info: { ...step(parentID).info, error: { name: "MessageAbortedError" } }, parts: [] })
const [delivered, shown] = [user("delivered"), user("shown", notice("Answered"))]

test("on v1 a delivered message is stranded only by the halted request of a notice", () => {
  for (const [fate, ...messages] of [
    ["stranded", shown, delivered, halted("shown")],
    ["stranded", shown, halted("shown"), delivered],
    ["read", shown, halted("shown"), delivered, step("delivered")],
    ["read", delivered, shown, step("shown")],
    ["waiting", delivered],
    ["waiting", shown, step("shown"), delivered],
    // The user has interrupted these.
    ["waiting", user("prompt"), delivered, halted("prompt")],
    ["waiting", delivered, halted("delivered")],
  ]) {
    assert.equal(fateOf(messages, messages.indexOf(delivered)), fate, JSON.stringify(messages))
  }
})
