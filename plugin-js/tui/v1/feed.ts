import { open } from "node:fs/promises"
import type { FeedLine, RunView } from "../../abi.gen.ts"

const CHUNK = 1 << 18

/** Reads what a feed file has gained since the last read. */
export class Feed {
  readonly #file: string
  readonly #decoder = new TextDecoder()
  #offset = 0
  #partial = ""
  #run: RunView | undefined

  constructor(file: string) {
    this.#file = file
  }

  /** Visits each new whole line, a chunk at a time so that a long feed never blocks the screen. Skips damaged lines. */
  async read(visit: (line: FeedLine) => void): Promise<void> {
    const file = await open(this.#file)
    try {
      for (const { size } = await file.stat(); this.#offset < size; ) {
        const buffer = new Uint8Array(Math.min(CHUNK, size - this.#offset))
        const { bytesRead } = await file.read(buffer, 0, buffer.length, this.#offset)
        if (bytesRead === 0) return
        this.#offset += bytesRead
        const lines = (this.#partial + this.#decoder.decode(buffer.subarray(0, bytesRead), { stream: true })).split(
          "\n",
        )
        this.#partial = lines.pop() ?? ""
        for (const text of lines) {
          const line = parse<FeedLine>(text)
          if (line) visit(this.#filledIn(line))
        }
      }
    } finally {
      await file.close()
    }
  }

  /** Adds to a line's view of the run what it keeps of the one before. */
  #filledIn(line: FeedLine): FeedLine {
    const { run, keepsPhases, keepsWarnings } = line
    if (!run || !Array.isArray(run.phases)) return line
    if (keepsWarnings) run.warnings = this.#run?.warnings
    if (keepsPhases) {
      const byTitle = new Map([...(this.#run?.phases ?? []), ...run.phases].map((phase) => [phase.title, phase]))
      run.phases = [...byTitle.values()].sort((a, b) => Number(!a.title) - Number(!b.title))
    }
    this.#run = run
    return line
  }
}

export function parse<Value>(json: string): Value | undefined {
  try {
    return JSON.parse(json) ?? undefined
  } catch {
    return undefined
  }
}
