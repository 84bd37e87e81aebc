import type { AgentView, Counts, RunStatus } from "../abi.gen.ts"
import { unsuccessful } from "./errands.ts"
import type { Tone } from "./fit.ts"
import { isActive } from "./runs.ts"

type Mark = [glyph: string, tone: Tone]

const RUN_MARKS: Record<RunStatus, Mark> = {
  running: ["●", "info"],
  paused: ["‖", "warning"],
  completed: ["✓", "success"],
  failed: ["✗", "error"],
  stopped: ["■", "muted"],
  interrupted: ["■", "warning"],
}

export const MARKS = {
  ...RUN_MARKS,
  pending: ["·", "muted"],
  queued: ["○", "muted"],
  cached: ["↺", "success"],
  waiting: ["?", "warning"],
  held: ["‖", "warning"],
  unsuccessful: ["!", "warning"],
} satisfies Record<string, Mark>

export type State = keyof typeof MARKS

export const toneOf = (state: State): Tone => MARKS[state][1]

export function stateOf(agent: AgentView): State {
  if (unsuccessful(agent)) return "unsuccessful"
  if (agent.cached) return "cached"
  if (agent.waiting && isActive(agent)) return "waiting"
  if (agent.status !== "running") return agent.status
  return agent.held ? "held" : "running"
}

export function groupState(agents: Counts): State {
  if (agents.total === 0) return "pending"
  if (agents.running > 0) return "running"
  if (agents.queued > 0) return "queued"
  if (agents.failed > 0) return "failed"
  return agents.stopped > 0 ? "stopped" : "completed"
}
