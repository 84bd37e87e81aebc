export const meta = {
  name: "rolling-wave",
  description: "Plan a change as tasks, then implement, review and fix each in turn",
  whenToUse: "args: the goal, or {goal, testCmd?}",
  phases: [
    { title: "Plan", detail: "split the goal into ordered tasks" },
    { title: "Implement", detail: "one task at a time" },
    { title: "Review", detail: "against the real diff" },
    { title: "Fix", detail: "once per task" },
    { title: "Report", detail: "what is done and what is left" },
  ],
}

const input = typeof args === "string" ? { goal: args } : (args ?? {})
const goal = String(input.goal ?? "").trim()
const testCmd = String(input.testCmd ?? "").trim()
if (!goal) throw new Error('rolling-wave needs a goal: pass it as args, or as {"goal": "...", "testCmd": "..."}')

// The disk decides whether work was done, not the agent's word for it.
const verifyDiff = testCmd ? { check: testCmd } : true
const proof = testCmd ? `\`${testCmd}\` must pass when you finish.` : "Run the tests that cover your change."
const failure = testCmd ? `it failed, or \`${testCmd}\` did not pass` : "it failed, or changed nothing"
const READ = ["read", "grep", "glob", "list"]

const text = { type: "string", minLength: 1 }
const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) })
const PLAN = object({ tasks: { type: "array", minItems: 1, items: object({ title: text, brief: text, done: text }) } })
const REVIEW = object({
  verdict: { enum: ["pass", "fix", "couldNotCheck"] },
  issues: { type: "array", items: text, description: "What must change, each with its file and line" },
})

phase("Plan")
const plan = await agent(
  `Read this repository and plan the following goal as the fewest ordered tasks that can each be reviewed alone.\n\n` +
    `Goal: ${goal}\n\nEvery task must change files and leave the project working. Give each a short title, a brief ` +
    "that names the files involved, and under done the condition that a reviewer can check.",
  { label: "plan", schema: PLAN, tools: READ },
)
if (!plan) throw new Error("The planner gave no plan, so nothing was changed.")

const tasks = plan.tasks.map((task) => ({ ...task, status: "not started" }))

async function carryOut(task, number) {
  const earlier = tasks.slice(0, number - 1).map(({ title, summary }) => `- ${title}: ${summary}`)
  const context =
    `Goal: ${goal}\n\n${earlier.length ? `Already done:\n${earlier.join("\n")}\n\n` : ""}` +
    `Task ${number} of ${tasks.length}: ${task.title}\n${task.brief}\nDone when: ${task.done}`
  const work = (name, order) =>
    agent(`${order}\n\n${context}\n\n${proof} Do not commit. Reply with two sentences on what you changed.`, {
      label: `${name.toLowerCase()} ${number}: ${task.title}`,
      phase: name,
      verifyDiff,
    })
  const review = (label, order) =>
    agent(
      `${order}\n\n${context}\n\nThe diff holds all tasks so far; judge only this one. Answer "fix" for bugs or ` +
        'unmet conditions, not for taste. Answer "couldNotCheck" if you cannot see the change.',
      { label: `${label} ${number}: ${task.title}`, phase: "Review", schema: REVIEW, tools: READ, contextDiff: true },
    )
  const red = (reason, issues = []) => ({ status: "red", reason, issues })

  let summary = await work("Implement", "Implement this task, and no later one.")
  if (summary === null) return red(`the implementation was not accepted: ${failure}`)

  let verdict = await review("review", "Review this task against the diff.")
  if (verdict?.verdict === "fix") {
    const issues = verdict.issues.map((issue) => `- ${issue}`).join("\n")
    const fixed = await work("Fix", `Fix what the review of this task found:\n${issues}`)
    if (fixed === null) return red(`the fix was not accepted: ${failure}`, verdict.issues)
    summary += ` ${fixed}`
    verdict = await review("second review", `Review this task again. These issues should now be gone:\n${issues}`)
  }
  if (verdict?.verdict === "pass") return { status: "done", summary }
  if (verdict?.verdict === "fix") return { ...red("the second review still found issues", verdict.issues), summary }
  // A reviewer that could not check has found no fault, but nothing is built on unreviewed work.
  return { status: "unreviewed", reason: "the reviewer could not check it", summary }
}

for (const [index, task] of tasks.entries()) {
  try {
    Object.assign(task, await carryOut(task, index + 1))
  } catch (error) {
    Object.assign(task, { status: "red", reason: String(error) })
  }
  log(`Task ${index + 1} of ${tasks.length} is ${task.status}: ${task.reason ?? task.title}`)
  if (task.status !== "done") break
}

phase("Report")
const stoppedAt = tasks.find((task) => task.status !== "done")
const outcome = tasks.map(({ title, status, summary, reason, issues }) => ({ title, status, summary, reason, issues }))
let report = null
try {
  report = await agent(
    `Write a short report for the person who asked for this goal: what was done, what was not and why, and what ` +
      `to do next. Claim nothing beyond this record. The changes are in the working tree, uncommitted.\n\n` +
      `Goal: ${goal}\n\n${JSON.stringify(outcome, null, 1)}`,
    { label: "report", tools: [] },
  )
} catch (error) {
  log(`No report was written: ${error}`)
}

return { goal, status: stoppedAt ? "stopped" : "done", stoppedAt: stoppedAt?.title, report, tasks: outcome }
