import assert from "node:assert/strict"
import { test } from "node:test"
import stringWidth from "string-width"
import { agent, counts, load, phase, run, textOf } from "./support.mjs"

const { Runs, Sheet, Tree, draw, detailOf, fitHints, footer, keysOf } = await load(
  "runs",
  "sheet",
  "tree",
  "draw",
  "detail",
  "fit",
  "glance",
  "keys",
)

function treeOf(view, agents) {
  const runs = new Runs()
  runs.put(view)
  for (const one of agents) runs.putAgent(one)
  const tree = new Tree()
  tree.update(runs.list())
  return { tree, runs }
}

const line = (row, width) => textOf(draw(row, width, 66_000))
const words = (row, width) => line(row, width).trim().replace(/ +/g, " ")

test("X19 an agent's row gives up its parts in order", () => {
  const busy = {
    label: "review auth",
    model: "openai/gpt-5.4-mini#high",
    messages: 2,
    activity: "read src/auth/log.ts",
  }
  const row = treeOf(run(), [agent(0, busy)]).tree.rows[2]
  const expected = {
    100: "review auth openai/gpt-5.4-mini#high 2 msg · read src/auth/log.ts",
    90: "review auth gpt-5.4-mini#high 2 msg · read src/auth/log.ts",
    85: "review auth gpt-5.4-mini 2 msg · read src/auth/log.ts",
    78: "review auth gpt-5.4-mini · read src/auth/log.ts",
    70: "review auth gpt-5.4-mini · read src/au…",
    60: "review auth gpt-5.4-mini",
    48: "review auth gpt-5.4-…",
    40: "review auth",
    34: "re…auth",
  }
  for (const [width, middle] of Object.entries(expected))
    assert.equal(words(row, Number(width)), `● #0 ${middle} 12.3k $0.42 1m05s`)
})

test("X15 rows fit every width, keep their figures, and hold nothing that a terminal acts on", () => {
  const text = "检查 👨‍👩‍👧 e\u0301 \x1b[2J\x9b\u202e\n".repeat(9)
  const agents = counts({ total: 1000, completed: 120, failed: 3, running: 8 })
  const view = run({ name: text, agents, reason: text, phases: [phase(text, { agents, model: text })] })
  const { rows } = treeOf(view, [agent(0, { label: text, phase: text, model: text, activity: text })]).tree
  assert.deepEqual(
    rows.map((row) => row.kind),
    ["run", "note", "phase", "agent"],
  )
  for (const row of rows) {
    assert.doesNotMatch(detailOf(row, 0).map(textOf).join() + line(row, 200), /[\p{Cc}\u202e]/u)
    for (let width = 0; width <= 200; width++) {
      assert.ok(stringWidth(line(row, width)) <= width, `${width}: ${line(row, width)}`)
      if (width >= 42 && row.kind !== "note") assert.match(line(row, width), /12\.3k +\$0\.42 +1m05s$/)
    }
  }
  assert.match(line(rows[0], 42), /running 123\/1000 ✗3/)
})

test("X15 the tree shows what holds a run up, and each agent's state", () => {
  const view = run({
    status: "paused",
    reason: "maxCost reached",
    throttled: "acme: 2 at once",
    agents: counts({ waiting: 1 }),
  })
  const states = [
    { status: "queued" },
    { status: "completed", cached: true },
    { waiting: "shell rm" },
    { held: "rate limit" },
    { status: "failed", error: "boom" },
  ]
  const screen = treeOf(
    view,
    states.map((state, i) => agent(i, state)),
  ).tree.rows.map((row) => words(row, 100))
  for (const part of [
    "paused: maxCost reached",
    "throttled: acme: 2 at once",
    "1 waiting for permission: #2 agent-2",
    "○ #0 agent-0 queued",
    "↺ #1 agent-1 cached",
    "? #2 agent-2 waiting shell rm",
    "‖ #3 agent-3 held rate limit",
    "✗ #4 agent-4 failed boom",
  ])
    assert.ok(
      screen.some((text) => text.startsWith(part)),
      `${part} in ${screen.join("\n")}`,
    )
})

test("X15 the cursor keeps its row, skips notes and finds who waits", () => {
  const { tree, runs } = treeOf(
    run({ throttled: "slow" }),
    Array.from({ length: 1000 }, (_, i) => agent(i, { waiting: i === 700 ? "shell" : "" })),
  )
  tree.move(1)
  assert.equal(tree.selected.kind, "phase")
  tree.fold()
  assert.equal(tree.rows.length, 3)
  tree.seek()
  runs.put(run({ runId: "wf_2", startedAt: 2000 }))
  runs.put(run({ status: "stopped" }))
  tree.update(runs.list())
  assert.deepEqual(
    tree.window(3).map((row) => row.agent.index),
    [698, 699, 700],
  )
  tree.fold(false)
  tree.fold(false)
  assert.deepEqual([tree.selected.key, tree.rows.length], ["wf_1", 3])
})

test("W45 twenty paths in one folder differ at any width that has room for a file's name", () => {
  const label = (i) => `packages/storefront/src/components/checkout/检查/Form${i}.tsx`
  const busy = { model: "openai/gpt-5.4-mini", activity: "read src/auth/log.ts", activeAt: 1000 }
  const { rows } = treeOf(
    run(),
    Array.from({ length: 20 }, (_, i) => agent(i, { label: label(i), ...busy })),
  ).tree
  for (let width = 62; width <= 160; width++)
    for (const row of rows.slice(2))
      assert.match(line(row, width), new RegExp(`#${row.agent.index} pack.*Form${row.agent.index}\\.tsx silent 1m05s`))
})

test("W45 n goes through all that need a look, the neediest first, and says when there is no other", () => {
  const states = [{}, { status: "failed" }, { activeAt: 1 }, { waiting: "shell" }, { status: "completed" }]
  const { tree, runs } = treeOf(
    run(),
    states.map((state, i) => agent(i, state)),
  )
  const next = () => tree.seek() && tree.selected.agent.index
  assert.deepEqual([next(), next(), next(), next(), next(), next()], [3, 2, 1, 0, 3, 2])
  for (const index of [0, 1, 3]) runs.putAgent(agent(index, { status: "completed" }))
  tree.update()
  assert.equal(next(), false)
})

test("W45 a search and a filter show matches through folds and batches, which come back afterwards", () => {
  const reads = Array.from({ length: 20 }, (_, i) =>
    agent(i + 2, { kind: "readFile", label: `f${i}`, status: "completed" }),
  )
  const { tree, runs } = treeOf(run(), [agent(0, { files: ["src/F7.ts"] }), agent(1), ...reads])
  const shown = () => tree.rows.flatMap((row) => row.agent?.index ?? [])
  tree.move(1)
  tree.fold()
  tree.sift({ text: "f7" })
  assert.deepEqual([shown(), tree.findings], [[0, 9], '2 of 22 · "f7"'])
  for (const text of ["running", "tokens", "agent-0 find"]) assert.equal(tree.count({ text }), 0)
  tree.sift({ filter: "running" })
  runs.putAgent(agent(0, { status: "completed" }))
  tree.update()
  assert.deepEqual(shown(), [0, 1], "the row under the cursor stays")
  tree.move(1)
  tree.update()
  assert.deepEqual(shown(), [1])
  tree.move(-Infinity)
  tree.sift({})
  assert.deepEqual(shown(), [])
})

test("W45 no warning shows twice", () => {
  const view = run({ warnings: ["Large workflow"], lastLog: "Large workflow", throttled: "acme: 2 at once" })
  const [row, note] = treeOf(view, []).tree.rows
  const detail = (width) => detailOf(row, 0, line(note, width)).map(textOf).join()
  assert.equal(detail(80).match(/Large workflow|throttled/g).length, 1)
  assert.match(detail(20), /throttled: acme: 2 at once/)
})

test("W45 a sheet scrolls through a line of any length, and holds nothing that a terminal acts on", () => {
  const text = `${"检查 word\x1b[2J ".repeat(500)}${"x".repeat(300)}\tend`
  const sheet = new Sheet("Result", [{ text }])
  for (const width of [7, 78]) {
    const rows = sheet.window(width, Infinity).map((row) => row.text)
    assert.ok(rows.every((row) => stringWidth(row) <= width))
    assert.equal(rows.join(""), text.replaceAll("\x1b", "").replace("\t", "    "))
  }
  sheet.window(78, 10)
  sheet.move(Infinity)
  assert.match(sheet.window(78, 10).at(-1).text, /end$/)
  assert.match(sheet.position, /^\d+-(\d+)\/\1$/)
})

test("X15 messages go to the selected row, and nothing is stopped or replaced unconfirmed", async () => {
  const { tree } = treeOf(run(), [agent(0)])
  const sent = []
  let agreed = false
  const keys = keysOf(
    tree,
    {
      control: async (input) => {
        sent.push([input.action, input.agent, input.urgent || input.overwrite].filter(Boolean).join(" "))
        return { ok: false, message: "It exists; pass overwrite." }
      },
      confirm: async () => agreed,
      prompt: async () => "text",
      tell() {},
    },
    [],
  )
  const press = async (binds) => {
    for (const bind of binds.split(" ")) await keys.find((key) => key.binds.includes(bind)).run()
  }
  await press("x m j m j shift+m x r s")
  agreed = true
  await press("x r s g x")
  assert.deepEqual(sent, [
    "message *",
    "message @Find",
    "message 0 true",
    "save",
    "stop_agent 0",
    "restart_agent 0",
    "save",
    "save true",
    "stop",
  ])
})

test("X15 the help line drops whole hints, the way out last", () => {
  const hints = ["x stop", "p pause", "q quit"]
  assert.deepEqual(
    [23, 22, 13, 5].map((width) => fitHints(hints, width)),
    ["x stop  p pause  q quit", "x stop  q quit", "q quit", ""],
  )
})

test("X14 a narrow footer shortens only the name", () => {
  const views = [run({ name: "security-audit", agents: counts({ total: 8, completed: 3 }) }), run()]
  const shown = [60, 37, 5].map((width) => textOf(footer(views, width)))
  assert.deepEqual(
    shown,
    ["security-audit", "security-a…", "securit…"].map((name) => `wf ${name} 3/8 · 12.3k · $0.42 +1`),
  )
})
