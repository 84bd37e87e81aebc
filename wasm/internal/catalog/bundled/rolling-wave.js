export const meta = {
  name: "rolling-wave",
  description: "Plan a change as tasks; implement, review and fix each",
  whenToUse: "args: the goal, or {goal, testCmd?}",
  argsSchema: {
    type: ["string", "object"],
    description: "Text is the goal",
    pattern: "\\S",
    required: ["goal"],
    properties: {
      goal: { pattern: "\\S", not: { enum: [null, []] }, description: "The change to make" },
      testCmd: { type: ["string", "array"], maxItems: 1, description: "A line for the shell that must exit 0 after each task, such as npm test" },
    },
  },
  phases: [
    { title: "Plan", detail: "split the goal into ordered tasks" },
    { title: "Implement", detail: "one task at a time" },
    { title: "Review", detail: "against the real diff" },
    { title: "Fix", detail: "once per task" },
    { title: "Report", detail: "what is done and what is left" },
  ],
}

const input = typeof args === "string" ? { goal: args } : args
const goal = String(input.goal).trim()
const testCmd = String(input.testCmd ?? "").trim()

// The disk decides whether work was done, not the agent's word for it.
const verifyDiff = testCmd ? { check: testCmd } : true
const proof = testCmd ? `\`${testCmd}\` must pass when you finish.` : "Run the tests that cover your change."
const READ = ["read", "grep", "glob", "list"]

const text = { type: "string", minLength: 1 }
const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) })
const PLAN = object({ tasks: { type: "array", minItems: 1, items: object({ title: text, brief: text, done: text }) } })
const REVIEW = object({
  verdict: { enum: ["pass", "fix", "couldNotCheck"] },
  issues: { type: "array", items: text, description: "What must change, each with its file and line" },
})

const FORM =
  "Every task must change files and leave the project working. Give each a short title, a brief " +
  "that names the files involved, and under done the condition that a reviewer can check."

phase("Plan")
const plan = await agent(
  `Read this repository and plan the following goal as the fewest ordered tasks that can each be reviewed alone.\n\n` +
    `Goal: ${goal}\n\n${FORM}`,
  { label: "plan", schema: PLAN, tools: READ },
)
if (!plan) throw new Error("The planner gave no plan, so nothing was changed.")

const fresh = (planned) => planned.tasks.map(({ title, brief, done }) => ({ title, brief, done, status: "not started" }))
const tasks = fresh(plan)
const doneBefore = (index) => tasks.slice(0, index).map(({ title, summary }) => `- ${title}: ${summary}`)

async function carryOut(task, number) {
  const earlier = doneBefore(number - 1)
  const context =
    `Goal: ${goal}\n\n${earlier.length ? `Already done:\n${earlier.join("\n")}\n\n` : ""}` +
    `Task ${number} of ${tasks.length}: ${task.title}\n${task.brief}\nDone when: ${task.done}`
  const work = (name, order) =>
    agent(`${order}\n\n${context}\n\n${proof} Do not commit. Reply with two sentences on what you changed.`, {
      label: `${name.toLowerCase()} ${number}: ${task.title}`,
      phase: name,
      verifyDiff,
      repair: 2,
      detail: true,
    })
  const review = (label, order) =>
    agent(
      `${order}\n\n${context}\n\nThe diff holds all tasks so far; judge only this one. Answer "fix" for bugs or ` +
        'unmet conditions, not for taste. Answer "couldNotCheck" if you cannot see the change.',
      { label: `${label} ${number}: ${task.title}`, phase: "Review", schema: REVIEW, tools: READ, contextDiff: true },
    )
  const red = (reason, issues = []) => ({ status: "red", reason, issues })
  const rejected = (what, { kind, message, output }, issues) => ({
    ...red(`the ${what} was not accepted: ${message}`, issues),
    output: output?.slice(-4000),
    hopeless: ["stopped", "budget", "setup"].includes(kind),
  })

  const first = await work("Implement", "Implement this task, and no later one.")
  if (!first.ok) return rejected("implementation", first.error)
  let summary = first.value

  let verdict = await review("review", "Review this task against the diff.")
  if (verdict?.verdict === "fix") {
    const issues = verdict.issues.map((issue) => `- ${issue}`).join("\n")
    const fixed = await work("Fix", `Fix what the review of this task found:\n${issues}`)
    if (!fixed.ok) return rejected("fix", fixed.error, verdict.issues)
    summary += ` ${fixed.value}`
    verdict = await review("second review", `Review this task again. These issues should now be gone:\n${issues}`)
  }
  if (verdict?.verdict === "pass") return { status: "done", summary }
  if (verdict?.verdict === "fix") return { ...red("the second review still found issues", verdict.issues), summary }
  // A reviewer that could not check has found no fault, but nothing is built on unreviewed work.
  return { status: "unreviewed", reason: "the reviewer could not check it", summary }
}

// Puts a new plan in place of a red task and those after it. Gives what was given up, or null if there is no plan.
async function planAgain(index) {
  const { title, brief, reason, issues, output } = tasks[index]
  const dropped = tasks.slice(index + 1).map((task) => task.title)
  const second = await agent(
    "A plan for this goal has run into a task that could not be finished. The diff holds that task's edits too. Find " +
      "the cause, and plan the rest of the goal another way, as the fewest ordered tasks. The first must mend or take " +
      `back those edits.\n\nGoal: ${goal}\n\nAlready done:\n${doneBefore(index).join("\n") || "nothing"}\n\n` +
      `What failed: ${JSON.stringify({ title, brief, reason, issues, output, notStarted: dropped }, null, 1)}\n\n${FORM}` +
      (testCmd && ` \`${testCmd}\` must pass after each.`),
    { label: "second plan", phase: "Plan", schema: PLAN, tools: READ, contextDiff: true },
  ).catch((error) => log(`The second planner failed: ${error}`))
  if (!second) return null
  tasks.splice(index, Infinity, ...fresh(second))
  return { title, reason, issues, dropped }
}

let replanned
for (let index = 0; index < tasks.length; ) {
  const task = tasks[index]
  Object.assign(task, await carryOut(task, index + 1).catch((error) => ({ status: "red", reason: String(error), hopeless: true })))
  log(`Task ${index + 1} of ${tasks.length} is ${task.status}: ${task.reason ?? task.title}`)
  if (task.status === "done") {
    index++
    continue
  }
  if (task.status !== "red" || task.hopeless || replanned) break
  replanned = await planAgain(index)
  if (!replanned) break
}

phase("Report")
const stoppedAt = tasks.find((task) => task.status !== "done")
const outcome = tasks.map(({ title, status, summary, reason, issues }) => ({ title, status, summary, reason, issues }))
let report = null
try {
  report = await agent(
    `Write a short report for the person who asked for this goal: what was done, what was not and why, and what ` +
      `to do next. Claim nothing beyond this record. The changes are in the working tree, uncommitted.\n\n` +
      `Goal: ${goal}\n\n${JSON.stringify(outcome, null, 1)}` +
      (replanned ? `\n\nThe first plan was given up at this task: ${JSON.stringify(replanned)}` : ""),
    { label: "report", tools: [] },
  )
} catch (error) {
  log(`No report was written: ${error}`)
}

return { goal, status: stoppedAt ? "stopped" : "done", stoppedAt: stoppedAt?.title, report, tasks: outcome, replanned }
