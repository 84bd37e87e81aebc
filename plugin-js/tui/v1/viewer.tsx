// biome-ignore-all lint/a11y/noStaticElementInteractions: these are terminal boxes, which have no roles
import { createMemo, Index, type JSX, onCleanup, Show } from "solid-js"
import type { ControlInput, ReadInput, RunView } from "../../abi.gen.ts"
import { askerLine } from "../asker.ts"
import { VIEWER_AGENT } from "../contract.ts"
import type { Desk } from "../desk.ts"
import { questionsOf } from "../errands.ts"
import { foremost, promptLine, questionLine, questionNotice, sidebarLine } from "../glance.ts"
import { keysOf } from "../keys.ts"
import { Aside, createPulse, Line, Measured, type Palette } from "../parts.tsx"
import type { Run } from "../runs.ts"
import { noticeOn, press, Screen } from "../Screen.tsx"
import { Tree } from "../tree.ts"
import { Archive } from "./archive.ts"
import type { Api, Route } from "./host.ts"

const ROUTE = "workflows"
const POLL_MS = 400

/** Other sessions' folders are searched this often, and only while the viewer is open. */
const SEARCH_MS = 5000

const TOAST_MS = 10_000

class Plugin {
  readonly pulse = createPulse()
  readonly api: Api
  archive?: Archive
  /** The run on screen. */
  shown?: string
  /** Where the viewer was opened from. */
  origin: Route = { name: "home" }
  #searchedAt = 0
  #polling = false
  readonly #announced = new Set<string>()

  constructor(api: Api) {
    this.api = api
  }

  readonly palette: Palette = () => {
    const { text, textMuted, info, success, warning, error, backgroundElement } = this.api.theme.current
    return { text, muted: textMuted, info, success, warning, error, selected: backgroundElement }
  }

  /** Newest first. Unlike the tree's order, this one does not change when a run ends. */
  runs = (): Run[] => (this.archive?.runs.list() ?? []).sort((a, b) => b.view.startedAt - a.view.startedAt)

  /** Reactive. */
  active(sessionID: string): RunView[] {
    this.pulse.now()
    return this.archive?.runs.active(sessionID).map((run) => run.view) ?? []
  }

  poll = async (): Promise<void> => {
    const { state, route } = this.api
    const root = state.config.agent?.[VIEWER_AGENT]?.options?.dataDir
    if (!root || !state.path.directory || this.#polling) return
    const project = state.path.worktree === "/" ? [] : [state.path.worktree]
    this.archive ??= new Archive(
      root,
      [state.path.directory, ...project].map((path) => path.replaceAll("\\", "/")),
    )
    const viewing = route.current.name === ROUTE
    const sessionID = (viewing ? this.origin : route.current).params?.sessionID
    const wasBusy = this.archive.runs.active().length > 0
    this.#polling = true
    try {
      if (sessionID) await this.archive.discover(sessionID)
      if (viewing && Date.now() - this.#searchedAt > SEARCH_MS) {
        await this.archive.discover()
        this.#searchedAt = Date.now()
      }
      if (viewing) this.shown ??= this.#likeliest(sessionID)
      await this.archive.follow(this.shown)
    } finally {
      this.#polling = false
    }
    if (viewing || wasBusy) this.pulse.changed()
    if (!viewing && sessionID) this.#announce(sessionID)
  }

  /** v1 has no form for a question. A toast takes no key from a user who is typing. */
  #announce(sessionID: string): void {
    for (const view of this.active(sessionID)) {
      const [question] = questionsOf(view)
      const key = `${view.runId}/${question?.index}`
      if (!question || this.#announced.has(key)) continue
      this.#announced.add(key)
      const message = `${questionNotice(view, question)}\nTo answer, press ctrl+o and then y.`
      this.api.ui.toast({ message, variant: "warning", duration: TOAST_MS })
    }
  }

  #likeliest(sessionID?: string): string | undefined {
    const runs = this.archive?.runs
    const among = (session?: string) => foremost(runs?.list(session).map((run) => run.view) ?? [])
    return ((sessionID && (runs?.employing(sessionID)?.view ?? among(sessionID))) || among())?.runId
  }

  open = (runId?: string): void => {
    const { route, ui } = this.api
    if (route.current.name === ROUTE) return
    this.origin = { name: route.current.name, params: { ...route.current.params } }
    this.shown = runId
    this.#searchedAt = 0
    ui.dialog.clear()
    route.navigate(ROUTE)
    void this.poll()
  }

  switchRun(by: number): void {
    const runs = this.runs()
    const at = runs.findIndex((run) => run.view.runId === this.shown)
    this.shown = runs[(at + by + runs.length) % runs.length]?.view.runId
    void this.poll()
  }

  desk(tell: Desk["tell"]): Desk {
    const { ui, route } = this.api
    const { DialogConfirm, DialogPrompt, DialogSelect } = ui
    const dialog = <Value,>(render: (submit: (value: Value) => void) => JSX.Element) =>
      new Promise<Value | undefined>((answer) => {
        const submit = (value: Value) => {
          answer(value)
          ui.dialog.clear()
        }
        ui.dialog.replace(
          () => render(submit),
          () => answer(undefined),
        )
      })
    const order = async (input: ControlInput | ReadInput) =>
      (await this.archive?.order(input)) ?? { ok: false, message: "Weft is not loaded." }
    return {
      control: order,
      read: order,
      confirm: (title, message) =>
        new Promise((answer) =>
          ui.dialog.replace(
            () => (
              <DialogConfirm
                title={title}
                message={message}
                onConfirm={() => answer(true)}
                onCancel={() => answer(false)}
              />
            ),
            () => answer(false),
          ),
        ),
      prompt: (title, value) => dialog((submit) => <DialogPrompt title={title} value={value} onConfirm={submit} />),
      select: (title, choices) =>
        dialog((submit) => (
          <DialogSelect
            title={title}
            options={choices.map((title, value) => ({ title, value }))}
            onSelect={({ value }) => submit(value)}
          />
        )),
      tell,
      openSession: (sessionID) => route.navigate("session", { sessionID }),
    }
  }
}

function Viewer(props: { plugin: Plugin }) {
  const { plugin } = props
  const { api, pulse } = plugin
  const tree = new Tree()
  const title = createMemo(
    () => {
      pulse.now()
      const runs = plugin.runs()
      const at = runs.findIndex((run) => run.view.runId === plugin.shown)
      tree.update(runs.slice(at, at + 1))
      const asking = runs.findIndex((run, i) => i !== at && questionsOf(run.view).length > 0)
      return [
        "Workflows",
        at >= 0 && `run ${at + 1}/${runs.length}`,
        asking >= 0 && `run ${asking + 1} asks you`,
        plugin.archive?.problem,
      ]
        .filter(Boolean)
        .join(" · ")
    },
    "",
    { equals: false },
  )
  const own = [
    { binds: ["left", "h"], about: "A newer run", hint: "←→ run", run: () => plugin.switchRun(-1) },
    { binds: ["right", "l"], about: "An older run", run: () => plugin.switchRun(1) },
  ]
  const leave = () => api.route.navigate(plugin.origin.name, plugin.origin.params)
  const keys = keysOf(tree, plugin.desk(noticeOn(tree, pulse)), own, leave)
  const bindings = keys.flatMap((key) => key.binds.map((bind) => ({ key: bind, cmd: () => press(key, tree, pulse) })))
  onCleanup(api.keymap.registerLayer({ mode: "base", priority: 1, bindings }))
  return (
    <Screen
      title={title()}
      empty={
        title() &&
        (plugin.archive
          ? "No workflow runs in this project."
          : "Weft's server plugin is not loaded: add opencode-weft to opencode.json.")
      }
      tree={tree}
      keys={keys}
      palette={plugin.palette}
      pulse={{ now: () => (title() ? pulse.now() : 0), changed: pulse.changed }}
    />
  )
}

function Sidebar(props: { plugin: Plugin; sessionID: string }) {
  const { plugin } = props
  const views = createMemo(() => plugin.active(props.sessionID))
  const height = () => views().length + views().filter((view) => questionsOf(view).length > 0).length
  return (
    <Show when={views().length > 0}>
      <box flexShrink={0}>
        <Line
          cells={[
            { text: "Workflows", tone: "text", bold: true },
            { text: " ctrl+o", tone: "muted" },
          ]}
          palette={plugin.palette}
        />
        <Measured height={height()}>
          {(width) => (
            <Index each={views()}>
              {(view) => (
                <box onMouseUp={() => plugin.open(view().runId)}>
                  <Line cells={sidebarLine(view(), width(), plugin.pulse.now())} palette={plugin.palette} />
                  <Index each={questionsOf(view()).slice(0, 1)}>
                    {(question) => <Line cells={questionLine(question(), "", width())} palette={plugin.palette} />}
                  </Index>
                </box>
              )}
            </Index>
          )}
        </Measured>
      </box>
    </Show>
  )
}

/** v1 shows the prompts of a session and its children in the order of the sessions' IDs. */
function Asker(props: { plugin: Plugin }) {
  const line = createMemo(() => {
    const { api, pulse, archive } = props.plugin
    pulse.now()
    const sessionID = api.route.current.params?.sessionID
    if (!sessionID || !archive) return undefined
    const runs = archive.runs.active(sessionID)
    const waiting = runs.flatMap((run) => [...run.agents.values()].filter((agent) => agent.waiting))
    const sessions = [sessionID, ...waiting.flatMap((agent) => agent.sessionID ?? [])]
    const nested = sessions.filter((id) => id === sessionID || api.state.session.get(id)?.parentID === sessionID)
    return askerLine(runs, nested.sort().flatMap(api.state.session.permission))
  })
  return <Aside line={line()} palette={props.plugin.palette} />
}

export async function tui(api: Api): Promise<void> {
  const plugin = new Plugin(api)
  api.route.register([{ name: ROUTE, render: () => <Viewer plugin={plugin} /> }])
  api.slots.register({
    order: 50,
    slots: {
      app_bottom: () => <Asker plugin={plugin} />,
      sidebar_content: (_, props) => <Sidebar plugin={plugin} sessionID={props.session_id} />,
      session_prompt_right: (_, props) => (
        <Line cells={promptLine(plugin.active(props.session_id))} palette={plugin.palette} />
      ),
    },
  })
  api.keymap.registerLayer({
    commands: [
      {
        name: "weft.tree",
        title: "Workflows",
        category: "Workflows",
        namespace: "palette",
        slashName: "wf",
        run: () => plugin.open(),
      },
    ],
    bindings: [{ key: "ctrl+o", cmd: "weft.tree" }],
  })
  const timer = setInterval(plugin.poll, POLL_MS)
  api.lifecycle.onDispose(() => clearInterval(timer))
}
