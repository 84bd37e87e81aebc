// What the screen and the lines outside it are made of.
import { createSignal, Index, type JSX, onCleanup, Show } from "solid-js"
import type { Cell, Tone } from "./fit.ts"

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

/** A line among opencode's own, which takes no room while there is nothing to say. */
export function Aside(props: { line: Cell[] | undefined; palette: Palette }) {
  return (
    <box flexShrink={0} paddingLeft={2}>
      <Show when={props.line}>{(cells) => <Line cells={cells()} palette={props.palette} wrap />}</Show>
    </box>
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
