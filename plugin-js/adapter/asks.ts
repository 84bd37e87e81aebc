import { randomUUID } from "node:crypto"
import { setTimeout as sleep } from "node:timers/promises"
import type { Ask, Form, Reply } from "../abi.gen.ts"
import type { Caller, Host } from "./host.ts"
import type { Post } from "./post.ts"

const LOOK_AGAIN_MS = 50
/** opencode rejects the prompts of a location that closes as a user would, and may tell its plugins only afterwards. */
const CLOSING_MS = 250
const DROPPED = { dropped: true, error: "opencode shut the plugin down" }

/** Raises permission prompts and forms, and withdraws them, also those of the instance before. */
export class Asks<C extends Caller> {
  constructor(
    private readonly host: Host<C>,
    private readonly post: Post,
  ) {}

  async raise(id: number, ask: Ask, caller: C | undefined): Promise<Omit<Reply, "id"> | undefined> {
    const { post } = this
    const { drops } = post
    const pending = { session: ask.session, token: randomUUID(), withdrawn: false }
    const metadata = { description: ask.detail, weftAsk: pending.token, weftForce: !!ask.force }
    post.prompts.set(id, pending)
    try {
      await this.host.ask(ask, metadata, caller).finally(() => post.prompts.delete(id))
    } catch (refusal) {
      if (post.drops === drops) await sleep(CLOSING_MS)
      if (post.drops === drops) throw refusal
      return DROPPED
    }
    if (pending.withdrawn) throw new Error("withdrawn")
    return undefined
  }

  async form(id: number, form: Form): Promise<Omit<Reply, "id">> {
    if (!this.host.form) throw new Error("this opencode has no forms")
    const { post } = this
    const { drops } = post
    const open = new AbortController()
    post.forms.set(id, open)
    try {
      const answer = await this.host.form(form, open.signal)
      open.signal.throwIfAborted()
      if (answer) return { answer }
      return post.drops === drops ? { dismissed: true } : DROPPED
    } finally {
      post.forms.delete(id)
    }
  }

  /**
   * Clears a prompt by allowing it, which runs nothing: `raise` then fails.
   * Rejecting it would also reject every other prompt of that session.
   */
  async withdraw(id: number): Promise<void> {
    this.post.forms.get(id)?.abort(new Error("withdrawn"))
    const pending = this.post.prompts.get(id)
    if (!pending) return
    pending.withdrawn = true
    while (this.post.prompts.has(id)) {
      const prompts = await this.host.prompts(pending.session)
      const prompt = prompts.find((p) => p.metadata?.weftAsk === pending.token)
      if (prompt) return this.host.answer({ session: pending.session, request: prompt.id, allow: true })
      await sleep(LOOK_AGAIN_MS)
    }
  }
}
