// The plugin that `weft run` adds to a server of its own. opencode loads it after those that are configured, and it
// is Weft only if none of them was. So the user's own entry keeps its options, and nothing is loaded twice.

import { processMap } from "./adapter/children.ts"
import type plugin from "./server.ts"

type Plugin = typeof plugin

/** Decided once, since from then on there is an engine either way. */
const needs = processMap<boolean>("unlisted")

async function weft(): Promise<Plugin | undefined> {
  const hasEngine = Object.getOwnPropertySymbols(globalThis).some((key) =>
    key.description?.startsWith("opencode-weft@"),
  )
  if (!needs.has("")) needs.set("", !hasEngine)
  return needs.get("") ? (await import(new URL("../server.js", import.meta.url).href)).default : undefined
}

export default {
  id: "opencode-weft-run",
  setup: async (ctx) => (ctx.session ? (await weft())?.setup(ctx) : undefined),
  server: async (input, options) => (await weft())?.server(input, options) ?? {},
} satisfies Plugin
