import { createInterface } from "node:readline"
import { setTimeout as sleep } from "node:timers/promises"
import type { Connect, Effect, Reply } from "../abi.gen.ts"
import { messageOf } from "../host/platform.ts"
import { type Client, connect } from "./client.ts"
import { Server } from "./server.ts"

type Outcome = Omit<Reply, "id">

/** A call fails a moment before the end of its server is known. */
const DYING_MS = 300

/** Carries out the effects that only `weft run` has, those of hostabi/command.go. */
export class Run {
  #server: Server | undefined
  #client: Client | undefined
  #lines: AsyncIterator<string> | undefined
  #signalled: (() => void) | undefined

  async carry(effect: Effect): Promise<Outcome> {
    try {
      if (effect.connect) return await this.#connect(effect.connect)
      if (effect.order) return await this.#order(effect.order.input)
      if (effect.readLine) return await this.#readLine()
      if (effect.awaitSignal) await this.#awaitSignal()
      if (effect.disconnect) await this.#server?.end()
      return {}
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return { missing: true, error: messageOf(error) }
      const ended = this.#server && (await Promise.race([this.#server.ended, sleep(DYING_MS)]))
      return ended ? { dropped: true, error: ended } : { error: messageOf(error) }
    }
  }

  async #connect(to: Connect): Promise<Outcome> {
    if (to.argv) this.#server = new Server(to)
    this.#client = await connect(to.url ?? (await this.#server?.url) ?? "", to)
    return { session: this.#client.session }
  }

  async #order(input: string): Promise<Outcome> {
    const letter = await this.#client?.order(input)
    return letter ? { answer: letter.text, error: letter.error } : { missing: true, error: "no Weft answers" }
  }

  async #readLine(): Promise<Outcome> {
    this.#lines ??= createInterface({ input: process.stdin, terminal: false })[Symbol.asyncIterator]()
    const { done, value } = await this.#lines.next()
    return done ? { dismissed: true } : { answer: value }
  }

  #awaitSignal(): Promise<void> {
    if (!this.#signalled)
      for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => this.#signalled?.())
    return new Promise((resolve) => {
      this.#signalled = resolve
    })
  }
}
