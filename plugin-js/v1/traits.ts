import type { Traits } from "../abi.gen.ts"

/** What a plugin can do in opencode v1. */
export const traits: Traits = {
  family: 1,
  rpc: false,
  shapesTools: false,
  forcesPrompts: false,
  holdsIdle: false,
  addsCommands: false,
  takesSkills: false,
  nestsQuietly: true,
  answersWorktrees: false,
  forms: false,
  shellTool: "bash",
  subagentTool: "task",
  readsFromProject: true,
  guardsFileCommands: true,
}
