import type { Traits } from "../abi.gen.ts"

/** What a plugin can do in opencode v2. A build without a version number counts as a new one. */
export function traitsOf(version: string): Traits {
  const [, major = 0, minor = 0] = (/^v?(\d+)(?:\.(\d+))?(?:\.|$)/.exec(version) ?? []).map((part) => Number(part ?? 0))
  return {
    family: major,
    rpc: true,
    shapesTools: true,
    forcesPrompts: true,
    holdsIdle: true,
    addsCommands: true,
    takesSkills: true,
    nestsQuietly: major === 2 && minor < 3,
    answersWorktrees: true,
    forms: true,
    shellTool: "shell",
    subagentTool: "subagent",
    readsFromProject: false,
    guardsFileCommands: false,
    looksAbove: true,
  }
}
