// What someone who watches a run asks of it, in both real TUIs.
import { test } from "node:test"
import * as migration from "../e2e/migration.mjs"
import { createHost } from "../e2e/rig.mjs"
import { Terminal } from "../tui/terminal.mjs"

const OPEN = { v1: (tui) => tui.press("ctrl+o"), v2: (tui) => tui.leader("o", "x stop") }

/** A root session's permission requests are forwarded by Weft, and a nested one's are opencode's own. */
const SETTINGS = [
  [80, "nested"],
  [160, "root"],
]

for (const [version, openTree] of Object.entries(OPEN))
  for (const [columns, childSessions] of SETTINGS)
    test(`W45 the TUI of ${version} answers at ${columns} columns, with ${childSessions} sessions`, async (t) => {
      const host = await (await createHost(version)).serve()
      const project = host.project({ files: migration.files, options: { maxConcurrentAgents: 3, childSessions } })
      project.write({ "draft.txt": "mine\n" })
      const chat = await project.chat({ rules: migration.rulesFor(host) })
      const tui = new Terminal(project, chat.id, columns, 32)
      t.after(async () => {
        await tui.close()
        await host.stop()
      })
      const gates = migration.teach(host)
      const { runId } = await chat.launch(migration.input)
      await tui.sees(/wf .*3\/9/)

      // Who asks?
      gates.asking.open()
      await tui.sees("Permission required", /\? .*gent #4 .*asking\.ts/)
      await openTree(tui)

      // Who is stuck, and what will this cost?
      await tui.sees(/#3 .*stuck\.ts silent 1\ds/, /3 queued: about \$0\.\d+ and \d+s more/, /#6 .*late-1\.ts queued/)
      await tui.press("n")
      await tui.sees("waiting for permission: ")
      await tui.press("n")
      await tui.sees(/error: .*refused/)

      await tui.press("/")
      await tui.sees("Search the calls")
      await tui.press("LATE-")
      await tui.sees("LATE-")
      await tui.press("enter")
      await tui.sees('3 of 9 · "LATE-"')
      await tui.loses(/● #3/)
      await tui.press("escape")
      await tui.sees(/● #3/)

      // What did it change?
      await tui.press("t")
      await tui.sees("changed files (2)")
      await tui.press("changed")
      await tui.loses("queued (3)")
      await tui.press("enter")
      await tui.sees("2 of 9 · changed files")
      await tui.press("n")
      await tui.sees("1 repair, 1 file changed")
      await tui.press("d")
      await tui.sees("Diff of #1", '-export const api = "old"', '+export const api = "new"')
      await tui.press("x", "q")
      await tui.sees("2 of 9")
      await tui.press("escape")
      await tui.loses("2 of 9")
      await tui.press("?")
      await tui.sees("Restart the agent")
      await tui.press("?")

      // What came out?
      await tui.press("q")
      await tui.loses("x stop")
      await tui.sees("Permission required")
      await tui.press("enter")
      await tui.loses(/\? .*gent #4/)
      await openTree(tui)
      gates.stuck.open()
      gates.steered.open()
      await chat.notified(runId)
      await tui.sees('result: {"migrated":8')
      await tui.press("g", "o")
      await tui.sees("may be incomplete", '"migrated": 8', "END")
    })
