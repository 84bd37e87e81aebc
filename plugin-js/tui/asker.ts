// opencode's permission prompt does not say who asks, so a line beside it does.
import { type Cell, clean, clip } from "./fit.ts"
import { agentName, short } from "./format.ts"
import { awaitsPermission } from "./rows.ts"
import type { Run } from "./runs.ts"

const LONGEST = 140

/** A permission request, as both hosts hold it. */
export interface Prompt {
  sessionID: string
  metadata?: Record<string, unknown>
}

/** Says whose the first of these prompts is, which is the one on screen. Gives nothing if it is no workflow's. */
export function askerLine(runs: Run[], [prompt, ...others]: Prompt[]): Cell[] | undefined {
  const who = prompt && runs.length > 0 && askerOf(runs, prompt)
  if (!who) return undefined
  return [
    { text: `? ${clip(clean(who), LONGEST)}`, tone: "warning" },
    { text: others.length > 0 ? ` · ${others.length} more after it` : "", tone: "muted" },
  ]
}

function askerOf(runs: Run[], { sessionID, metadata }: Prompt): string | undefined {
  // Weft has raised this one itself, for an agent or a script.
  if (metadata?.weftAsk && typeof metadata.description === "string") return metadata.description
  for (const { view, agents } of runs)
    for (const agent of agents.values())
      if (agent.sessionID === sessionID && awaitsPermission(view, agent))
        return `Agent ${short(agentName(agent))} of workflow ${view.name} asks for ${agent.waiting}`
  return undefined
}
