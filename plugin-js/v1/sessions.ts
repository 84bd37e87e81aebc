import { setTimeout as sleep } from "node:timers/promises"
import type { Answer, Ask, Create, Deliver, Fault, Model, Parent, Show, Turn } from "../abi.gen.ts"
import { type Child, children } from "../adapter/children.ts"
import { isUnpriced, toModel } from "../adapter/convert.ts"
import type { Host, OpenPrompt } from "../adapter/host.ts"
import { RECENT } from "../adapter/location.ts"
import { Tenancy } from "../adapter/tenancy.ts"
import { messageOf } from "../host/platform.ts"
import type { Agent, Config, Message, Provider, Rule, Send, Session, ToolContext } from "./api.ts"
import { ifMissing, toPermission } from "./api.ts"
import { forget, lastFault, usageWith } from "./events.ts"
import { soleExchange, stepsOf, toTurn } from "./history.ts"
import { fateOf, notice } from "./notices.ts"
import { removeChild } from "./removal.ts"
import { StoredThreads } from "./threads.ts"

const FIRST_LOOK_MS = 20
const LAST_LOOK_MS = 10_000
const FIRST_WAKE_MS = 250
const NO_ASKER = "ask the model to resume the run, since opencode v1 can prompt only once it has called a workflow tool"

/** The effects on sessions, as calls into opencode v1. */
export class Sessions implements Host<ToolContext> {
  /** Only a tool call can raise a prompt, and it still can after it has returned. By session. */
  readonly askers = new Map<string, ToolContext["ask"]>()
  readonly #tenancy = new Tenancy((directory) => this.send("post", "/instance/dispose", undefined, directory))
  readonly threads: StoredThreads
  /** A call to a disposed instance would start a new one. */
  disposed = false
  #delivered: Promise<unknown> = Promise.resolve()

  constructor(private readonly send: Send) {
    this.threads = new StoredThreads(send)
  }

  async describe(id: string): Promise<Parent | undefined> {
    const [session, agents, { providers }] = await Promise.all([
      this.send<Session>("get", `/session/${id}`).catch(ifMissing),
      this.send<Agent[]>("get", "/agent"),
      this.send<{ providers: Provider[] }>("get", "/config/providers"),
    ])
    if (!session) return undefined
    return {
      agent: session.agent ?? "",
      model: toModel(session.model ?? { providerID: "", id: "" }),
      rules: toRules(session.permission ?? []),
      agents: agents.map(({ name, mode, permission, model, variant, steps }) => ({
        id: name,
        mode,
        rules: toRules(permission),
        model: model && toModel({ providerID: model.providerID, id: model.modelID, variant }),
        steps,
      })),
      models: providers.flatMap(({ id: provider, models }) =>
        Object.entries(models).map(([id, model]) => ({
          provider,
          id,
          variants: Object.keys(model.variants ?? {}),
          unpriced: isUnpriced(model.cost ? [model.cost] : []),
        })),
      ),
    }
  }

  async findShell(): Promise<string> {
    return (await this.send<Config>("get", "/config")).shell ?? ""
  }

  enter(spec: Create): Promise<void> {
    return this.#tenancy.enter(spec)
  }

  async create({ title, parent, directory, rules, runID }: Create): Promise<string> {
    const body = { title, parentID: parent, permission: toPermission(rules), metadata: { workflowRunId: runID } }
    return (await this.send<Session>("post", "/session", body, directory)).id
  }

  async prompt(child: Child, text: string): Promise<() => Promise<Turn>> {
    // Sending a stored message's ID again, with no parts, starts the loop and adds nothing.
    const body = text
      ? { parts: [{ type: "text", text }] }
      : { parts: [], messageID: (await this.#own(child)).findLast((m) => m.info.role === "user")?.info.id }
    // opencode counts an agent's steps from the start of each turn.
    const { steps } = child.spec
    const limit = steps ? stepsOf(await this.#own(child)).length + steps : undefined
    const ended: Promise<{ last?: Message; fault?: Fault }> = this.#post(child, body).then(
      (last) => ({ last }),
      (error) => ({ fault: lastFault(child) ?? { type: "unknown", message: messageOf(error) } }),
    )
    return async () => {
      const { last, fault } = await ended
      const turn = toTurn(soleExchange(child, text, last) ?? (await this.#own(child)), !child.heard, limit)
      return fault ? { ...turn, interrupted: false, fault } : turn
    }
  }

  async progress(child: Child): Promise<Turn> {
    const messages = await this.#own(child, `?limit=${RECENT}`)
    return { ...toTurn(messages, false), usage: usageWith(child, stepsOf(messages)) }
  }

  async steer(child: Child, text: string): Promise<void> {
    await this.#post(child, { parts: [{ type: "text", text }], noReply: true })
  }

  async interrupt(session: string): Promise<void> {
    await this.send("post", `/session/${session}/abort`, undefined, directoryOf(session))
  }

  remove(session: string): Promise<boolean> {
    return removeChild(this.send, session)
  }

  /** Frees the instance that opencode started for the child's worktree, unless another child goes on there. */
  async release(child: Child): Promise<void> {
    forget(child)
    await this.#tenancy.leave(child.spec)
  }

  async ask(
    { session, action, resources, shown }: Ask,
    metadata: object,
    caller: ToolContext | undefined,
  ): Promise<void> {
    const ask = caller?.ask ?? this.askers.get(session)
    if (!ask) throw new Error(NO_ASKER)
    // The TUI takes an edit's path from here.
    const about = action === "edit" ? { filepath: shown ?? resources[0] } : {}
    await ask({ permission: action, patterns: resources, always: [], metadata: { ...metadata, ...about } })
  }

  prompts(): Promise<OpenPrompt[]> {
    return this.send("get", "/permission")
  }

  async answer({ session, request, allow, message }: Answer): Promise<void> {
    const body = { reply: allow ? "once" : "reject", message }
    await this.send("post", `/permission/${request}/reply`, body, directoryOf(session))
  }

  /** One at a time, so that looking for the key and storing it are a single step. */
  deliver(deliver: Deliver): Promise<void> {
    const done = this.#delivered.then(() => this.#deliver(deliver))
    this.#delivered = done.catch(() => {})
    return done
  }

  async show({ session, text }: Show): Promise<void> {
    const body = { ...(await this.#speaker(session)), parts: [notice(text)], noReply: true }
    await this.send("post", `/session/${session}/message`, body)
  }

  async #deliver({ session, key, text, summary }: Deliver): Promise<void> {
    const speaker = await this.#speaker(session)
    if (await this.#holds(session, key)) return
    const parts = [
      { type: "text", text, synthetic: true, metadata: { weftKey: key } },
      { type: "text", text: summary, ignored: true },
    ]
    // This returns before the message is stored, and the engine must not hear of it until then.
    await this.send("post", `/session/${session}/prompt_async`, { ...speaker, parts })
    for (let wait = FIRST_LOOK_MS; (await this.#holds(session, key)) === false; wait *= 2) {
      if (wait > LAST_LOOK_MS) throw new Error(`opencode did not store the message for ${session}`)
      await sleep(wait)
    }
    this.#wake(session, key, speaker).catch(() => {})
    await this.send("post", "/tui/show-toast", { message: summary, variant: "info" }).catch(() => {})
  }

  /** Starts the turn for a delivered message that was stranded, as when `/workflows answer` ends a run. */
  async #wake(session: string, key: string, speaker: object): Promise<void> {
    for (let wait = FIRST_WAKE_MS; wait <= LAST_LOOK_MS; wait *= 2) {
      await sleep(wait, undefined, { ref: false })
      if (this.disposed) return
      const busy = (await this.send<Record<string, unknown>>("get", "/session/status"))[session]
      const messages = await this.#messages(session, `?limit=${RECENT}`)
      const place = messages.findIndex((message) => hasKey(message, key))
      const fate = place < 0 ? "read" : fateOf(messages, place)
      if (fate === "read") return
      const again = { ...speaker, parts: [], messageID: messages[place]?.info.id }
      if (fate === "stranded" && !busy) await this.send("post", `/session/${session}/prompt_async`, again)
    }
  }

  /** Unknown for a session that has used opencode's own structured output, which it then cannot list. */
  #holds(session: string, key: string): Promise<boolean | undefined> {
    return this.#messages(session).then(
      (messages) => messages.some((message) => hasKey(message, key)),
      () => undefined,
    )
  }

  async #speaker(id: string): Promise<object> {
    const { agent, model } = await this.send<Session>("get", `/session/${id}`)
    return speakingAs(agent, model && toModel(model))
  }

  #post(child: Child, body: object): Promise<Message | undefined> {
    const { id, spec } = child
    child.posts++
    return this.send(
      "post",
      `/session/${id}/message`,
      { ...speakingAs(spec.agent, spec.model), ...body },
      spec.directory,
    )
  }

  async #own(child: Child, query = ""): Promise<Message[]> {
    return (await this.#messages(child.id, query)).filter(({ info }) => child.owns(info.id))
  }

  #messages(session: string, query = ""): Promise<Message[]> {
    return this.send("get", `/session/${session}/message${query}`, undefined, directoryOf(session))
  }
}

/** Every message repeats these, or opencode moves the session to its default agent. */
function speakingAs(agent: string | undefined, model: Model | undefined): object {
  return {
    agent: agent || undefined,
    model: model?.id ? { providerID: model.provider, modelID: model.id } : undefined,
    variant: model?.variant,
  }
}

function hasKey({ parts }: Message, key: string): boolean {
  return parts.some((part) => part.metadata?.weftKey === key)
}

function directoryOf(session: string): string | undefined {
  return children.get(session)?.spec.directory
}

function toRules(rules: Rule[]): Parent["rules"] {
  return rules.map(({ permission, pattern, action }) => ({ action: permission, resource: pattern, effect: action }))
}
