// Wraps Weft to time its start-up, and adds the tool `probe`, which makes children with no engine in the way.
import { pathToFileURL } from "node:url"
import { Worker } from "node:worker_threads"

const DESCRIPTION = "For benchmarks"
let startMs
let steps = 0

// Counts the model requests that are put to the engine.
const { postMessage } = Worker.prototype
Worker.prototype.postMessage = function (message, ...rest) {
  if (typeof message === "string" && message.includes('"step":{')) steps++
  return postMessage.call(this, message, ...rest)
}

async function timed(start, { weft, ...options }) {
  if (!weft) return undefined
  const began = performance.now()
  const plugin = await import(pathToFileURL(`${weft}/dist/server.js`).href)
  const result = await start(plugin.default, options)
  startMs ??= performance.now() - began
  return result
}

async function probe({ children = 0, concurrency = 0 }, runChild) {
  let made = 0
  const lane = async () => {
    while (made < children) await runChild(`Task ${made++}`)
  }
  await Promise.all(Array.from({ length: concurrency }, lane))
  const { user, system } = process.cpuUsage()
  return JSON.stringify({ startMs, steps, made, cpuMs: (user + system) / 1000 })
}

export default {
  id: "probe",

  async setup(ctx) {
    if (!ctx.session) return undefined
    const cleanup = await timed((weft, options) => weft.setup({ ...ctx, options }), ctx.options)
    async function execute(input, { sessionID: parentID }) {
      const content = await probe(input, async (text) => {
        const model = { providerID: "fake", id: "m1" }
        const { id: sessionID } = await ctx.session.create({ title: text, parentID, agent: "general", model })
        await ctx.session.prompt({ sessionID, text })
        await ctx.session.wait({ sessionID })
        await ctx.session.context({ sessionID })
        await ctx.session.get({ sessionID })
      })
      return { content }
    }
    const tool = {
      name: "probe",
      description: DESCRIPTION,
      input: { type: "object" },
      options: { codemode: false },
      execute,
    }
    await ctx.tool.transform((list) => list.add(tool))
    return cleanup
  },

  async server(input, options) {
    const hooks = await timed((weft, options) => weft.server(input, options), options)
    const { session } = input.client
    const execute = (input, { sessionID: parentID }) =>
      probe(input, async (text) => {
        const { id } = (await session.create({ body: { parentID, title: text } })).data
        await session.prompt({ path: { id }, body: { agent: "general", parts: [{ type: "text", text }] } })
      })
    return { ...hooks, tool: { ...hooks?.tool, probe: { description: DESCRIPTION, args: {}, execute } } }
  },
}
