import { dirname } from "node:path"
import type { Rule, Surface } from "../abi.gen.ts"
import { VIEWER_AGENT } from "../tui/contract.ts"
import type { Config, Permissions } from "./api.ts"

/**
 * A placeholder for an argument that nobody types. With $ARGUMENTS, or with no
 * placeholder, opencode would run any !`command` in the text before Weft sees it.
 */
const EMPTY_TEMPLATE = "$9999"

/** Adds a surface's commands, skills and rules to opencode v1's configuration, and gives the commands it added. */
export function configure(config: Config, surface: Surface): Set<string> {
  const commands = surface.commands.filter(({ name }) => !config.command?.[name])
  const entries = commands.map(({ name, description }) => [
    name,
    { template: EMPTY_TEMPLATE, description, subtask: false },
  ])
  config.command = { ...config.command, ...Object.fromEntries(entries) }

  const folders = surface.skills.filter((skill) => skill.path).map((skill) => dirname(skill.path))
  config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), ...folders] }

  // An agent's own rules come after the global ones, and a wildcard there would undo Weft's.
  config.permission = withRules(config.permission, surface.rules)
  for (const agent of Object.values(config.agent ?? {})) {
    if (agent.permission) agent.permission = withRules(agent.permission, surface.rules)
  }

  // The viewer runs in another thread or process, and the configuration is all that it shares with the server.
  config.agent = { ...config.agent, [VIEWER_AGENT]: { disable: true, options: { dataDir: surface.dataDir } } }
  return new Set(commands.map(({ name }) => name))
}

/** The last match wins, so the rules go at the end. */
function withRules(permissions: Permissions | undefined, rules: Rule[]): Permissions {
  const result = { ...permissions }
  for (const { action, resource, effect } of rules) {
    const before = result[action]
    delete result[action]
    result[action] = { ...(typeof before === "string" ? { "*": before } : before), [resource]: effect }
  }
  return result
}
