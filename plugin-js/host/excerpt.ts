/** What is kept of a stream: its first bytes and its last, in memory that never passes their sum. */
export class Excerpt {
  /** The head, then the tail as a ring. It grows with the stream, as most are short. */
  #kept = Buffer.alloc(0)
  #seen = 0

  constructor(
    private readonly head: number,
    private readonly tail: number,
  ) {}

  /** How many bytes were left out. */
  get cut(): number {
    return Math.max(0, this.#seen - this.head - this.tail)
  }

  add(chunk: Buffer): void {
    const start = this.#seen
    this.#seen += chunk.length
    this.#grow()
    if (start < this.head) chunk.copy(this.#kept, start, 0, Math.min(chunk.length, this.head - start))
    let at = Math.max(start, this.head, this.#seen - this.tail)
    while (at < this.#seen) at += chunk.copy(this.#kept, this.#place(at), at - start)
  }

  bytes(): Buffer {
    const kept = this.#kept
    if (this.cut === 0 || this.tail === 0) return kept.subarray(0, this.#seen)
    const oldest = this.#place(this.#seen)
    return Buffer.concat([kept.subarray(0, this.head), kept.subarray(oldest), kept.subarray(this.head, oldest)])
  }

  /** Where the byte at this offset of the stream, past the head, is kept. */
  #place(offset: number): number {
    return this.head + ((offset - this.head) % this.tail)
  }

  #grow(): void {
    const limit = this.head + this.tail
    if (this.#kept.length >= Math.min(this.#seen, limit)) return
    const larger = Buffer.alloc(Math.min(Math.max(this.#seen, this.#kept.length * 2), limit))
    this.#kept.copy(larger)
    this.#kept = larger
  }
}
