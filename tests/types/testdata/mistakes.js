// Each line that ends in a comment has one error, whose message holds that text.

/** @satisfies {Weft.Meta} */
export const meta = {
  name: "mistakes",
  description: "d",
  phase: ["One"], // 'phase'
  argsSchema: { type: "object", properties: { files: { type: "string", default: "*" }, depth: { type: "integer" } } },
}

/** @type {Weft.Args<typeof meta>} */
const given = args
log(given.file) // 'file'
log(given.depth + 1) // possibly 'undefined'

/** @satisfies {Weft.Schema} */
const VERDICT = { type: "object", required: ["verdict"], properties: { verdict: { enum: ["yes", "no"] }, line: { type: "integer" } } }
const PLAIN = { type: "object", properties: { summary: { type: "string" } } }

const text = await agent("p")
log(text.trim()) // possibly 'null'
log(text?.verdict) // 'verdict'
const answer = await agent("p", { schema: VERDICT })
log(answer.verdict) // possibly 'null'
log(answer?.verdikt) // 'verdikt'
log(answer?.verdict === "maybe") // no overlap
log(answer?.line?.trim()) // 'trim'
log((await agent("p", { schema: PLAIN }))?.sumary) // 'sumary'
log(agent("p").length) // 'length'

await agnet("p") // 'agnet'
await agent(["p"]) // 'string[]'
await agent("p", { modle: "m" }) // 'modle'
await agent("p", { schema: VERDICT, lable: "l" }) // 'lable'
await agent("p", { isolation: "worktre" }) // "worktre"
await agent("p", { retries: "2" }) // is not assignable
await agent("p", { tools: "read" }) // is not assignable
await agent("p", { tools: false }) // is not assignable
await agent("p", { verifyDiff: "make" }) // is not assignable
await agent("p", { verifyDiff: { command: "make" } }) // 'command'
await agent("p", { schema: { type: "object", required: "a" } }) // is not assignable

const outcome = await agent("p", { schema: VERDICT, detail: true })
log(outcome.value.verdict) // possibly 'null'
log(outcome.error?.kind === "timedOut") // no overlap
await mergeWorktree(text) // 'string | null'
await mergeWorktree(outcome, { verifyDiff: "make" }) // 'verifyDiff'

const files = await glob("*")
await parallel(files) // 'string[]'
await parallel([() => now()], { concurrency: 2 }) // 'concurrency'
log((await parallel([() => now()]))[0].toFixed()) // possibly 'null'
await pipeline("a.js", (file) => file) // 'string'
await pipeline(files, (file) => file, { concurrency: 2 }) // 'concurrency'
const results = await pipeline(
  files,
  (file) => agent(file, { schema: VERDICT }),
  (first) => ({ verdict: first.verdict }), // possibly 'null'
  (second, file) => ({ ...second, file: file.path }), // 'path'
)
log(results[0].verdict) // possibly 'null'

await shell("ls", { timeout: 5 }) // 'timeout'
log((await shell("ls")).code) // 'code'
log((await readFile("a")).length) // possibly 'null'
await writeFile("a", { files }) // is not assignable
await ask("q", { choices: ["a"] }) // 'choices'
log((await ask("q")).trim()) // possibly 'null'
log(new Date(now())) // No overload
log(budget.spent + 1) // cannot be applied
budget.total = 5 // read-only
