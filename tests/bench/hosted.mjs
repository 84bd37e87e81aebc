// Measurements of the packed Weft in real opencode, against the scripted model, which answers at once.
import assert from "node:assert/strict"
import { setTimeout as sleep } from "node:timers/promises"
import { fileURLToPath } from "node:url"
import { script } from "../e2e/chat.mjs"
import { createHost } from "../e2e/rig.mjs"
import { gate, until } from "../e2e/wait.mjs"
import { median, medians, privateMB, repeat } from "./figures.mjs"
import { FAN_OUT } from "./scripts.mjs"

const PROBE = fileURLToPath(new URL("probe", import.meta.url))
const CONCURRENCY = 16
const CHILDREN = 4

async function serve(version, withWeft) {
  const host = await (await createHost(version)).serve()
  const options = withWeft ? { weft: host.plugin, maxConcurrentAgents: CONCURRENCY, prefixStaggerMs: 0 } : {}
  const project = host.project({ config: host.dialect.pluginConfig(PROBE, options) })
  const chat = await project.chat()
  const probe = async () => JSON.parse(await chat.call("probe", {}))
  const { startMs } = await probe()

  /** Has the model call a tool, and times from its reply to the first child's request and to the end of the work. */
  async function time(tool, input, children, isEnd) {
    const id = await project.client.create({})
    const at = { children: 0 }
    host.model.onSession(id, ({ step, last }) => {
      at.called ??= performance.now()
      if (isEnd(last)) at.ended ??= performance.now()
      return step === 0 ? { tool, input } : "noted"
    })
    host.model.on("Task ", () => {
      if (at.children++ === 0) at.first = performance.now()
      return "done"
    })
    await project.client.prompt(id, "Begin.")
    await until(`the end of ${tool}`, () => at.ended)
    await project.client.idle(id)
    assert.equal(at.children, children)
    return { ms: at.ended - at.called, firstPromptMs: at.first - at.called }
  }

  return {
    startMs,
    /** How many of a new chat's model requests reach the engine. */
    async stepsOfAChat() {
      const [before, other] = [(await probe()).steps, await project.chat()]
      for (const text of ["One", "Two", "Three"]) await other.say(text)
      assert.ok(before > 0)
      return (await probe()).steps - before
    },
    /** The most memory in use while so many sessions each have CHILDREN at work, all at the same moment. */
    async peakMB(sessions) {
      const call = withWeft
        ? { tool: "workflow", input: { script: script(`const n = ${CHILDREN}\n${FAN_OUT}`) } }
        : { tool: "probe", input: { children: CHILDREN, concurrency: CHILDREN } }
      const everyone = gate()
      let [children, ended, most] = [0, 0, 0]
      host.model.on("Task ", () => {
        if (++children === sessions * CHILDREN) everyone.open()
        return everyone.then(() => "done")
      })
      const timer = setInterval(() => {
        most = Math.max(most, privateMB(host.server.pid))
      }, 20)
      for (let i = 0; i < sessions; i++) {
        const id = await project.client.create({})
        host.model.onSession(id, ({ step, last }) => {
          if (/<status>completed|"made"/.test(last)) ended++
          return step === 0 ? call : "noted"
        })
        await project.client.prompt(id, "Begin.")
      }
      await until("every run to end", () => ended === sessions)
      clearInterval(timer)
      return most
    },
    cpuMs: async () => (await probe()).cpuMs,
    run: (n) =>
      time("workflow", { script: script(`const n = ${n}\n${FAN_OUT}`) }, n, (text) => text.includes("<status>")),
    runBare: (n) => time("probe", { children: n, concurrency: CONCURRENCY }, n, (text) => text.includes('"made"')),
    async restartMs() {
      await host.kill("SIGTERM")
      await host.serve()
      return (await probe()).startMs
    },
    stop: () => host.stop(),
  }
}

/** Two servers, one without Weft, take turns at the same 200 children. */
export async function overhead(version, rounds) {
  const [bare, weft] = [await serve(version, false), await serve(version, true)]
  await Promise.all([bare.runBare(32), weft.run(32)])
  const before = [await bare.cpuMs(), await weft.cpuMs()]
  const results = await repeat(rounds, async () => {
    const [bareMs, weftMs] = [(await bare.runBare(200)).ms, (await weft.run(200)).ms]
    return { bareMs, weftMs, ratio: weftMs / bareMs }
  })
  const cpuRatio = ((await weft.cpuMs()) - before[1]) / ((await bare.cpuMs()) - before[0])
  await Promise.all([bare.stop(), weft.stop()])
  return { ...medians(results), cpuRatio }
}

/** What Weft adds to the peak of a new server, for one run and for 20 at once. */
export async function manyRuns(version, rounds) {
  async function peakMB(withWeft, sessions) {
    const server = await serve(version, withWeft)
    return server.peakMB(sessions).finally(server.stop)
  }
  const added = async (sessions) => (await peakMB(true, sessions)) - (await peakMB(false, sessions))
  return medians(await repeat(rounds, async () => ({ oneMB: await added(1), twentyMB: await added(20) })))
}

/** Cold is Weft's first run in a server that has made children before. */
export async function launch(version) {
  const starts = await repeat(3, async () => {
    const { startMs, run, runBare, stepsOfAChat, restartMs, stop } = await serve(version, true)
    const firstPrompt = async (run) => (await sleep(300).then(() => run(1))).firstPromptMs
    const bareMs = median(await repeat(3, () => firstPrompt(runBare)))
    const coldMs = await firstPrompt(run)
    const warmMs = median(await repeat(3, () => firstPrompt(run)))
    const steps = await stepsOfAChat()
    const laterStartMs = await restartMs()
    await stop()
    return { startMs, laterStartMs, bareMs, coldMs, warmMs, aboveMs: warmMs - bareMs, steps }
  })
  return medians(starts)
}
