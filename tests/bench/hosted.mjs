// Measurements of the packed Weft in real opencode, against the scripted model, which answers at once.
import assert from "node:assert/strict"
import { setTimeout as sleep } from "node:timers/promises"
import { fileURLToPath } from "node:url"
import { script } from "../e2e/chat.mjs"
import { createHost } from "../e2e/rig.mjs"
import { medians, repeat } from "./figures.mjs"
import { FAN_OUT } from "./scripts.mjs"

const PROBE = fileURLToPath(new URL("probe", import.meta.url))
const CONCURRENCY = 16

async function serve(version, withWeft) {
  const host = await (await createHost(version)).serve()
  const options = withWeft ? { weft: host.plugin, maxConcurrentAgents: CONCURRENCY, prefixStaggerMs: 0 } : {}
  const project = host.project({ config: host.dialect.pluginConfig(PROBE, options) })
  const chat = await project.chat()
  const { startMs } = JSON.parse(await chat.call("probe", {}))

  /** Has the model call a tool, and times from its reply to the first child's request and to the end of the work. */
  async function time(tool, input, children, isEnd) {
    const { id } = await project.chat()
    const at = { children: 0 }
    await new Promise((resolve) => {
      host.model.on(
        () => true,
        (request) => {
          const now = performance.now()
          if (request.last.includes("Begin.")) return Object.assign(at, { called: now }) && { tool, input }
          if (request.session === id && isEnd(request.last)) resolve(Object.assign(at, { ended: now }))
          if (/Task \d/.test(request.last) && at.children++ === 0) at.first = now
          return "done"
        },
      )
      project.client.prompt(id, "Begin.")
    })
    await project.client.idle(id)
    assert.equal(at.children, children)
    return { ms: at.ended - at.called, firstPromptMs: at.first - at.called }
  }

  const workflow = (n) => ({ script: script(`const n = ${n}\n${FAN_OUT}`) })
  const run = withWeft
    ? (n) => time("workflow", workflow(n), n, (text) => text.includes("<status>"))
    : (n) => time("probe", { children: n, concurrency: CONCURRENCY }, n, (text) => text.includes('"made"'))
  return { startMs, run, stop: () => host.stop() }
}

/** Two servers, one without Weft, take turns at the same 200 children. */
export async function overhead(version, rounds) {
  const [bare, weft] = [await serve(version, false), await serve(version, true)]
  for (const server of [bare, weft]) await server.run(32)
  const results = await repeat(rounds, async () => {
    const [bareMs, weftMs] = [(await bare.run(200)).ms, (await weft.run(200)).ms]
    return { bareMs, weftMs }
  })
  await Promise.all([bare.stop(), weft.stop()])
  return medians(results)
}

export async function launch(version) {
  const starts = await repeat(3, async () => {
    const { startMs, run, stop } = await serve(version, true)
    const rested = () => sleep(500).then(() => run(1))
    const coldMs = (await rested()).firstPromptMs
    const warmMs = medians(await repeat(3, rested)).firstPromptMs
    await stop()
    return { startMs, coldMs, warmMs }
  })
  return medians(starts)
}
