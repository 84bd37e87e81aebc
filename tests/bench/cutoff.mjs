// What a kill costs in real opencode: the model requests that a resume makes again.
import assert from "node:assert/strict"
import { fanOut } from "../e2e/chat.mjs"
import { createHost } from "../e2e/rig.mjs"
import { gate, until } from "../e2e/wait.mjs"

const AGENTS = 16
const STEPS_BEFORE = 10
const STEPS = 12

/** Kills opencode while each agent waits for its eleventh step, and gives the repeated requests of each. */
async function repeated(version) {
  const host = await (await createHost(version)).serve()
  const files = Object.fromEntries(Array.from({ length: STEPS }, (_, i) => [`${i}.txt`, `${i}\n`]))
  const project = host.project({ files, options: { maxConcurrentAgents: AGENTS } })
  let killed = false
  host.model.on("Read on", ({ results: { length } }) => {
    if (length === STEPS_BEFORE && !killed) return { hold: gate() }
    if (length === STEPS) return "done"
    return { tool: "read", input: { [host.dialect.tools.pathKey]: project.path(`${length}.txt`) } }
  })
  const requestsOf = (agent) => host.model.asked(({ prompt }) => prompt.match(/Read on (\d+)/)?.[1] === String(agent))
  const agents = Array.from({ length: AGENTS }, (_, i) => i)
  try {
    const chat = await project.chat()
    const { runId } = await chat.launch(fanOut(AGENTS, "Read on"))
    await until("ten steps of each", () => agents.every((agent) => requestsOf(agent).length > STEPS_BEFORE))
    await host.kill()
    killed = true
    await host.serve()
    await chat.notifiedOnLoad(runId)
    assert.deepEqual((await chat.run({ resumeFromRunId: runId })).result, Array(AGENTS).fill("done"))
    return agents.map((agent) => requestsOf(agent).length - (STEPS + 1))
  } finally {
    await host.stop()
  }
}

/** Gives the row for a version: the most that any agent repeats. */
export async function cutOff(version) {
  const counts = await repeated(version)
  return {
    measure: `Model requests repeated after a kill with ${AGENTS} agents ten steps in, for each, on ${version}`,
    value: Math.max(...counts),
    target: 1,
    note: `${counts.reduce((sum, count) => sum + count)} in all, of ${AGENTS * (STEPS_BEFORE + 1)} made before the kill`,
  }
}
