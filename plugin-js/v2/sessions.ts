import { createHash, randomUUID } from "node:crypto"
import type { Answer, Ask, Create, Deliver, Form, Parent, Show, Turn } from "../abi.gen.ts"
import { type Child, processMap } from "../adapter/children.ts"
import { isUnpriced, since, toModel, toModelRef } from "../adapter/convert.ts"
import type { Host } from "../adapter/host.ts"
import { Tenancy } from "../adapter/tenancy.ts"
import { type Context, type Evaluation, ifMissing, type ToolContext } from "./api.ts"
import { endCommands } from "./background.ts"
import * as forms from "./forms.ts"
import { forget, lastAnswer, restored, toTurn } from "./history.ts"
import { removeChild } from "./removal.ts"
import { serversAt } from "./servers.ts"
import { RequestThreads } from "./threads.ts"

/** The plugin instance whose hooks a child reaches, by session. Only that one can answer its prompts. */
export const homes = processMap<Context>("v2.homes")

/** With more resources than this beside it, the TUI draws them over the text that it is to show. */
const MAX_LISTED = 4
const changed = new WeakSet<string[]>()

/**
 * The hook that follows the rules' verdict on a request. The TUI shows no metadata, so what the user has to see
 * becomes the first resource. Given with the others, it would be judged as one of them.
 */
export function evaluate(evaluation: Evaluation): void {
  const { metadata: { weftForce, weftShown } = {}, resources } = evaluation
  // opencode judges an open prompt again when the user allows another always, and then has only the changed resources.
  if ((weftForce || changed.has(resources)) && evaluation.effect === "allow") evaluation.effect = "ask"
  if (evaluation.effect !== "ask" || typeof weftShown !== "string" || resources[0] === weftShown) return
  if (resources.length > MAX_LISTED) resources.length = 0
  resources.unshift(weftShown)
  changed.add(resources)
}

/** The effects on sessions, as calls into opencode v2. */
export class Sessions implements Host<ToolContext> {
  readonly threads: RequestThreads
  readonly #tenancy = new Tenancy(async (directory) => serversAt.get(directory)?.stop())

  constructor(protected readonly ctx: Context) {
    this.threads = new RequestThreads(ctx)
  }

  async describe(sessionID: string): Promise<Parent | undefined> {
    const { session, agent, model } = this.ctx
    const [own, agents, models] = await Promise.all([
      session.get({ sessionID }).catch(ifMissing),
      agent.list(),
      model.list(),
    ])
    if (!own) return undefined
    // A session that runs on the defaults names neither its agent nor its model.
    const last = own.agent && own.model ? undefined : lastAnswer(await session.context({ sessionID }))
    return {
      agent: own.agent ?? last?.agent ?? "",
      model: toModel(own.model ?? last?.model ?? { providerID: "", id: "" }),
      rules: own.permissions ?? [],
      agents: agents.data.map((a) => ({
        id: a.id,
        mode: a.mode,
        rules: a.permissions,
        model: a.model && toModel(a.model),
        steps: a.steps,
      })),
      models: models.data.map((m) => ({
        provider: m.providerID,
        id: m.id,
        variants: (m.variants ?? []).map((v) => v.id),
        unpriced: isUnpriced(m.cost ?? []),
      })),
    }
  }

  /** A plugin cannot read the configuration, so this starts a command, and calls it off once its shell is chosen. */
  async findShell(sessionID: string): Promise<string> {
    const command = `: ${randomUUID()}`
    let found = ""
    const hook = await this.ctx.shell.hook("create.before", (start) => {
      if (start.command !== command) return
      found = start.shell
      throw new Error("called off")
    })
    const call = { sessionID, agent: "", messageID: "msg_weft", id: "call_weft", signal: new AbortController().signal }
    const tool = (await this.ctx.tool.list()).find(({ id }) => id === "shell")
    await tool?.execute({ command }, call).catch(() => {})
    await hook.dispose()
    return found
  }

  async enter(spec: Create): Promise<void> {
    await this.#tenancy.enter(spec)
    await serversAt.get(spec.directory ?? "")?.restore()
  }

  async create({ title, parent, directory, agent, model, rules, runID }: Create): Promise<string> {
    const { session, location } = this.ctx
    const { id: sessionID } = await session.create({
      title,
      ...(agent ? { agent } : {}),
      ...(model.id ? { model: toModelRef(model) } : {}),
      permissions: rules,
      metadata: { workflowRunId: runID },
      ...(parent ? { parentID: parent } : { location: { directory: directory ?? location.directory } }),
    })
    // A nested session starts where its parent is, whatever location it is given.
    if (parent && directory) {
      await session.move({ sessionID, directory })
      await session.wait({ sessionID })
    }
    return sessionID
  }

  async prompt(child: Child, text: string): Promise<() => Promise<Turn>> {
    const sessionID = child.id
    const { session } = this.ctx
    await (text ? session.prompt({ sessionID, text }) : session.interrupt({ sessionID, resume: true }))
    return async () => {
      await session.wait({ sessionID })
      return this.progress(child)
    }
  }

  async progress(child: Child): Promise<Turn> {
    const sessionID = child.id
    const { session } = this.ctx
    const [own, messages] = await Promise.all([session.get({ sessionID }), session.context({ sessionID })])
    const turn = toTurn(
      own,
      restored(sessionID, messages).filter(({ id }) => child.owns(id)),
    )
    return { ...turn, usage: since(child.past?.before?.usage, turn.usage) }
  }

  /** The end of a command wakes its session, which must be at rest before its hooks go. */
  async endBackground(child: Child): Promise<void> {
    child.cut = true
    await endCommands(child)
    await this.interrupt(child.id)
    await this.ctx.session.wait({ sessionID: child.id })
  }

  steer(child: Child, text: string): Promise<void> {
    return this.show({ session: child.id, text })
  }

  async interrupt(sessionID: string): Promise<void> {
    await this.ctx.session.interrupt({ sessionID })
  }

  remove(sessionID: string): Promise<boolean> {
    return removeChild(this.ctx, sessionID)
  }

  async release(child: Child): Promise<void> {
    homes.delete(child.id)
    forget(child.id)
    await this.#tenancy.leave(child.spec)
  }

  ask({ session, action, resources, shown }: Ask, metadata: object, caller: ToolContext | undefined): Promise<void> {
    const call = caller && { agent: caller.agent, source: { type: "tool", messageID: caller.messageID, id: caller.id } }
    const about = { ...metadata, ...(action === "shell" && shown ? { weftShown: shown } : {}) }
    return this.ctx.permission.assert({
      sessionID: session,
      action,
      resources: [...resources],
      metadata: about,
      ...call,
    })
  }

  form(form: Form, signal: AbortSignal): Promise<string | undefined> {
    return forms.ask(this.ctx, form, signal)
  }

  prompts(sessionID: string) {
    return this.ctx.permission.list({ sessionID })
  }

  answer({ session, request, allow, message }: Answer): Promise<void> {
    const { permission } = homes.get(session) ?? this.ctx
    const decision = allow ? "once" : "reject"
    return permission.reply({ sessionID: session, requestID: request, decision, ...(message ? { message } : {}) })
  }

  /** opencode admits a message ID once, in whichever session. */
  async deliver({ session, key, text, summary }: Deliver): Promise<void> {
    const id = `msg_${createHash("sha256").update(`${session} ${key}`).digest("hex").slice(0, 26)}`
    await this.ctx.session.synthetic({ sessionID: session, id, text, description: summary })
  }

  /** The TUI shows a synthetic message's description, and the model reads its text. */
  async show({ session, text }: Show): Promise<void> {
    await this.ctx.session.synthetic({ sessionID: session, text, description: text, resume: false })
  }

  /**
   * Only a stored session event that names the location resets its idle clock.
   * Creating a session is the one such event that leaves the user's own untouched.
   */
  async keepAlive(parentID: string): Promise<void> {
    const { id } = await this.ctx.session.create({ parentID, title: "keep-alive" })
    await this.ctx.session.remove({ sessionID: id })
  }
}
