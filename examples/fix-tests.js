export const meta = {
  name: "fix-tests",
  description: "Run each package's tests, and let one agent per package fix them until they pass",
  argsSchema: {
    type: "object",
    required: ["testCmd"],
    properties: {
      testCmd: { type: ["string", "array"], minLength: 1, description: "A command, as a line for the shell or a list of words" },
      packages: { type: ["string", "array"], items: { type: "string" }, default: ["."], description: "The folders to run it in" },
    },
  },
  phases: ["Test", "Fix"],
}

const ROUNDS = 3
const packages = [...new Set([args.packages].flat())]

const test = (folder, phase) =>
  shell(args.testCmd, { cwd: folder, env: { NO_COLOR: 1 }, timeoutMs: 15 * 60_000, label: `test ${folder}`, phase })

// The exit code decides, and a package whose tests pass costs nothing.
const outcomes = await pipeline(
  packages,
  (folder) => test(folder, "Test"),
  async (result, folder) => {
    const attempts = []
    while (result.exitCode !== 0 && attempts.length < ROUNDS) {
      // A thread remembers what it has tried.
      const attempt = await agent(
        `In ${folder}, \`${args.testCmd}\` ${result.timedOut ? "hangs" : "fails"}. Fix the cause, in that folder only, and weaken no test. ` +
          `Reply with one sentence on what you changed. The output ends:\n\n${result.stdout.slice(-6000)}\n${result.stderr.slice(-6000)}`,
        { label: `fix ${folder}`, phase: "Fix", thread: folder },
      )
      attempts.push(attempt ?? "The agent failed.")
      result = await test(folder, "Fix")
    }
    return { passing: result.exitCode === 0, attempts }
  },
  { maxConcurrency: 2 },
)

return packages.map((folder, i) => ({ folder, ...(outcomes[i] ?? { notTested: true }) }))
