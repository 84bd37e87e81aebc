// The keys that act on a run.
import type { AgentView, ControlInput, ControlOutput, RunView } from "../abi.gen.ts"
import { answer, dismiss } from "./answer.ts"
import type { Desk } from "./desk.ts"
import { questionOf } from "./errands.ts"
import { clean } from "./fit.ts"
import { agentName, messageOf, phaseName, short } from "./format.ts"
import type { Row } from "./rows.ts"
import { isActive } from "./runs.ts"
import type { Tree } from "./tree.ts"

const ask = (desk: Desk, input: ControlInput): Promise<ControlOutput> =>
  desk.control(input).catch((error) => ({ ok: false, message: messageOf(error) }))

const report = (desk: Desk, output: ControlOutput) => desk.tell(clean(output.message), output.ok ? "success" : "error")

const send = async (desk: Desk, input?: ControlInput) => input && report(desk, await ask(desk, input))

export async function answerFirst(desk: Desk, tree: Tree): Promise<void> {
  const [first] = tree.questions
  if (!first) return desk.tell("No question is open.", "info")
  const call = first.run.agents.get(first.question.index)
  if (call) tree.reveal(call)
  await send(desk, await answer(desk, first.run.view, first.question))
}

export async function open(desk: Desk, row: Row): Promise<void> {
  const question = row.kind === "agent" && questionOf(row.run.view, row.agent)
  if (question) return send(desk, await answer(desk, row.run.view, question))
  // A child's permission prompt shows in its parent's session.
  const sessionID = row.kind === "agent" && !row.agent.waiting ? row.agent.sessionID : row.run.view.parentSessionID
  if (sessionID) desk.openSession(sessionID)
  else desk.tell(`This ${row.kind === "agent" && row.agent.kind ? "errand" : "agent"} has no session to open.`, "info")
}

const STOPPED_ERRAND = "A command gives the script no exit code. Any other call rejects."

export async function stop(desk: Desk, row: Row): Promise<void> {
  const { runId, name } = row.run.view
  if (row.kind === "agent") {
    const { agent } = row
    const question = questionOf(row.run.view, agent)
    if (question) return send(desk, await dismiss(desk, row.run.view, question))
    const [noun, effect] = agent.kind
      ? ["errand", STOPPED_ERRAND]
      : ["agent", "The script gets null for it and goes on."]
    if (await desk.confirm(`Stop ${noun} ${short(agentName(agent))}?`, effect))
      await send(desk, { action: "stop_agent", runId, agent: String(agent.index) })
  } else if (
    await desk.confirm(`Stop the run ${short(name)}?`, "All its agents stop. A resume reuses those that finished.")
  )
    await send(desk, { action: "stop", runId })
}

export const pause = (desk: Desk, { run: { view } }: Row) =>
  send(desk, { action: view.status === "paused" ? "resume" : "pause", runId: view.runId })

export async function restart(desk: Desk, row: Row): Promise<void> {
  if (row.kind !== "agent" || row.agent.kind || !isActive(row.agent))
    return desk.tell("Select a running agent to restart.", "info")
  if (await desk.confirm(`Restart agent ${short(agentName(row.agent))}?`, "It starts again from its prompt."))
    await send(desk, { action: "restart_agent", runId: row.agent.runId, agent: String(row.agent.index) })
}

type Target = [agent: string, name: string]

export const agentTarget = (agent: AgentView): Target => [String(agent.index), agentName(agent)]

function targetOf(row: Row): Target {
  if (row.kind === "agent") return agentTarget(row.agent)
  return row.kind === "phase" ? [`@${phaseName(row.phase)}`, `phase ${phaseName(row.phase)}`] : ["*", "every agent"]
}

export async function messageRow(desk: Desk, row: Row, urgent = false): Promise<void> {
  if (row.kind === "batch" || (row.kind === "agent" && row.agent.kind))
    desk.tell("Only an agent can take a message.", "info")
  else await message(desk, row.run.view, targetOf(row), urgent)
}

export async function message(desk: Desk, { runId }: RunView, [agent, name]: Target, urgent = false): Promise<void> {
  const text = await desk.prompt(`${urgent ? "Urgent message" : "Message"} to ${short(name)}`)
  if (text?.trim()) await send(desk, { action: "message", runId, agent, text, urgent })
}

export async function save(desk: Desk, run: RunView, scope: string): Promise<void> {
  const name = (await desk.prompt(`Save as a ${scope} workflow`, clean(run.name)))?.trim()
  if (!name) return
  const input = { action: "save", runId: run.runId, name, scope }
  const output = await ask(desk, input)
  if (output.ok || !/\boverwrite\b/.test(output.message)) report(desk, output)
  else if (await desk.confirm(`Replace ${short(name)}?`, `A ${scope} workflow of that name exists.`))
    await send(desk, { ...input, overwrite: true })
}
