// A resume after some of the reviewed files have changed, and the `git status` that it is measured against.
import { execFile } from "node:child_process"
import fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { promisify } from "node:util"
import { timed } from "./direct.mjs"
import { medians, repeat } from "./figures.mjs"
import { REVIEWS } from "./scripts.mjs"

const fileOf = (task) => `${task}/${task * 100}.txt`

/** `open` gives a new plugin instance, which knows nothing of the repository yet. */
export async function afterChanges(open, folder, agents, changed) {
  const project = `${folder}/project`
  async function run(input) {
    const host = open()
    await host.line.surface
    host.work = ({ session, text }) =>
      host.admit(session, "read", { path: fileOf(Number(text.match(/Task (\d+)/)[1])) })
    await sleep(300)
    const ran = await host.run(REVIEWS, agents, input)
    await host.line.close({})
    return { ...ran, paid: host.prompts }
  }
  const rounds = await repeat(9, async () => {
    const first = await run({})
    for (let task = 0; task < changed; task++) fs.appendFileSync(`${project}/${fileOf(task)}`, "Changed\n")
    const statusMs = await timed(() => promisify(execFile)("git", ["status", "--porcelain"], { cwd: project }))
    const again = await run({ resumeFromRunId: first.runId, live: null })
    return { statusMs, findMs: again.launchMs - first.launchMs, rerun: again.paid }
  })
  return medians(rounds.slice(2))
}
