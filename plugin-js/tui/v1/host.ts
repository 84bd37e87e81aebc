// The slice of opencode v1's TUI API that the viewer uses.
import type { JSX } from "solid-js"
import type { Prompt } from "../asker.ts"
import type { Color } from "../parts.tsx"

export interface Route {
  name: string
  params?: { sessionID?: string }
}

interface Layer {
  mode?: string
  priority?: number
  commands?: { name: string; title: string; category: string; namespace: "palette"; slashName: string; run(): void }[]
  bindings: { key: string; cmd: string | (() => void) }[]
}

type Colors = "text" | "textMuted" | "info" | "success" | "warning" | "error" | "backgroundElement"

export interface Api {
  state: {
    config: { agent?: Record<string, { options?: { dataDir?: string } } | undefined> }
    path: { directory: string; worktree: string }
    session: { get(id: string): { parentID?: string } | undefined; permission(id: string): Prompt[] }
  }
  theme: { current: Record<Colors, Color> }
  keymap: { registerLayer(layer: Layer): () => void }
  lifecycle: { onDispose(dispose: () => void): void }
  slots: {
    register(plugin: {
      order: number
      slots: Record<
        "app_bottom" | "sidebar_content" | "session_prompt_right",
        (context: unknown, props: { session_id: string }) => JSX.Element
      >
    }): void
  }
  route: {
    current: Route
    register(routes: { name: string; render(): JSX.Element }[]): void
    navigate(name: string, params?: Route["params"]): void
  }
  ui: {
    dialog: { replace(render: () => JSX.Element, onClose?: () => void): void; clear(): void }
    toast(options: { message: string; variant: "warning"; duration: number }): void
    DialogSelect<Value>(props: {
      title: string
      options: { title: string; value: Value }[]
      onSelect(option: { value: Value }): void
    }): JSX.Element
    DialogConfirm(props: { title: string; message: string; onConfirm(): void; onCancel(): void }): JSX.Element
    DialogPrompt(props: { title: string; value?: string; onConfirm(value: string): void }): JSX.Element
  }
}
