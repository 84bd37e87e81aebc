import wrapAnsi from "wrap-ansi"
import type { LineStyle, SheetLine } from "../abi.gen.ts"
import { type Cell, clean } from "./fit.ts"

const LOOKS: Record<LineStyle, Omit<Cell, "text">> = {
  "": { tone: "text" },
  heading: { tone: "text", bold: true },
  note: { tone: "warning" },
  hunk: { tone: "info" },
  added: { tone: "success" },
  removed: { tone: "error" },
}

/** A long text that stands in place of the tree, and where it is scrolled to. */
export class Sheet {
  readonly title: string
  #lines: SheetLine[]
  #rows: Cell[] = []
  #width = 0
  #height = 1
  #top = 0

  constructor(title: string, lines: SheetLine[]) {
    this.title = title
    this.#lines = lines
  }

  fill(lines: SheetLine[]): void {
    this.#lines = lines
    this.#width = 0
  }

  move(by: number): void {
    this.#top = Math.max(0, Math.min(this.#top + by, this.#rows.length - this.#height))
  }

  page(by: number): void {
    this.move(by * Math.max(1, this.#height - 1))
  }

  /** The rows in view. Long lines are wrapped here, so that one of any length can be scrolled through. */
  window(width: number, height: number): Cell[] {
    if (width !== this.#width && width > 0) {
      this.#width = width
      this.#rows = this.#lines.flatMap(({ text, style = "" }) =>
        wrapAnsi(clean(text.replaceAll("\t", "    ")), width, { hard: true, trim: false })
          .split("\n")
          .map((text) => ({ text, ...LOOKS[style] })),
      )
    }
    this.#height = height
    this.move(0)
    return this.#rows.slice(this.#top, this.#top + height)
  }

  /** Which rows are in view, when not all are. */
  get position(): string {
    const { length } = this.#rows
    return length > this.#height ? `${this.#top + 1}-${this.#top + this.#height}/${length}` : ""
  }
}
