import assert from "node:assert/strict"
import { test } from "node:test"
import stringWidth from "string-width"
import { agent, counts, load, phase, run, textOf } from "./support.mjs"

const { Runs, Tree, draw, detailOf, footer, sidebarLine, questionLine, questionNotice, keysOf } = await load(
  ..."runs tree draw detail glance keys".split(" "),
)

function treeOf(view, calls) {
  const runs = new Runs()
  runs.put(view)
  for (const call of calls) runs.putAgent(call)
  const tree = new Tree()
  tree.update(runs.list())
  return tree
}

const screen = (tree) =>
  tree.rows.map((row) =>
    textOf(draw(row, 78, 3000))
      .trim()
      .replace(/ +/g, " "),
  )
const errand = (index, kind, label, more) => agent(index, { kind, label, prompt: label, status: "completed", ...more })

/** Presses keys on a desk whose dialogs give these replies in turn. Gives what was sent, asked and told. */
async function press(tree, binds, ...replies) {
  const heard = []
  const dialog = async (title, more) => heard.push([title, more].flat().filter(Boolean).join(" | ")) && replies.shift()
  const control = async ({ action, agent, text = "" }) => {
    heard.push(`${action} ${agent} ${text}`.trim())
    return { ok: true, message: "" }
  }
  const tell = (text) => text && heard.push(text)
  const keys = keysOf(tree, { control, confirm: dialog, prompt: dialog, select: dialog, tell }, [])
  for (const bind of binds.split(" ")) await keys.find((key) => key.binds.includes(bind)).run()
  return heard
}

test("W24 W25 thousands of reads take one row, and what went wrong stays in sight", async () => {
  const reads = Array.from({ length: 3000 }, (_, i) => errand(i, "readFile", `f${i}`))
  reads[700] = errand(700, "readFile", ".env", { status: "failed", error: "denied" })
  const errands = counts({ total: 3001, completed: 3000, failed: 1 })
  const tree = treeOf(
    run({ errands, phases: [phase("Find", { agents: counts({ total: 1, running: 1 }), errands })] }),
    [
      ...reads,
      errand(3000, "shell", "make", { result: "exit 2 · no rule" }),
      agent(3001, { label: "judge", fork: "reader", retries: 1 }),
    ],
  )
  assert.deepEqual(screen(tree).slice(1), [
    "● Find 0/1 · 3001/3001 errands ✗1 1 running 12.3k $0.42 2s",
    "▸✗ readFile 3000/3000 ✗1",
    "✗ #700 readFile .env failed denied 2s",
    "! #3000 shell make exit 2 · no rule 2s",
    "● #3001 judge fork of reader, attempt 2 12.3k $0.42 2s",
  ])
  assert.deepEqual(await press(tree, "j j m space j r"), [
    "Only an agent can take a message.",
    "Select a running agent to restart.",
  ])
  assert.equal(tree.rows.length, 3005)
  await press(tree, "space n n")
  assert.deepEqual([tree.rows.length, tree.selected.agent.index], [6, 3000])
  assert.match(detailOf(tree.selected, 0).map(textOf).join("\n"), /result: exit 2 · no rule\ncommand: make/)
})

const questions = [
  { index: 0, text: "Ship?", options: ["Yes", "No"], default: "No" },
  { index: 1, text: "Which tag?" },
]
const asking = (more) => run({ questions, errands: counts({ total: 2, running: 2, waiting: 2 }), ...more })
const asks = questions.map(({ index, text }) =>
  errand(index, "ask", text, { status: "running", waiting: "your answer" }),
)

test("W26 a key answers the selected or the oldest question, and leaving a dialog sends nothing", async () => {
  const tree = treeOf(asking(), asks)
  const choice = 'Ship? | Yes | No | Type another answer | Dismiss: give its default, "No"'
  assert.deepEqual(await press(tree, "y", undefined), [choice])
  assert.deepEqual(await press(tree, "y", 0), [choice, "answer 0 Yes"])
  assert.deepEqual(await press(tree, "y", 2, "later"), [choice, "Ship?", "answer 0 later"])
  assert.deepEqual(await press(tree, "y", 3), [choice, "dismiss 0"])
  assert.deepEqual(await press(tree, "j y return", " ", "v2"), ["Which tag?", "Which tag?", "answer 1 v2"])
  assert.deepEqual(await press(tree, "x", true), ["Dismiss question #1? | The script gets no answer.", "dismiss 1"])
  assert.doesNotMatch(screen(tree).join(), /permission/)
  assert.deepEqual(await press(treeOf(asking({ status: "interrupted" }), asks), "y"), ["No question is open."])
})

test("W26 a glance shows the run that asks", () => {
  assert.equal(textOf(footer([run({ name: "newer" }), asking()], 64)), "wf audit 0/2 · 12.3k · $0.42 asks you +1")
  assert.equal(textOf(sidebarLine(asking(), 40, 3000)), "audit 0/2 errands · 2s asks you")
})

test("W26 a question and a command's output hold nothing that a terminal acts on", async () => {
  const text = "检查 \x1b]0;title\x07\x1b[2J\x9b\u202e\r\n".repeat(9)
  const question = { index: 0, text, options: [text], default: text }
  const tree = treeOf(asking({ questions: [question] }), [asks[0], errand(1, "shell", text, { result: text })])
  const shown = [
    ...screen(tree),
    ...tree.rows.flatMap((row) => detailOf(row, 0).map(textOf)),
    ...(await press(tree, "y x", undefined, false)).flatMap((dialog) => dialog.split("\n")),
    questionNotice(run({ name: text }), question),
    textOf(questionLine(question, "y answer", 78)),
  ]
  assert.doesNotMatch(shown.join(), /[\p{Cc}\u202e]/u)
  assert.match(shown.at(-1), /y answer$/)
  assert.equal(stringWidth(shown.at(-1)), 78)
})
