import { randomUUID } from "node:crypto"
import { setTimeout as sleep } from "node:timers/promises"
import type { Ask, Form, Reply } from "../abi.gen.ts"
import type { Caller, Host } from "./host.ts"

const LOOK_AGAIN_MS = 50

interface Pending {
  session: string
  token: string
  withdrawn: boolean
}

/** The permission prompts and forms that a location has raised, by effect ID. */
export class Asks<C extends Caller> {
  readonly #pending = new Map<number, Pending>()
  readonly #forms = new Map<number, AbortController>()

  constructor(private readonly host: Host<C>) {}

  async raise(id: number, ask: Ask, caller: C | undefined): Promise<void> {
    const pending = { session: ask.session, token: randomUUID(), withdrawn: false }
    this.#pending.set(id, pending)
    try {
      await this.host.ask(ask, { description: ask.detail, weftAsk: pending.token, weftForce: !!ask.force }, caller)
    } finally {
      this.#pending.delete(id)
    }
    if (pending.withdrawn) throw new Error("withdrawn")
  }

  async form(id: number, form: Form): Promise<Omit<Reply, "id">> {
    if (!this.host.form) throw new Error("this opencode has no forms")
    const open = new AbortController()
    this.#forms.set(id, open)
    try {
      const answer = await this.host.form(form, open.signal)
      open.signal.throwIfAborted()
      return answer ? { answer } : { dismissed: true }
    } finally {
      this.#forms.delete(id)
    }
  }

  withdrawForms(): void {
    for (const form of this.#forms.values()) form.abort(new Error("withdrawn"))
  }

  /**
   * Clears a prompt by allowing it, which runs nothing: `raise` then fails.
   * Rejecting it would also reject every other prompt of that session.
   */
  async withdraw(id: number): Promise<void> {
    this.#forms.get(id)?.abort(new Error("withdrawn"))
    const pending = this.#pending.get(id)
    if (!pending) return
    pending.withdrawn = true
    while (this.#pending.has(id)) {
      const prompts = await this.host.prompts(pending.session)
      const prompt = prompts.find((p) => p.metadata?.weftAsk === pending.token)
      if (prompt) return this.host.answer({ session: pending.session, request: prompt.id, allow: true })
      await sleep(LOOK_AGAIN_MS)
    }
  }
}
