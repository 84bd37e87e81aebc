import stringWidth from "string-width"

export type Tone = "text" | "muted" | "info" | "success" | "warning" | "error"

/** A cell with no role is never dropped or shortened. */
export type Role = "spare" | "model" | "steered" | "tags" | "activity" | "trouble" | "name" | "label"

export interface Cell {
  text: string
  tone: Tone
  role?: Role
  bold?: boolean
}

/** One line that a terminal will not act on. The engine cleans its views too, but a feed is only a file. */
export const clean = (text: string) => text.replace(/[\t-\r\u2028\u2029]+/g, " ").replace(/[\p{Cc}\p{Bidi_C}]/gu, "")

const widths = new Map<string, number>()
const WIDTHS_KEPT = 10_000

/** Measuring text that is not ASCII is slow, and each frame measures much the same text as the last. */
function widthOf(text: string): number {
  let width = widths.get(text)
  if (width === undefined) {
    if (widths.size >= WIDTHS_KEPT) widths.clear()
    width = stringWidth(text)
    widths.set(text, width)
  }
  return width
}

const graphemes = new Intl.Segmenter()

/** The first of these characters that fit in `room` columns. */
function within(characters: Iterable<{ segment: string }>, room: number): string[] {
  const kept: string[] = []
  for (const { segment } of characters) {
    room -= widthOf(segment)
    if (room < 0) break
    kept.push(segment)
  }
  return kept
}

/** Shortens text to at most `width` columns, never inside a character. */
export function clip(text: string, width: number): string {
  if (widthOf(text) <= width) return text
  return width > 0 ? `${within(graphemes.segment(text), width - 1).join("")}…` : ""
}

/** As `clip`, but cuts the middle. Most of the room goes to the end, where the paths of one folder differ. */
export function clipMiddle(text: string, width: number): string {
  if (widthOf(text) <= width || width < 1) return clip(text, width)
  const characters = [...graphemes.segment(text)]
  const head = within(characters, Math.floor(width / 3)).join("")
  const tail = within(characters.reverse(), width - 1 - widthOf(head))
  return `${head}…${tail.reverse().join("")}`
}

/** What these roles may claim before anything is dropped for them. They get any room that is left over. */
const CLAIMS: [Role, number][] = [
  ["name", 40],
  ["label", 30],
  ["trouble", 24],
  ["activity", 24],
]

/** Gives a cell's text anew, from what it is now, how many columns the row has too many, and what it was at first. */
type Change = (text: string, excess: number, whole: string) => string

const cutter = (role: Role) => (role === "label" ? clipMiddle : clip)
const drop: Change = () => ""
const shorten =
  (least: number): Change =>
  (text, excess) =>
    clip(text, Math.max(least, widthOf(text) - excess))

/** What a row gives up, in order, until it fits. */
const SACRIFICES: [Role, Change][] = [
  ["spare", drop],
  ["model", (text) => text.replace(/^\S*\//, "")],
  ["model", (text) => text.replace(/#\S*$/, "")],
  ["steered", drop],
  ["activity", shorten(12)],
  ["tags", drop],
  ["activity", drop],
  ["model", shorten(8)],
  ["model", drop],
  ["label", shortenLabel(20)],
  ["trouble", shorten(12)],
  ["trouble", drop],
  ["name", shorten(1)],
  ["label", shortenLabel(1)],
]

function shortenLabel(least: number): Change {
  return (text, excess, whole) => clipMiddle(whole, Math.max(least, widthOf(text) - excess))
}

/** Lays cells out in at most `width` columns, a space apart, with the `right` ones at the right edge. */
export function fit(left: Cell[], right: Cell[], width: number): Cell[] {
  const cells = [...left, ...right].map((cell) => ({ ...cell, text: clean(cell.text) }))
  const whole = cells.map((cell) => cell.text)
  const excess = () => cells.reduce((sum, cell) => sum + (cell.text ? widthOf(cell.text) + 1 : 0), -1) - width
  const change = (role: Role, to: Change) => {
    for (const [i, cell] of cells.entries())
      if (cell.role === role && cell.text) cell.text = to(cell.text, excess(), whole[i] ?? "")
  }

  for (const [role, claim] of CLAIMS) change(role, (text) => cutter(role)(text, claim))
  for (const [role, give] of SACRIFICES) if (excess() > 0) change(role, give)
  const grow = (role: Role, most: number) =>
    excess() < 0 && change(role, (text, excess, whole) => cutter(role)(whole, Math.min(most, widthOf(text) - excess)))
  for (const [role, claim] of CLAIMS) grow(role, claim)
  for (const [role] of CLAIMS) grow(role, Infinity)

  const shown = (part: Cell[]) => part.filter((cell) => cell.text)
  const tail = shown(cells.slice(left.length))
  if (tail[0]) tail[0].text = " ".repeat(Math.max(0, -excess())) + tail[0].text
  let room = width
  return shown(
    [...shown(cells.slice(0, left.length)), ...tail].map((cell, i) => {
      const text = clip((i > 0 ? " " : "") + cell.text, room)
      room -= widthOf(text)
      return { ...cell, text }
    }),
  )
}

/** Joins as many whole hints as fit. The last one, which says how to leave, is the last to go. */
export function fitHints(hints: string[], width: number): string {
  const kept = [...hints]
  while (widthOf(kept.join("  ")) > width && kept.length > 0) kept.splice(Math.max(0, kept.length - 2), 1)
  return kept.join("  ")
}
