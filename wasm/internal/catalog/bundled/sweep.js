export const meta = {
  name: "sweep",
  description: "Make one change in many files, in parallel",
  whenToUse: "args: {task, glob or files, testCmd?}",
  argsSchema: {
    type: ["string", "object"],
    description: "Text is the task, and exactly one of its words must be a pattern with *",
    required: ["task"],
    anyOf: [{ required: ["glob"] }, { required: ["files"] }],
    additionalProperties: false,
    properties: {
      task: { type: "string", pattern: "\\S", description: "The change to make in each file" },
      glob: { type: ["string", "array"], items: { type: ["string", "null"] }, description: "Patterns, each of which must match a file" },
      files: { type: ["string", "array"], items: { type: ["string", "null"] }, description: "Paths, in place of glob or beside it" },
      testCmd: { type: "string", description: "A line for the shell that must exit 0 for a change to land, such as npm test" },
    },
  },
  phases: [
    { title: "Prepare", detail: "list the files, and see the tests pass" },
    { title: "Change", detail: "one worktree per file, merged once it passes" },
  ],
}

const list = (value) => [value].flat().map((entry) => entry?.trim()).filter(Boolean)

// Plain words will do if just one of them is a pattern, as in "add a header to src/*.js".
function fromWords(task) {
  const words = task.split(/\s+/).map((word) => word.replace(/^[`"'(]+|[`"').,;:]+$/g, ""))
  const patterns = words.filter((word) => /^[\w.*{@].*[./]/.test(word) && word.includes("*") && /\w/.test(word))
  return { task, glob: patterns.length === 1 ? patterns : [] }
}

const input = typeof args === "string" ? fromWords(args) : args
const task = input.task.trim()
const testCmd = input.testCmd?.trim() ?? ""
const given = list(typeof input.files === "string" ? input.files.split(/\n|, /) : input.files)
const patterns = [...list(input.glob), ...given.filter((file) => file.includes("*"))]
if (given.length + patterns.length === 0) {
  throw new Error('sweep needs glob or files. Pass args such as {"task": "...", "glob": "src/**/*.js", "testCmd": "npm test"}.')
}
if (patterns.length > 0 && typeof glob === "undefined") {
  throw new Error("sweep cannot expand a pattern while the option scriptAccess is off. List the paths as files.")
}

// The list is made once, before any edit. A resume's differs only by the files that the user has added or removed.
phase("Prepare")
const found = given.filter((file) => !file.includes("*"))
for (const pattern of patterns) {
  const matches = await glob(pattern)
  if (matches.length === 0) throw new Error(`No file matches ${pattern}, so nothing was changed.`)
  found.push(...matches)
}
const files = [...new Set(found.map((file) => file.replace(/^(\.\/)+/, "")))]

const tail = (output, length) => (output.length > length ? `…${output.slice(-length)}` : output).trim()
const verifyDiff = testCmd ? { check: testCmd } : false
const inWorktree = { isolation: "worktree", merge: true, verifyDiff, detail: true }
const red = (where, ...said) =>
  new Error(`\`${testCmd}\` fails ${where} before any change, so no change could pass it. Fix that, or leave out testCmd.\n${said.join("\n")}`)

async function testHere() {
  const { exitCode, timedOut, stdout, stderr } = await shell(testCmd, { label: "test" })
  if (exitCode !== 0) throw red("here", timedOut ? "It timed out." : `It exited with ${exitCode}.`, tail(stdout, 2000), tail(stderr, 2000))
}

// Of the files that git ignores, a worktree is sure to have only node_modules.
async function worktreesMayDiffer() {
  const words = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", ":/"]
  const listed = await shell(words, { label: "ignored files" }).catch(() => null)
  return listed?.exitCode !== 0 || listed.stdout.split("\0").some((path) => path && !path.endsWith("node_modules/"))
}

// An agent that does nothing carries the check there, for one short request.
async function testInWorktree() {
  const { error } = await agent("Reply with the word OK.", { ...inWorktree, label: "test in a worktree", tools: [] })
  if (error?.kind === "check") throw red("in a worktree", error.message, tail(error.output, 4000))
  if (error) throw new Error(`The tests could not be run in a worktree: ${error.message}`)
}

if (testCmd) {
  const hasShell = typeof shell !== "undefined"
  if (hasShell) await testHere()
  if (!hasShell || (await worktreesMayDiffer())) await testInWorktree()
}
log(`Files to change: ${files.length}.${testCmd ? "" : " There is no testCmd, so the changes land untested."}`)

const NOT_NEEDED = "NO_CHANGE_NEEDED"
const GAVE_UP = "COULD_NOT_FINISH"
// The file comes last, so that the agents share the rest in the prompt cache.
const order =
  `Carry out this task for the one file named below. Other agents are doing the same for other files, so change ` +
  `another only where yours needs it.\n\nTask: ${task}\n\n` +
  (testCmd ? `\`${testCmd}\` passes now, and must pass when you finish. Weaken no test. ` : "") +
  `Do not commit. Reply with one sentence on what you changed. If the task leaves nothing to do for this file, reply ` +
  `${NOT_NEEDED} and why. If you cannot finish, take back your edits and reply ${GAVE_UP} and why.`

// The disk says what was changed. An agent's word counts only for why nothing was.
function judge({ ok, value, error, changed, worktree }) {
  const kept = worktree ? { worktree } : {}
  if (!ok) {
    const output = error.output ? { output: tail(error.output, 600) } : {}
    return { status: "failed", kind: error.kind, reason: error.message, ...output, ...kept }
  }
  const said = (mark) => value.includes(mark)
  const reply = value.replace(new RegExp(`(${NOT_NEEDED}|${GAVE_UP})[\\s:.,-]*`), "").trim().slice(0, 300)
  if (said(GAVE_UP)) return { status: "failed", kind: "unfinished", reason: reply, landedAnyway: changed, ...kept }
  if (changed.length > 0) return { status: "landed", changed, ...kept }
  if (said(NOT_NEEDED) && !worktree) return { status: "unchanged", reason: reply }
  return { status: "failed", kind: "unchanged", reason: `Nothing was merged, but the agent replied: ${reply}`, ...kept }
}

// No maxConcurrency: the run's slots bound the work, and a resume reuses every call that is made before it writes.
phase("Change")
const results = await pipeline(files, (file) =>
  agent(`${order}\n\nFile: ${file}`, { ...inWorktree, label: file, repair: 3 })
    .then(judge, (error) => ({ status: "failed", kind: "refused", reason: String(error) })),
)
if (results.every(({ kind, reason }) => kind === "setup" && reason === results[0].reason)) {
  throw new Error(`No agent could start: ${results[0].reason}`)
}

const having = (wanted) => results.flatMap(({ status, ...rest }, i) => (status === wanted ? [{ file: files[i], ...rest }] : []))
const [failed, unchanged, landed] = ["failed", "unchanged", "landed"].map(having)
const summary = `${landed.length} landed, ${unchanged.length} needed no change, ${failed.length} failed`
log(summary)
return { task, status: failed.length > 0 ? "incomplete" : "done", summary, testedWith: testCmd || null, failed, unchanged, landed }
