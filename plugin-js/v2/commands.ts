// A client reads the commands once, when the location has started. opencode
// announces a later change without naming the location, so clients ignore it.
// The commands of the last start therefore stand in until the engine is up.

import { isDeepStrictEqual } from "node:util"
import type { Command, Surface } from "../abi.gen.ts"
import { slashed } from "../host/platform.ts"
import type { Context } from "./api.ts"

const keyOf = (ctx: Context) => `commands:${ctx.location.directory}`

export async function recall(ctx: Context): Promise<Command[] | undefined> {
  const stored = await ctx.storage.get(keyOf(ctx))
  return Array.isArray(stored) ? stored : undefined
}

export async function remember(ctx: Context, { commands, dataDir }: Surface): Promise<void> {
  // An agent's worktree starts only once.
  if (dataDir && slashed(ctx.location.directory).startsWith(`${dataDir}/`)) return
  if (!isDeepStrictEqual(await recall(ctx), commands)) await ctx.storage.set(keyOf(ctx), commands)
}
