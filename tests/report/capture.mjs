// Makes docs/images from one run on real opencode v2, with the scripted model: node tests/report/capture.mjs
import { setTimeout as sleep } from "node:timers/promises"
import { fileURLToPath } from "node:url"
import { script } from "../e2e/chat.mjs"
import { createHost } from "../e2e/rig.mjs"
import { gate } from "../e2e/wait.mjs"
import { Terminal } from "../tui/terminal.mjs"
import { launch, writeReport } from "./support.mjs"

const image = (name) => fileURLToPath(new URL(`../../docs/images/${name}.png`, import.meta.url))

const NAMES = ["auth", "billing", "cache", "db", "http", "jobs", "mail", "search", "users"]
const FILES = NAMES.map((name) => `src/${name}.ts`)

const SCRIPT = script(
  `const fixed = await pipeline(args,
    (file) => agent("Review " + file, { label: file, phase: "Review" }),
    (finding, file) => finding?.includes("error") && agent("Mend " + file, { label: "fix " + file, phase: "Fix" }))
  return agent("Summarise " + fixed.filter(Boolean).length + " fixes", { label: "summary", phase: "Report" })`,
  { name: "audit", description: "Review each file, and fix what is found", phases: ["Review", "Fix", "Report"] },
)

/** Runs in the page: draws a terminal's cells on a grid. */
function paint(lines) {
  document.body.style = "margin:0;width:max-content;font:14px/19px monospace;white-space:pre"
  for (const line of lines) {
    const row = document.body.appendChild(document.createElement("div"))
    row.style = "display:flex"
    for (const [textContent, style] of line)
      row.append(Object.assign(document.createElement("span"), { textContent, style }))
  }
}

function cellsOf({ xterm }) {
  const hex = (rgb) => `#${rgb.toString(16).padStart(6, "0")}`
  return Array.from({ length: xterm.rows }, (_, y) =>
    Array.from({ length: xterm.cols }, (_, x) => {
      const cell = xterm.buffer.active.getLine(y).getCell(x)
      const colors = `color:${hex(cell.getFgColor())};background:${hex(cell.getBgColor())}`
      return [cell.getChars(), `width:8px;height:19px;${colors};font-weight:${cell.isBold() ? 700 : 400}`]
    }),
  )
}

const host = await (await createHost("v2")).serve()
const files = Object.fromEntries(FILES.map((file) => [file, "save()\n"]))
const project = host.project({ files, options: { maxConcurrentAgents: 3 } })
const chat = await project.chat()
const tui = new Terminal(project, chat.id, 112, 26)
const browser = await launch()
try {
  const pictured = gate()
  for (const [i, file] of FILES.entries()) {
    const usage = { input: 40_000 + ((i * 37_000) % 90_000) }
    const text = i % 4 === 0 ? `Line ${12 + 17 * i} ignores an error.` : "Nothing found."
    const hold = () => (file === "src/cache.ts" ? pictured : sleep(4000 + ((i * 1700) % 4000)))
    host.model.on(`Review ${file}`, () => ({ text, usage, hold: hold() }))
    host.model.on(`Mend ${file}`, ({ step }) =>
      step === 0 ? host.write(file, "await save()\n") : { text: "It now awaits the call.", usage, hold: sleep(3000) },
    )
  }
  host.model.on("Review src/db.ts", { status: 400, error: { message: "The request was refused" } })
  host.model.on("Summarise", () => ({ text: "Three files ignored an error, and are fixed.", hold: sleep(2500) }))
  await tui.sees("ctrl+p")
  const { runId } = await chat.launch({ script: SCRIPT, args: FILES })
  await tui.press("ctrl+x", "o")
  await tui.sees("x stop")
  await tui.press("f")
  await tui.sees("Session failed")
  await tui.loses("Session failed")
  await tui.sees(/silent 1\ds/, /queued: about/)
  const cells = cellsOf(tui)
  pictured.open()
  await chat.notified(runId)

  const page = await browser.newPage({ viewport: { width: 1100, height: 400 } })
  await page.evaluate(paint, cells)
  await page.locator("body").screenshot({ path: image("tree") })
  await page.goto(writeReport(host.root, runId, host.env))
  await page.screenshot({ path: image("timeline"), fullPage: true })
} finally {
  await browser.close()
  await tui.close()
  await host.stop()
}
