// How long `weft run` takes to its first child's request, beside opencode's own start.
import assert from "node:assert/strict"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { createInterface } from "node:readline"
import { script } from "../e2e/chat.mjs"
import { weft, withoutWeft } from "../e2e/command.mjs"
import { createHost } from "../e2e/rig.mjs"
import { gate } from "../e2e/wait.mjs"
import { medians, repeat } from "./figures.mjs"

/** Bare is a server without Weft, from its spawning to the request for a first prompt. The two take turns. */
export async function terminal(version, rounds) {
  const host = await createHost(version)
  const project = withoutWeft(host, { "flow.js": script(`return agent("Begin")`) })

  /** Gives the time to the model's request, once `work` has ended. */
  async function time(work) {
    const asked = gate()
    host.model.on("Begin", () => {
      asked.open(performance.now())
      return "done"
    })
    const began = performance.now()
    await work(asked)
    return (await asked) - began
  }

  async function bare(asked) {
    const args = ["serve", "--hostname", "127.0.0.1", "--port", "0"]
    const server = spawn(host.bin, args, { cwd: project.directory, env: host.env, stdio: ["ignore", "pipe", "ignore"] })
    for await (const line of createInterface(server.stdout)) {
      host.url = /listening on (\S+)/.exec(line)?.[1]
      if (host.url) break
    }
    await project.client.prompt(await project.client.create({ title: "Bare" }), "Begin")
    await asked
    server.kill("SIGKILL")
    await once(server, "exit")
  }

  const run = async () => assert.equal((await weft(project, ["run", "flow.js"])).stdout, "done\n")
  const round = async () => ({ bareMs: await time(bare), weftMs: await time(run) })
  await round() // opencode sets up its home directory
  const results = await repeat(rounds, round)
  await host.stop()
  return medians(results)
}
