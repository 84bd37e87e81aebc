import type { Desk } from "./desk.ts"
import { filter, read, search } from "./look.ts"
import { answerFirst, messageRow, open, pause, restart, save, stop } from "./orders.ts"
import type { Row } from "./rows.ts"
import { Sheet } from "./sheet.ts"
import type { Tree } from "./tree.ts"

export interface Key {
  binds: string[]
  /** What it does, for the list of keys. */
  about: string
  hint?: string
  run(): unknown
  /** What it does while a sheet is open, if anything. */
  onSheet?(sheet: Sheet): void
}

export const SHEET_HINTS = ["↑↓ scroll", "space page", "esc back"]

/**
 * The keys of both TUIs and then a host's `own`, in the order their hints should survive a narrow screen.
 * `leave` closes the view.
 */
export function keysOf(tree: Tree, desk: Desk, own: Key[], leave: () => void): Key[] {
  const onRow = (act: (desk: Desk, row: Row) => unknown) => () => tree.selected && act(desk, tree.selected)
  const scroll = (binds: string[], about: string, go: (over: Tree | Sheet) => void): Key => ({
    binds,
    about,
    run: () => go(tree),
    onSheet: go,
  })
  const closeSheet = () => {
    tree.sheet = undefined
  }
  const list = () => {
    const lines = keys.map(({ binds, about }) => ({ text: `${binds.join(" ").padEnd(13)} ${about}` }))
    tree.sheet = new Sheet("Keys", lines)
  }
  const keys: Key[] = [
    scroll(["up", "k"], "Up", (over) => over.move(-1)),
    scroll(["down", "j"], "Down", (over) => over.move(1)),
    scroll(["pageup"], "A page up", (over) => over.page(-1)),
    scroll(["pagedown"], "A page down", (over) => over.page(1)),
    scroll(["home", "g"], "To the top", (over) => over.move(-Infinity)),
    scroll(["end", "shift+g"], "To the end", (over) => over.move(Infinity)),
    { binds: ["space"], about: "Fold or unfold", run: () => tree.fold(), onSheet: (sheet) => sheet.page(1) },
    { binds: ["?"], about: "These keys", hint: "? keys", run: list, onSheet: closeSheet },
    { binds: ["y"], about: "Answer a question", run: () => answerFirst(desk, tree) },
    { binds: ["return"], about: "Open the agent's session", hint: "enter open", run: onRow(open) },
    { binds: ["x"], about: "Stop the call, or the run", hint: "x stop", run: onRow(stop) },
    { binds: ["/"], about: "Search", hint: "/ search", run: () => search(desk, tree) },
    { binds: ["t"], about: "Show only one status", hint: "t status", run: () => filter(desk, tree) },
    {
      binds: ["o"],
      about: "The result of the call, or the run",
      hint: "o result",
      run: () => read(desk, tree, "result"),
      onSheet: closeSheet,
    },
    {
      binds: ["d"],
      about: "The diff of the call, or the run",
      hint: "d diff",
      run: () => read(desk, tree, "diff"),
      onSheet: closeSheet,
    },
    {
      binds: ["n"],
      about: "The next call that needs a look, or matches",
      hint: "n next",
      run: () => tree.seek() || desk.tell(`No other call ${tree.sifted ? "matches" : "needs a look"}.`, "info"),
    },
    { binds: ["p"], about: "Pause or resume the run", hint: "p pause", run: onRow(pause) },
    { binds: ["m"], about: "Message the agent, the phase or all", hint: "m message", run: onRow(messageRow) },
    { binds: ["shift+m"], about: "The same, urgently", run: onRow((desk, row) => messageRow(desk, row, true)) },
    { binds: ["r"], about: "Restart the agent", hint: "r restart", run: onRow(restart) },
    {
      binds: ["s"],
      about: "Save the script for the project",
      hint: "s save",
      run: onRow((desk, row) => save(desk, row.run.view, "project")),
    },
    {
      binds: ["shift+s"],
      about: "Save it for yourself",
      run: onRow((desk, row) => save(desk, row.run.view, "personal")),
    },
    ...own,
    { binds: ["q"], about: "Close", run: leave, onSheet: closeSheet },
    {
      binds: ["escape"],
      about: "End the search and the filter, or close",
      get hint() {
        return tree.sifted ? "esc show all" : "esc close"
      },
      run: () => (tree.sifted ? tree.sift({}) : leave()),
      onSheet: closeSheet,
    },
  ]
  return keys
}
