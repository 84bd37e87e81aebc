import { fileURLToPath } from "node:url"
import { build } from "esbuild"

/** Imports modules of plugin-js/tui as one. Node 20 cannot import TypeScript. */
export async function load(...modules) {
  const { outputFiles } = await build({
    stdin: {
      contents: modules.map((name) => `export * from "./${name}.ts"`).join("\n"),
      resolveDir: fileURLToPath(new URL("../../plugin-js/tui", import.meta.url)),
    },
    bundle: true,
    format: "esm",
    platform: "node",
    write: false,
  })
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString("base64")}`)
}

export const counts = (some) => ({
  total: 0,
  queued: 0,
  running: 0,
  completed: 0,
  failed: 0,
  stopped: 0,
  cached: 0,
  waiting: 0,
  ...some,
})

const spend = { tokens: 12_345, cost: 0.42 }
const common = {
  runId: "wf_1",
  directory: "/project",
  parentSessionID: "ses_1",
  status: "running",
  startedAt: 1000,
  spend,
}

export const phase = (title, more) => ({
  title,
  agents: counts({ total: 2, running: 2 }),
  spend,
  startedAt: 1000,
  ...more,
})

export const run = (more) => ({
  ...common,
  name: "audit",
  description: "",
  agents: counts(),
  phases: [phase("Find")],
  ...more,
})

export const agent = (index, more) => ({
  ...common,
  index,
  label: `agent-${index}`,
  phase: "Find",
  queuedAt: 1000,
  prompt: "",
  ...more,
})

export const textOf = (cells) => cells.map((cell) => cell.text).join("")
