// biome-ignore-all lint/a11y/noStaticElementInteractions: these are terminal boxes, which have no roles
import { createMemo, Index, Show } from "solid-js"
import { detailOf } from "./detail.ts"
import { draw } from "./draw.ts"
import { type Cell, fit, fitHints, type Tone } from "./fit.ts"
import { questionLine } from "./glance.ts"
import { type Key, SHEET_HINTS } from "./keys.ts"
import { Line, Measured, type Palette, type Pulse } from "./parts.tsx"
import type { Sheet } from "./sheet.ts"
import type { Tree } from "./tree.ts"

interface ScreenProps {
  title: string
  /** Shown when there are no rows. */
  empty: string
  tree: Tree
  keys: Key[]
  palette: Palette
  pulse: Pulse
}

/** From this width the detail pane stands beside the tree, and below it under the tree. */
const SIDE_BY_SIDE = 130

/** A title, any open question, the tree, the selected row's detail and the key hints; or a sheet in their place. */
export function Screen(props: ScreenProps) {
  const sheet = createMemo(() => {
    props.pulse.now()
    return props.tree.sheet
  })
  return (
    <Measured>
      {(width, height) => (
        <box paddingLeft={1}>
          <Show when={sheet()} fallback={<Panes {...props} width={width() - 2} height={height()} />}>
            {(sheet) => <Reading {...props} sheet={sheet()} width={width() - 2} height={height()} />}
          </Show>
        </box>
      )}
    </Measured>
  )
}

type Sized = ScreenProps & { width: number; height: number }

const wheel = (event: { scroll?: { direction: string } }) => (event.scroll?.direction === "up" ? -3 : 3)

const heading = (title: string, findings: string, position: string, width: number): Cell[] =>
  fit(
    [
      { text: title, tone: "text", bold: true, role: "label" },
      { text: findings, tone: "info", role: "name" },
    ],
    [{ text: position, tone: "muted" }],
    width,
  )

const hintLine = (hints: string[], width: number): Cell[] => [{ text: fitHints(hints, width), tone: "muted" }]

function Reading(props: Sized & { sheet: Sheet }) {
  const body = () => Math.max(1, props.height - 2)
  const frame = createMemo(() => {
    props.pulse.now()
    const rows = props.sheet.window(props.width, body())
    return { rows, title: heading(props.sheet.title, "", props.sheet.position, props.width) }
  })
  return (
    <box>
      <Line cells={frame().title} palette={props.palette} />
      <box
        height={body()}
        overflow="hidden"
        onMouseScroll={(event) => {
          props.sheet.move(wheel(event))
          props.pulse.changed()
        }}
      >
        <Index each={frame().rows}>
          {(row) => (
            <box height={1} flexShrink={0}>
              <Line cells={[row()]} palette={props.palette} wrap />
            </box>
          )}
        </Index>
      </box>
      <Line cells={hintLine(SHEET_HINTS, props.width)} palette={props.palette} />
    </box>
  )
}

function Panes(props: Sized) {
  const banner = createMemo(() => {
    props.pulse.now()
    const [first, ...others] = props.tree.questions
    const hint = others.length > 0 ? `y answer (+${others.length})` : "y answer"
    return first ? questionLine(first.question, hint, props.width) : []
  })
  const layout = createMemo(() => {
    const body = Math.max(1, props.height - (banner().length > 0 ? 3 : 2))
    const side = props.width >= SIDE_BY_SIDE
    const pane = side ? Math.floor(props.width / 3) : Math.min(9, Math.floor(body / 3))
    return side
      ? { side, tree: { width: props.width - pane - 1, height: body }, detail: { width: pane + 1, height: body } }
      : { side, tree: { width: props.width, height: body - pane }, detail: { width: props.width, height: pane } }
  })
  const frame = createMemo(() => {
    const { tree } = props
    const now = props.pulse.now()
    const { width, height } = layout().tree
    const rows = tree.window(height).map((row) => ({
      row,
      cells: draw(row, width - (layout().side ? 1 : 0), now),
      selected: row === tree.selected,
    }))
    const notes = rows.map(({ row, cells }) => (row.kind === "note" ? cells[0]?.text : "")).join("\n")
    const detail: Cell[][] = tree.selected
      ? detailOf(tree.selected, now, notes)
      : [[{ text: props.empty, tone: "muted" }]]
    return {
      rows,
      detail: tree.notice ? [[tree.notice], ...detail] : detail,
      title: heading(props.title, tree.findings, tree.position, props.width),
      hints: props.keys.flatMap(({ hint }) => hint ?? []),
    }
  })
  const act = (change: () => void) => {
    change()
    props.pulse.changed()
  }
  return (
    <box>
      <Line cells={frame().title} palette={props.palette} />
      <Show when={banner().length > 0}>
        <Line cells={banner()} palette={props.palette} />
      </Show>
      <box flexDirection={layout().side ? "row" : "column"} flexShrink={0}>
        <box
          width={layout().tree.width}
          height={frame().rows.length > 0 ? layout().tree.height : 0}
          overflow="hidden"
          onMouseScroll={(event) => act(() => props.tree.move(wheel(event)))}
        >
          <Index each={frame().rows}>
            {(line) => (
              <box
                height={1}
                flexShrink={0}
                backgroundColor={line().selected ? props.palette().selected : "transparent"}
                onMouseUp={() => act(() => props.tree.select(line().row))}
              >
                <Line cells={line().cells} palette={props.palette} />
              </box>
            )}
          </Index>
        </box>
        <box
          width={layout().detail.width}
          height={layout().detail.height}
          border={[layout().side ? "left" : "top"]}
          borderColor={props.palette().muted}
          paddingLeft={layout().side ? 1 : 0}
          overflow="hidden"
        >
          <Index each={frame().detail}>{(cells) => <Line cells={cells()} palette={props.palette} wrap />}</Index>
        </box>
      </box>
      <Line cells={hintLine(frame().hints, props.width)} palette={props.palette} />
    </box>
  )
}

/** A Desk's `tell` for a screen. */
export const noticeOn = (tree: Tree, pulse: Pulse) => (text: string, tone: Tone) => {
  tree.notice = { text, tone, bold: true }
  pulse.changed()
}

/** Runs a key and redraws. Whatever the key goes on to wait for, the next key is free to run. */
export function press(key: Key, tree: Tree, pulse: Pulse): void {
  tree.notice = undefined
  if (tree.sheet) key.onSheet?.(tree.sheet)
  else void Promise.resolve(key.run()).then(pulse.changed)
  pulse.changed()
}
