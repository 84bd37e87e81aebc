// What forks save in real opencode: model requests, and input tokens that tests/e2e/cache.mjs would not have cached.
import assert from "node:assert/strict"
import { throughCache } from "../e2e/cache.mjs"
import { submitTo } from "../e2e/model.mjs"
import { createHost, PROVIDERS } from "../e2e/rig.mjs"

const FILES = 20
const JUDGES = 10

/** About 4 KB. */
const source = (file) =>
  Array.from({ length: 100 }, (_, line) => `export const value${line} = compute(${file}, ${line}) * 2\n`).join("")

const judges = (prompt, options) => `return parallel(Array.from({ length: ${JUDGES} }, (_, i) => () =>
  agent("Judge the files by rule " + i + ". ${prompt}", {
    schema: { type: "object", properties: { ["rule" + i]: { type: "boolean" } } }, ${options} })))`

const FORKED = `await agent("Read the files in src.", { thread: "study" })\n${judges("", 'fork: "study"')}`
const APART = judges("Read the files in src.", "")

/** The model reads one file in each step. Gives the two scripts' costs, for each of these providers. */
export async function forks(version, providers) {
  const host = await (await createHost(version)).serve()
  const files = Object.fromEntries(Array.from({ length: FILES }, (_, i) => [`src/${i}.js`, source(i)]))
  const project = host.project({ files })
  host.model.on("the files", (request) => {
    const { results, prompt } = request
    if (results.length < FILES)
      return { tool: "read", input: { [host.dialect.tools.pathKey]: project.path(`src/${results.length}.js`) } }
    assert.ok(results.every((text, i) => text.includes(`compute(${i}, 99)`)))
    const rule = prompt.match(/by rule (\d+)/)?.[1]
    return rule ? submitTo(request, { [`rule${rule}`]: true }) : "I have read them."
  })

  async function cost(provider, body) {
    const chat = await project.chat({ provider, model: PROVIDERS[provider].models[0] })
    const before = host.model.asked("the files").length
    const { result } = await chat.run(body)
    assert.deepEqual(
      result,
      Array.from({ length: JUDGES }, (_, i) => ({ [`rule${i}`]: true })),
    )
    const requests = throughCache(host.model.asked("the files").slice(before))
    return { requests: requests.length, tokens: requests.reduce((sum, { uncachedTokens }) => sum + uncachedTokens, 0) }
  }

  const costs = []
  try {
    for (const provider of providers)
      costs.push({
        protocol: PROVIDERS[provider].protocol,
        forked: await cost(provider, FORKED),
        apart: await cost(provider, APART),
      })
  } finally {
    await host.stop()
  }
  return costs
}
