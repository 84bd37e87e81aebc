import { version } from "../../package.json"
import { ABI_VERSION, type Open, type Standby } from "../abi.gen.ts"
import { slashed } from "./platform.ts"
import { type Attachment, type Carry, Supervisor } from "./supervisor.ts"

/** Names the engine. Plugin instances of another version cannot share it. */
export const ENGINE = `opencode-weft@${version}/${ABI_VERSION}`

// opencode may load this module once per location, and a worktree agent's calls arrive at its own location.
const KEY = Symbol.for(ENGINE)
const shared = globalThis as { [KEY]?: Supervisor }

/** Announces a plugin instance to the process's one engine, which a `standby` may spare starting. Returns at once. */
export function attach(open: Open, carry: Carry, standby?: Standby): Attachment {
  shared[KEY] ??= new Supervisor()
  return shared[KEY].attach(
    { ...open, version: ENGINE, directory: slashed(open.directory), project: slashed(open.project) },
    carry,
    standby,
  )
}
