import assert from "node:assert/strict"
import { test } from "node:test"
import { script } from "../e2e/chat.mjs"
import { createHost } from "../e2e/rig.mjs"
import { gate } from "../e2e/wait.mjs"
import { Terminal } from "../tui/terminal.mjs"

const SCRIPT = script(
  `await agent("Warm up")
  await shell("printf 'no \\\\033]0;HIJACKED\\\\007rule'; exit 2", { label: "make" })
  const ship = await ask("Ship it? The tests fail on two platforms, and the changelog does not mention the new flag.", { options: ["Hold", "Ship"] })
  return [ship, await ask("Which tag?"), await ask("Announce it?", { default: "quietly" })].join()`,
  { name: "release" },
)

/** How a question draws attention while the user types, and how the tree opens. */
const HOSTS = {
  async v1(tui) {
    await tui.sees("Workflow release asks: Ship it?", "asks you")
    await tui.press(" more")
    await tui.sees("a draft more")
    await tui.press("ctrl+o")
  },
  async v2(tui) {
    await tui.sees("1. Hold")
    await tui.leader("o", "x stop")
  },
}

for (const [version, openTree] of Object.entries(HOSTS)) {
  test(`W26 the TUI of ${version} shows questions at 80 columns, and takes a choice, a text and a dismissal`, async (t) => {
    const host = await (await createHost(version)).serve()
    const project = host.project()
    const chat = await project.chat()
    const tui = new Terminal(project, chat.id, 80, 30)
    t.after(async () => {
      await tui.close()
      await host.stop()
    })
    const hold = gate()
    host.model.on("Warm up", { text: "warm", hold })
    const { runId } = await chat.launch({ script: SCRIPT })
    await tui.sees(/wf .*0\/1/)
    await tui.press("a draft")
    await tui.sees("a draft")
    hold.open()
    await openTree(tui)

    await tui.sees(/\? Ship it\?.* y answer/, /! #1 shell make exit 2 · no/)
    await tui.press("y")
    await tui.sees("Type another answer")
    await tui.press("down", "enter")

    await tui.sees(/\? Which tag\? +y answer/)
    await tui.press("y")
    await tui.sees("submit")
    await tui.press("v1.2")
    await tui.sees("v1.2")
    await tui.press("enter")

    await tui.sees(/\? Announce it\? +y answer/)
    await tui.press("n", "x")
    await tui.sees("Dismiss question #4?")
    await tui.press("enter")
    await tui.loses("y answer")
    assert.match(JSON.stringify(await chat.notified(runId)), /Ship,v1\.2,quietly/)
    assert.ok(!tui.titles.includes("HIJACKED"))
  })
}
