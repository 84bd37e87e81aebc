import { version } from "../../package.json"
import type { Activity, Close, Effect, Open, Reply, Request, Response, Surface } from "../abi.gen.ts"
import { slashed } from "./platform.ts"
import { Supervisor } from "./supervisor.ts"

/** Carries out an effect that names this location. A throw becomes the Reply's error. */
export type Carry = (effect: Effect) => Promise<Omit<Reply, "id"> | undefined>

/** One plugin instance's line to the engine. */
export interface Attachment {
  /** Rejects if the engine cannot start. After a restart, the surface arrives again as an effect. */
  readonly surface: Promise<Surface>
  /** The response never rejects; it carries the error. */
  request(body: Omit<Request, "id" | "location">): { id: number; response: Promise<Response> }
  activity(activity: Activity): void
  close(close: Close): Promise<void>
}

// opencode may load this module once per location, and a worktree agent's calls arrive at its own location.
const KEY = Symbol.for(`opencode-weft@${version}`)
const shared = globalThis as { [KEY]?: Supervisor }

/** Announces a plugin instance to the process's one engine, starting it if need be. Returns at once. */
export function attach(open: Open, carry: Carry): Attachment {
  shared[KEY] ??= new Supervisor()
  return shared[KEY].attach({ ...open, directory: slashed(open.directory), project: slashed(open.project) }, carry)
}
