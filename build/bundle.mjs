// Bundles one entry of plugin-js. The Go build runs it as: node build/bundle.mjs ENTRY > FILE
import { fileURLToPath } from "node:url"
import { build } from "esbuild"

const root = fileURLToPath(new URL("..", import.meta.url))

/** Returns the text of one ES module that holds everything but what Node, Bun and opencode's TUI supply. */
export async function bundle(entry) {
  const plugins = entry.startsWith("plugin-js/tui/") ? [(await import("../plugin-js/tui/compile.mjs")).solid] : []
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: [`./${entry}`],
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    // ES module builds shake down to what is used, and need no require().
    mainFields: ["module", "main"],
    external: ["solid-js", "@opentui/*"],
    legalComments: "none",
    write: false,
    plugins,
  })
  return outputFiles[0].text
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  bundle(process.argv[2]).then(
    (text) => process.stdout.write(text),
    (error) => {
      // esbuild has printed its own errors.
      if (!error.errors) console.error(error.message)
      process.exitCode = 1
    },
  )
}
