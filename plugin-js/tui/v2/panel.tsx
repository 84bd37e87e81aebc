// biome-ignore-all lint/a11y/noStaticElementInteractions: these are terminal boxes, which have no roles
import { createEffect, createMemo, Show } from "solid-js"
import type { RunView } from "../../abi.gen.ts"
import { RPC } from "../../adapter/rpc.ts"
import { askerLine } from "../asker.ts"
import type { Desk } from "../desk.ts"
import { clean } from "../fit.ts"
import { agentName } from "../format.ts"
import { finishNotice, footer, homeLine } from "../glance.ts"
import { keysOf } from "../keys.ts"
import { agentTarget, message } from "../orders.ts"
import { Aside, createPulse, Line, type Palette } from "../parts.tsx"
import { inOrder } from "../rows.ts"
import { noticeOn, press, Screen } from "../Screen.tsx"
import { Tree } from "../tree.ts"
import type { Client, Context, PanelInput } from "./host.ts"
import { Mirror } from "./mirror.ts"

const PANEL = "workflows"

/** A server that restarts sends no event, so active runs are listed again after this much silence. */
const SILENCE_MS = 15_000

/** Where a session's runs are: for a workflow's child, those of the session that launched it. */
interface Scope {
  sessionID?: string
  directory: string
  mirror: Mirror
}

class Plugin {
  readonly pulse = createPulse()
  readonly mirrors = new Map<string, Mirror>()
  readonly ctx: Context
  readonly rpc: Client

  constructor(ctx: Context) {
    this.ctx = ctx
    this.rpc = ctx.client.rpc(RPC)
  }

  readonly palette: Palette = () => {
    const { text, background } = this.ctx.theme
    const { info, success, warning, error } = text.feedback
    const feedback = { info: info.base, success: success.base, warning: warning.base, error: error.base }
    return { text: text.base, muted: text.muted, selected: background.raised.high, ...feedback }
  }

  scope(viewed?: string): Scope {
    const { data, location } = this.ctx
    for (const [directory, mirror] of this.mirrors) {
      const run = viewed ? mirror.runs.employing(viewed) : undefined
      if (run) return { sessionID: run.view.parentSessionID, directory, mirror }
    }
    const session = viewed ? data.session.get(viewed) : undefined
    const owner = session?.metadata?.workflowRunId ? (session.parentID ?? viewed) : viewed
    const { directory } = (owner && data.session.get(owner)?.location) || location || data.location.default()
    return { sessionID: owner, directory, mirror: this.mirrors.get(directory) ?? this.watch(directory) }
  }

  watch(directory: string): Mirror {
    const at = { location: { directory } }
    const mirror = new Mirror(
      { list: (input) => this.rpc.list(input, at), status: (runId) => this.rpc.status({ runId }, at) },
      this.pulse.changed,
      (view) => void this.announce(view),
    )
    this.mirrors.set(directory, mirror)
    void mirror.resync()
    return mirror
  }

  viewed = (): Scope => this.scope(this.ctx.ui.router.current().sessionID)

  desk(scope: () => Scope): Desk {
    const { ui } = this.ctx
    return {
      control: (input) => this.rpc.control(input, { location: { directory: scope().directory } }),
      read: (input) => this.rpc.read(input, { location: { directory: scope().directory } }),
      confirm: (title, message) => ui.dialog.confirm({ title, message }),
      prompt: (title, value) => ui.dialog.prompt({ title, value }),
      select: (title, choices) =>
        ui.dialog.select({ title, options: choices.map((title, value) => ({ title, description: "", value })) }),
      tell: (message, variant) => ui.toast.show({ message, variant }),
      openSession: (sessionID) => {
        ui.panel.close()
        ui.router.navigate({ type: "session", sessionID })
      },
    }
  }

  async announce(view: RunView): Promise<void> {
    if (view.parentSessionID !== this.viewed().sessionID) return
    const message = finishNotice(view)
    const notice = this.ctx.attention.notify({ title: "Weft", message, notification: { when: "blurred" } })
    if ((await notice.catch(() => undefined))?.notification) return
    const variant = view.status === "completed" ? "success" : view.status === "failed" ? "error" : "warning"
    this.ctx.ui.toast.show({ message, variant })
  }

  openPanel = (): void => {
    const { panel, toast } = this.ctx.ui
    void this.viewed().mirror.resync()
    if (!panel.open(PANEL)) toast.show({ message: "Open a session to see its workflows.", variant: "info" })
  }

  messageAgent = async (): Promise<void> => {
    const scope = this.viewed()
    const desk = this.desk(() => scope)
    const options = scope.mirror.runs.active(scope.sessionID).flatMap((run) =>
      inOrder(run)
        .filter((agent) => agent.status === "running" && !agent.kind)
        .map((agent) => ({ title: clean(agentName(agent)), description: clean(run.view.name), value: { run, agent } })),
    )
    if (options.length === 0) return desk.tell("No workflow agent is running.", "info")
    const chosen = await this.ctx.ui.dialog.select({ title: "Message an agent", options })
    if (chosen) await message(desk, chosen.run.view, agentTarget(chosen.agent))
  }

  tick = (): void => {
    const busy = [...this.mirrors.values()].filter((mirror) => mirror.runs.active().length > 0)
    for (const mirror of busy) if (Date.now() - mirror.heardAt > SILENCE_MS) void mirror.resync()
    if (busy.length > 0) this.pulse.changed()
  }
}

function Panel(props: { plugin: Plugin; input: PanelInput }) {
  const { plugin } = props
  const { pulse } = plugin
  const tree = new Tree()
  let all = false
  const scope = createMemo(() => {
    pulse.now()
    const scope = plugin.scope(props.input.sessionID)
    tree.update(scope.mirror.runs.list(all ? undefined : scope.sessionID))
    return scope
  })
  createEffect(() => {
    const { mirror, sessionID } = scope()
    if (sessionID) void mirror.include(sessionID)
    for (const row of tree.rows) if (row.kind === "run" && (row.open || tree.sifted)) void mirror.load(row.run)
  })
  const toggleAll = () => {
    all = !all
  }
  const fullscreen = () => props.input.toggleFullscreen()
  const own = [
    { binds: ["left", "h"], about: "Fold", hint: "←→ fold", run: () => tree.fold(false) },
    { binds: ["right", "l"], about: "Unfold", run: () => tree.fold(true) },
    { binds: ["a"], about: "This session's runs, or all", hint: "a all", run: toggleAll },
    { binds: ["f"], about: "Full screen", hint: "f full", run: fullscreen, onSheet: fullscreen },
  ]
  const keys = keysOf(tree, { ...plugin.desk(scope), tell: noticeOn(tree, pulse) }, own, () => props.input.close())
  plugin.ctx.keymap.layer(() => ({
    enabled: () => props.input.focused,
    commands: keys.flatMap((key) => key.binds.map((bind) => ({ bind, run: () => press(key, tree, pulse) }))),
  }))
  const where = () => scope() && (all ? "all sessions" : "this session")
  const problem = () => scope().mirror.problem && `Weft does not answer: ${clean(scope().mirror.problem)}`
  return (
    <Screen
      title={problem() || `Workflows · ${where()}`}
      empty={problem() || `No workflow runs in ${where()}.`}
      tree={tree}
      keys={keys}
      palette={plugin.palette}
      pulse={{ now: () => scope() && pulse.now(), changed: pulse.changed }}
    />
  )
}

/** The columns of the prompt footer that opencode's own items need. */
const FOOTER_TAKEN = 54

function Footer(props: { plugin: Plugin; sessionID?: string; home?: boolean }) {
  const cells = createMemo(() => {
    const { plugin } = props
    plugin.pulse.now()
    const { mirror, sessionID } = plugin.scope(props.sessionID)
    const views = mirror.runs.active(sessionID).map((run) => run.view)
    if (props.home) return homeLine(views)
    const room = plugin.ctx.renderer.width / (plugin.ctx.ui.panel.current() ? 2 : 1) - FOOTER_TAKEN
    return sessionID ? footer(views, Math.min(64, Math.floor(room))) : []
  })
  return (
    <Show when={cells().length > 0}>
      <box flexShrink={0} onMouseUp={props.plugin.openPanel}>
        <Line cells={cells()} palette={props.plugin.palette} />
      </box>
    </Show>
  )
}

/** v2 shows a session's own prompts first, and then its children's. */
function Asker(props: { plugin: Plugin; sessionID: string }) {
  const line = createMemo(() => {
    const { plugin, sessionID } = props
    const { session } = plugin.ctx.data
    plugin.pulse.now()
    if (session.get(sessionID)?.parentID) return undefined
    const sessions = [...new Set([sessionID, ...session.family(sessionID)])]
    const prompts = sessions.flatMap((id) => session.permission.list(id) ?? [])
    return prompts.length > 0 ? askerLine(plugin.scope(sessionID).mirror.runs.active(sessionID), prompts) : undefined
  })
  return <Aside line={line()} palette={props.plugin.palette} />
}

export function setup(ctx: Context): () => void {
  const plugin = new Plugin(ctx)
  const { mirrors, rpc } = plugin
  const subscriptions = [
    rpc.events.on("delta", ({ data, location }) =>
      mirrors.get((location ?? data.runs?.[0] ?? data.agents?.[0])?.directory ?? "")?.delta(data),
    ),
    rpc.events.on("finished", ({ data, location }) => mirrors.get((location ?? data).directory)?.finished(data)),
    // opencode announces a plugin's new commands without their location, and its TUI then ignores them.
    ctx.data.on("command.updated", () => {
      const at = ctx.location ?? ctx.data.location.default()
      ctx.data.location.command.invalidate(at)
      ctx.data.location.command.sync(at).catch(() => {})
    }),
    // Likewise for the form of a script's question.
    ctx.data.on("form.created", ({ data: { form } }) => {
      ctx.data.session.form.invalidate(form.sessionID)
      ctx.data.session.form.sync(form.sessionID).catch(() => {})
    }),
  ]
  const shared = { group: "Workflows", palette: true } as const
  ctx.keymap.layer(() => ({
    mode: "global",
    commands: [
      {
        ...shared,
        id: "weft.tree",
        title: "Workflow runs",
        bind: "<leader>o",
        slash: { name: "wf" },
        run: plugin.openPanel,
      },
      { ...shared, id: "weft.message", title: "Message a workflow agent", bind: "<leader>j", run: plugin.messageAgent },
    ],
  }))
  ctx.ui.slot({ append: "home.footer.status", render: () => <Footer plugin={plugin} home /> })
  ctx.ui.slot({
    append: "prompt.footer.status",
    render: (input) => <Footer plugin={plugin} sessionID={input.sessionID} />,
  })
  ctx.ui.slot({
    append: "session.composer.top",
    render: (input) => <Asker plugin={plugin} sessionID={input.sessionID} />,
  })
  ctx.ui.slot({
    append: "session.panel",
    render: (input) => (
      <Show when={input.name === PANEL}>
        <Panel plugin={plugin} input={input} />
      </Show>
    ),
  })
  const timer = setInterval(plugin.tick, 1000)
  return () => {
    clearInterval(timer)
    for (const off of subscriptions) off()
  }
}
