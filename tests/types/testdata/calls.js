// The types that the other globals give and carry through. Nothing here is an error.

/** @satisfies {Weft.Meta} */
export const meta = {
  name: "calls",
  description: "d",
  phases: ["One", { title: "Two", detail: "d", model: "m" }],
  argsSchema: {
    type: "object",
    required: ["task"],
    properties: { task: { type: "string" }, depth: { type: "integer", default: 2 }, mode: { enum: ["fast", "slow"] } },
  },
}
/** @typedef {Holds<Equal<Weft.Args<typeof meta>, {task: string, depth: number, mode?: "fast" | "slow"}>>} Args */

const COUNT = /** @type {const} */ ({ type: "object", required: ["n"], properties: { n: { type: "integer" } } })
const files = await glob("*")

const tuple = await parallel([() => agent("p"), () => agent("p", { schema: COUNT }), now()], { maxConcurrency: 2 })
/** @typedef {Holds<Equal<typeof tuple, [string | null, {n: number} | null, number | null]>>} Tuple */
const mapped = await parallel(files.map((file) => () => shell(["wc", file])))
/** @typedef {Holds<Equal<typeof mapped, (Weft.ShellResult | null)[]>>} Mapped */
const iterated = await parallel(new Set([now]))
/** @typedef {Holds<Equal<typeof iterated, (number | null)[]>>} Iterated */
const untyped = await parallel(args.thunks)
/** @typedef {Holds<Equal<typeof untyped, any[]>>} Untyped */

const staged = await pipeline(
  files,
  (file) => agent(file, { schema: COUNT }),
  async (count, file, index) => ({ count, file, index }),
  { maxConcurrency: 2 },
)
/** @typedef {Holds<Equal<typeof staged, ({count: {n: number} | null, file: string, index: number} | null)[]>>} Staged */
const one = await pipeline(new Set(files), (file) => file.length, { maxConcurrency: 2 })
/** @typedef {Holds<Equal<typeof one, (number | null)[]>>} One */
const six = await pipeline(files, (s) => s.length, (n) => [n], (l) => l.join(), (s) => s.length, (n) => [n], (l) => l.join(), { maxConcurrency: 1 })
/** @typedef {Holds<Equal<typeof six, (string | null)[]>>} Six */
const seven = await pipeline(files, String, String, String, String, String, String, (s, file) => s.length + file.length)
/** @typedef {Holds<Equal<typeof seven, any[]>>} Seven */
const stages = [(/** @type {string} */ s) => s.trim()]
await pipeline(files, ...stages)
const ofArgs = await pipeline(args, (item) => item.anything)
/** @typedef {Holds<Equal<typeof ofArgs, any[]>>} OfArgs */
const kept = one.filter(Boolean)
/** @typedef {Holds<Equal<typeof kept, number[]>>} Kept */
const filtered = files.filter((file) => file.length > 1)
/** @typedef {Holds<Equal<typeof filtered, string[]>>} Filtered */

const asked = await ask("q", { options: ["No", "Yes"] })
/** @typedef {Holds<Equal<typeof asked, string | null>>} Asked */
const defaulted = await ask("q", { default: "No" })
/** @typedef {Holds<Equal<typeof defaulted, string>>} Defaulted */
const texts = await Promise.all(files.map(readFile))
/** @typedef {Holds<Equal<typeof texts, (string | null)[]>>} Texts */
await writeFile("a", (await readFile("b", "utf8")) ?? "")

const merged = await mergeWorktree(await agent("p", { isolation: "worktree", detail: true }), { check: "make" })
if (!merged.ok) log(merged.error.kind, budget.total ?? budget.remaining())
await agent("p", { model: files.length > 9 && "haiku", effort: "xhigh", label: 3, tools: ["Bash(git diff:*)"], thread: null })
await workflow({ scriptPath: "other.js" }, { files })

// Neither the DOM's declarations nor Node's get in the way.
const timer = setTimeout(() => {}, 5)
/** @typedef {Holds<Equal<typeof timer, number>>} Timer */
clearTimeout(timer)
await new Promise((resolve) => setTimeout(resolve, 5))
console.warn(new URL("http://localhost").host, structuredClone(Object.groupBy(files, (file) => file[0])))
