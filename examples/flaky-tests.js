export const meta = {
  name: "flaky-tests",
  description: "Find flaky tests in a CI log, and fix each in its own worktree",
  argsSchema: {
    type: "object",
    required: ["log", "testCmd"],
    properties: {
      log: { type: "string", minLength: 1, description: "The path of a CI log" },
      testCmd: { type: "string", minLength: 1, description: "A command that runs the tests" },
    },
  },
  phases: [
    { title: "Find", detail: "read the log" },
    { title: "Fix", detail: "one worktree per test file" },
  ],
}

const FLAKY = {
  type: "object",
  required: ["files"],
  properties: {
    files: {
      type: "array",
      items: {
        type: "object",
        required: ["path", "evidence"],
        properties: { path: { type: "string" }, evidence: { type: "string" } },
      },
    },
  },
}

phase("Find")
const flaky = await agent(`Read ${args.log}. List each test file with a test that failed and then passed on a retry.`, {
  label: "read the log",
  schema: FLAKY,
  tools: ["read", "grep"],
})
if (!flaky) throw new Error(`${args.log} could not be read.`)

// A fix reaches your files only if the tests pass in its worktree and it merges cleanly.
phase("Fix")
const fixes = await pipeline(flaky.files, ({ path, evidence }) =>
  agent(
    `A test in ${path} is flaky: ${evidence}\nFix the cause. Add no retries or sleeps. This is a fresh worktree, ` +
      "so install dependencies first. Reply with one sentence on the cause.",
    { label: path, isolation: "worktree", merge: true, verifyDiff: { check: args.testCmd } },
  ),
)

return flaky.files.map(({ path }, i) => ({ path, fixed: fixes[i] !== null, cause: fixes[i] }))
