import { randomUUID } from "node:crypto"
import { isDeepStrictEqual } from "node:util"
import type { Create } from "../abi.gen.ts"
import { type Before, type Child, processMap } from "../adapter/children.ts"
import { since, sizeOf, textOf, toModel, toModelRef, toUsage } from "../adapter/convert.ts"
import { after, type Beginning, type Placed, type Threads, type Visit } from "../adapter/threads.ts"
import { type Context, ifMissing, type Message, type ModelRequest, type RequestMessage, type Session } from "./api.ts"
import { lastAnswer, toTurn } from "./history.ts"

/** Who waits for the messages of a request that is not to be sent, by that request's prompt. */
const readers = processMap<(messages: RequestMessage[]) => void>("v2.readers")

/** The hook of `session.generate`. It calls off the requests that `transcript` starts. */
export function readTranscript({ messages }: ModelRequest): void {
  const reader = readers.get(textOf(messages.at(-1)?.content ?? []))
  if (!reader) return
  reader(messages.slice(0, -1))
  throw new Error("called off")
}

/** An attachment, which only a user can add to a child, is an object that JSON cannot bring back. */
function storable(message: RequestMessage): RequestMessage {
  const content = message.content.map((part) => (part.type === "media" ? { type: "text", text: "[attachment]" } : part))
  return JSON.parse(JSON.stringify({ ...message, content }))
}

function endOf(messages: Message[]): string {
  return messages.findLast(({ type }) => type !== "idle")?.id ?? ""
}

/** Whether a session has what `spec` would give a new one. */
function fits(session: Session, { parent, agent, model, rules }: Create): boolean {
  const has = [
    session.parentID ?? "",
    session.agent ?? "",
    session.model && toModel(session.model),
    session.permissions,
  ]
  return isDeepStrictEqual(has, [parent ?? "", agent, model.id ? toModel(toModelRef(model)) : undefined, rules])
}

/** Threads on opencode v2, whose hook for model requests is given messages that are ready for the provider. */
export class RequestThreads implements Threads {
  readonly form = "v2"

  constructor(private readonly ctx: Context) {}

  async end({ id: sessionID }: Child): Promise<string> {
    return endOf(await this.ctx.session.context({ sessionID }))
  }

  /** Only opencode can put its messages in that form, with their signatures, so this starts a request to read them. */
  async transcript({ id: sessionID }: Placed) {
    const { session } = this.ctx
    const prompt = randomUUID()
    let messages: RequestMessage[] | undefined
    readers.set(prompt, (read) => {
      messages = read.map(storable)
    })
    const failure = await session.generate({ sessionID, prompt }).catch((error: unknown) => error)
    readers.delete(prompt)
    if (!messages) throw failure
    const tokens = lastAnswer(await session.context({ sessionID }))?.tokens
    return { messages, tokens: tokens ? sizeOf(tokens) : 0 }
  }

  async isSummarized({ id: sessionID }: Placed): Promise<boolean> {
    const messages = await this.ctx.session.context({ sessionID })
    return messages.some((message) => message.type === "compaction" && message.status === "completed")
  }

  async takeUp(spec: Create, sessionID: string, end: string): Promise<Before | undefined> {
    const { session } = this.ctx
    const own = await session.get({ sessionID }).catch(ifMissing)
    // An earlier taker may have left its prompt in the session's inbox, where a plugin cannot see it.
    if (!own || own.revert || own.metadata?.workflowTakenUpAt === end || !fits(own, spec)) return undefined
    const messages = await session.context({ sessionID })
    if (endOf(messages) !== end) return undefined
    const metadata = { workflowRunId: spec.runID, workflowTakenUpAt: end }
    await session.update({ sessionID, title: spec.title, metadata })
    return { messages: new Set(messages.map(({ id }) => id)), usage: toUsage([own]) }
  }

  async revisit({ id: sessionID, spec }: Placed, beginning: Beginning): Promise<Visit | undefined> {
    const { session, location } = this.ctx
    const found = await session.get({ sessionID }).catch(ifMissing)
    if (!found || found.revert) return undefined
    // The background service may have revived it. Its transcript can be read only where Weft's hooks are.
    await session.interrupt({ sessionID })
    const directory = spec.directory ?? location.directory
    if (found.location.directory !== directory) await session.move({ sessionID, directory })
    await session.wait({ sessionID })
    const [own, messages] = await Promise.all([session.get({ sessionID }), session.context({ sessionID })])
    const turn = toTurn(
      own,
      after(messages, beginning.after, ({ id }) => id),
      true,
    )
    return {
      turn: { ...turn, usage: since(beginning.usage, turn.usage) },
      end: endOf(messages),
      before: { messages: new Set(messages.map(({ id }) => id)), usage: turn.usage },
      fits: fits(own, spec),
    }
  }

  async claim({ id: sessionID, spec }: Placed): Promise<void> {
    await this.ctx.session.update({ sessionID, title: spec.title, metadata: { workflowRunId: spec.runID } })
  }
}
