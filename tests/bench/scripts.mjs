// The bodies of the benchmarks' workflows. Each runs n agents and returns how many answered.
const fanOut = (options) => `
  const results = []
  for (let at = 0; at < n; at += 4000) {
    const thunks = Array.from({ length: Math.min(4000, n - at) }, (_, i) => () => agent("Task " + (at + i)${options}))
    results.push(parallel(thunks))
  }
  return (await Promise.all(results)).flat().filter(Boolean).length`

export const FAN_OUT = fanOut("")

export const INLINE_SCHEMA = fanOut(`, {
  schema: { type: "object", properties: { ok: { type: "boolean" }, why: { type: "string" } }, required: ["ok"] },
}`)

export const merging = (options) => fanOut(`, ${JSON.stringify({ isolation: "worktree", merge: true, ...options })}`)

export const SEQUENTIAL = `
  let answered = 0
  for (let i = 0; i < n; i++) if (await agent("Task " + i)) answered++
  return answered`

// These make n calls that need no model, and return how many succeeded.
export const COMMANDS = `
  const began = await now()
  const results = await parallel(Array.from({ length: n }, () => () => shell("true")))
  await writeFile("../commands-ms", String((await now()) - began))
  return results.filter((result) => result?.exitCode === 0).length`

export const READS = `
  let read = 0
  for (let i = 0; i < n; i++) if (await readFile("0/" + (i % 100) + ".txt")) read++
  return read`

export const REVIEWS = fanOut(' + " of the review"')
