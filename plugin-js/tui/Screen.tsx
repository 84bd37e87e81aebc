// biome-ignore-all lint/a11y/noStaticElementInteractions: these are terminal boxes, which have no roles
import { createMemo, createSignal, Index, type JSX, onCleanup, Show } from "solid-js"
import { detailOf } from "./detail.ts"
import { type Cell, fit, fitHints, type Tone } from "./fit.ts"
import { questionLine } from "./glance.ts"
import type { Key } from "./keys.ts"
import { draw } from "./rows.ts"
import type { Tree } from "./tree.ts"

/** A colour of the host's theme. */
export type Color = object | string

export type Palette = () => Record<Tone | "selected", Color>

/** Tells Solid about the plain objects that hold the state: `now()` is read to depend on them, `changed()` redraws. */
export interface Pulse {
  now(): number
  changed(): void
}

export function createPulse(): Pulse {
  const [now, setNow] = createSignal(Date.now(), { equals: false })
  return { now, changed: () => void setNow(Date.now()) }
}

export function Line(props: { cells: Cell[]; palette: Palette; wrap?: boolean }) {
  return (
    <text wrapMode={props.wrap ? "word" : "none"} flexShrink={0} selectable={props.wrap === true}>
      <Index each={props.cells}>
        {(cell) => <span style={{ fg: props.palette()[cell().tone], bold: cell().bold === true }}>{cell().text}</span>}
      </Index>
    </text>
  )
}

/** Takes the room that its parent has left, whatever it holds, and says how much that is. */
export function Measured(props: {
  height?: number
  children: (width: () => number, height: () => number) => JSX.Element
}) {
  const [size, setSize] = createSignal({ width: 0, height: 0 })
  let live = true
  onCleanup(() => {
    live = false
  })
  return (
    <box
      flexGrow={1}
      height={props.height}
      overflow="hidden"
      onSizeChange={function () {
        // This runs during layout, which forgets changes made before it ends.
        queueMicrotask(() => live && setSize({ width: this.width, height: this.height }))
      }}
    >
      <box position="absolute" left={0} top={0} width={size().width} height={size().height}>
        {props.children(
          () => size().width,
          () => size().height,
        )}
      </box>
    </box>
  )
}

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

/** A title, any open question, the tree, the selected row's detail and the key hints. */
export function Screen(props: ScreenProps) {
  return <Measured>{(width, height) => <Panes {...props} width={width() - 2} height={height()} />}</Measured>
}

function Panes(props: ScreenProps & { width: number; height: number }) {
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
    const detail: Cell[][] = tree.selected ? detailOf(tree.selected, now) : [[{ text: props.empty, tone: "muted" }]]
    return {
      rows: tree.window(height).map((row) => ({
        row,
        cells: draw(row, width - (layout().side ? 1 : 0), now),
        selected: row === tree.selected,
      })),
      detail: tree.notice ? [[tree.notice], ...detail] : detail,
      title: fit(
        [{ text: props.title, tone: "text", bold: true, role: "name" }],
        [{ text: tree.position, tone: "muted" }],
        props.width,
      ),
    }
  })
  const hints = () => props.keys.flatMap((key) => key.hint ?? [])
  const act = (change: () => void) => {
    change()
    props.pulse.changed()
  }
  return (
    <box paddingLeft={1}>
      <Line cells={frame().title} palette={props.palette} />
      <Show when={banner().length > 0}>
        <Line cells={banner()} palette={props.palette} />
      </Show>
      <box flexDirection={layout().side ? "row" : "column"} flexShrink={0}>
        <box
          width={layout().tree.width}
          height={frame().rows.length > 0 ? layout().tree.height : 0}
          overflow="hidden"
          onMouseScroll={(event) => act(() => props.tree.move(event.scroll?.direction === "up" ? -3 : 3))}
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
      <Line cells={[{ text: fitHints(hints(), props.width), tone: "muted" }]} palette={props.palette} />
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
  void key.run()
  pulse.changed()
}
