import assert from "node:assert/strict"
import { test } from "node:test"
import { setImmediate as settle } from "node:timers/promises"
import { agent, load, run } from "./support.mjs"

const { Mirror } = await load("v2/mirror")

const at = (seq, more, epoch = "a") => ({
  ok: true,
  epoch,
  seq,
  runs: [run({ lastLog: `${epoch}${seq}`, ...more })],
  agents: [],
})

/** A mirror that has listed at seq 5, and whose later lists wait for `answer`. */
async function mirrored() {
  const lists = []
  const finished = []
  const source = {
    list: () => new Promise((resolve) => lists.push(resolve)),
    status: async () => ({ ok: true, agents: [agent(0, { status: "completed" })] }),
  }
  const mirror = new Mirror(
    source,
    () => {},
    (view) => finished.push(view.runId),
  )
  const answer = (list) => {
    lists.shift()(list)
    return settle()
  }
  mirror.resync()
  await answer(at(5))
  return { mirror, lists, finished, answer, shown: () => mirror.runs.get("wf_1")?.view.lastLog }
}

test("X15 deltas in order need no list", async () => {
  const { mirror, lists, shown } = await mirrored()
  for (const seq of [6, 7]) mirror.delta(at(seq))
  assert.deepEqual([shown(), lists.length], ["a7", 0])
})

for (const [name, delta] of Object.entries({ "a gap": at(8), "a lower seq": at(2), "a new epoch": at(7, {}, "b") })) {
  test(`X15 ${name} lists again`, async () => {
    const { mirror, answer, shown } = await mirrored()
    mirror.delta(at(6))
    mirror.delta(delta)
    await answer(at(delta.seq + 1, {}, delta.epoch))
    mirror.delta(at(delta.seq + 2, {}, delta.epoch))
    assert.equal(shown(), `${delta.epoch}${delta.seq + 2}`)
  })
}

test("X15 deltas that arrive during a list are replayed over it", async () => {
  const { mirror, lists, answer, shown } = await mirrored()
  mirror.resync()
  for (const seq of [6, 7, 8]) mirror.delta(at(seq))
  await answer(at(6))
  assert.deepEqual([shown(), lists.length], ["a8", 0])
})

test("X15 a delta that a list overtook does not rewind", async () => {
  const { mirror, lists, shown } = await mirrored()
  mirror.delta(at(4))
  assert.deepEqual([shown(), lists.length], ["a5", 0])
})

test("X15 a restart during a list lists once more, and runs that it lost go", async () => {
  const { mirror, lists, answer, shown } = await mirrored()
  mirror.resync()
  for (const seq of [1, 2]) mirror.delta(at(seq, {}, "b"))
  await answer(at(5))
  await answer({ ...at(2, {}, "b"), runs: [] })
  assert.deepEqual([shown(), lists.length], [undefined, 0])
})

test("X15 a failed list says why, keeps the deltas, and is tried again", async () => {
  const { mirror, lists, answer, shown } = await mirrored()
  mirror.delta(at(9))
  await answer(Promise.reject(new Error("gone")))
  assert.deepEqual([shown(), mirror.problem], ["a9", "gone"])
  mirror.delta(at(10))
  assert.equal(lists.length, 1)
})

test("X16 a run finishes once, and only if it was seen active", async () => {
  const { mirror, finished, answer } = await mirrored()
  mirror.resync()
  mirror.finished(run({ status: "completed" }))
  await answer(at(5))
  mirror.delta(at(6, { status: "completed" }))
  mirror.finished(run({ runId: "wf_unseen", status: "failed" }))
  assert.deepEqual(finished, ["wf_1"])
  await mirror.load(mirror.runs.get("wf_1"))
  assert.equal(mirror.runs.get("wf_1").agents.get(0).status, "completed")
})
