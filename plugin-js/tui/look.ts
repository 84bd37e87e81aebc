// The keys that only look: they find calls, and read what came of them.
import type { ReadOutput } from "../abi.gen.ts"
import type { Desk } from "./desk.ts"
import { FIGURES } from "./engine.gen.ts"
import { agentName, messageOf } from "./format.ts"
import { Sheet } from "./sheet.ts"
import type { Tree } from "./tree.ts"

export async function search(desk: Desk, tree: Tree): Promise<void> {
  const text = await desk.prompt("Search the calls, or #index", tree.sieve.text)
  if (text !== undefined) tree.sift({ ...tree.sieve, text: text.trim() })
}

export async function filter(desk: Desk, tree: Tree): Promise<void> {
  const choices = [undefined, ...FIGURES.filters]
    .map((filter) => ({ filter, count: tree.count({ ...tree.sieve, filter }) }))
    .filter(({ filter, count }) => count > 0 || !filter)
  const titles = choices.map(({ filter = "all", count }) => `${filter} (${count})`)
  const chosen = choices[(await desk.select("Show only", titles)) ?? -1]
  if (chosen) tree.sift({ ...tree.sieve, filter: chosen.filter })
}

/** Opens the result or the diff of the selected call, or on another row that of the run. */
export async function read(desk: Desk, tree: Tree, part: "result" | "diff"): Promise<void> {
  const row = tree.selected
  if (!row) return
  const { runId, name } = row.run.view
  const [whose, call] = row.kind === "agent" ? [agentName(row.agent), { agent: String(row.agent.index) }] : [name, {}]
  const sheet = new Sheet(`${part === "diff" ? "Diff" : "Result"} of ${whose}`, [{ text: "Reading…", style: "note" }])
  tree.sheet = sheet
  const output = await desk
    .read({ runId, part, ...call })
    .catch((error): ReadOutput => ({ ok: false, message: messageOf(error) }))
  sheet.fill(output.lines ?? (output.message ?? "").split("\n").map((text) => ({ text, style: "note" })))
}
