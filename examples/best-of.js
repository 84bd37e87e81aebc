export const meta = {
  name: "best-of",
  description: "Try one change in several ways, and land the best attempt that passes the tests",
  argsSchema: {
    type: "object",
    required: ["task", "testCmd"],
    properties: {
      task: { type: "string", minLength: 1, description: "The change to make" },
      testCmd: { type: "string", minLength: 1, description: "A command that must exit 0, such as npm test" },
      approaches: {
        type: "array",
        items: { type: "string" },
        default: ["the smallest change", "the clearest design", "the most cautious"],
        description: "What each attempt aims for",
      },
    },
  },
  phases: [
    { title: "Attempt", detail: "one worktree per approach" },
    { title: "Judge", detail: "pick among those that pass" },
    { title: "Land", detail: "the first that still merges" },
  ],
}

const { task, testCmd, approaches } = args

// Without a merge each attempt stays in its worktree. A red check goes back to its agent, which keeps what it knows.
phase("Attempt")
const attempts = await pipeline(approaches, async (approach) => {
  const outcome = await agent(`${task}\n\nAim for ${approach}. Do not commit. Reply with what you did, and what it costs.`, {
    label: approach,
    isolation: "worktree",
    merge: false,
    verifyDiff: { check: testCmd },
    repair: 2,
    detail: true,
  })
  return { approach, outcome }
})
const passed = attempts.filter(Boolean).filter(({ outcome }) => outcome.ok && outcome.worktree)

phase("Judge")
if (passed.length > 1) {
  const pick = await agent(
    `Which of these attempts does the task best? All pass the tests.\n\nTask: ${task}\n\n` +
      passed.map(({ approach, outcome }) => `## ${approach}\nFiles: ${outcome.changed.join(", ")}\n${outcome.value}`).join("\n\n"),
    {
      label: "judge",
      tools: [],
      schema: { type: "object", required: ["best"], properties: { best: { enum: passed.map(({ approach }) => approach) } } },
    },
  )
  // Failing the run loses nothing: a resume reuses every attempt.
  if (!pick) throw new Error("Nobody judged the attempts.")
  passed.sort((a, b) => Number(b.approach === pick.best) - Number(a.approach === pick.best))
}

// The user may have edited meanwhile, so the check runs again on the merged tree, and the next best may have to do.
phase("Land")
const keptBut = (winner) => attempts.filter((attempt) => attempt !== winner).flatMap((attempt) => attempt?.outcome.worktree ?? [])
for (const attempt of passed) {
  const { ok, error, changed } = await mergeWorktree(attempt.outcome, { check: testCmd, label: attempt.approach })
  if (ok) return { landed: attempt.approach, changed, kept: keptBut(attempt) }
  log(`${attempt.approach} did not land: ${error.message}`)
}
return { landed: null, changed: [], kept: keptBut() }
