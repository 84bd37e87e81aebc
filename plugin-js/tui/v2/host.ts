// The slice of opencode v2's TUI context that the panel uses.
import type { JSX } from "solid-js"
import type {
  ControlInput,
  ControlOutput,
  Delta,
  ListInput,
  ListOutput,
  ReadInput,
  ReadOutput,
  RunView,
  StatusInput,
  StatusOutput,
} from "../../abi.gen.ts"
import type { Prompt } from "../asker.ts"
import type { Color } from "../parts.tsx"

export interface Location {
  directory: string
}

type Method<Input, Output> = (input: Input, options: { location: Location }) => Promise<Output>

export interface Client {
  list: Method<ListInput, ListOutput>
  status: Method<StatusInput, StatusOutput>
  read: Method<ReadInput, ReadOutput>
  control: Method<ControlInput, ControlOutput>
  events: {
    on(name: "delta", handler: (event: { data: Delta; location?: Location }) => void): () => void
    on(name: "finished", handler: (event: { data: RunView; location?: Location }) => void): () => void
  }
}

export interface PanelInput {
  name: string
  sessionID: string
  focused: boolean
  focus(): void
  close(): void
  toggleFullscreen(): void
}

interface Command {
  id?: string
  title?: string
  group?: string
  bind: string
  palette?: true
  slash?: { name: string }
  run(): void
}

interface Slots {
  "home.footer.status": object
  "prompt.footer.status": { sessionID?: string }
  "session.composer.top": { sessionID: string }
  "session.panel": PanelInput
}

export interface Context {
  location?: Location
  client: { rpc(definition: object): Client }
  renderer: { width: number }
  data: {
    on(type: "command.updated", handler: () => void): () => void
    on(type: "form.created", handler: (event: { data: { form: { sessionID: string } } }) => void): () => void
    location: {
      default(): Location
      command: { invalidate(at: Location): void; sync(at: Location): Promise<void> }
    }
    session: {
      get(id: string): { location: Location; parentID?: string; metadata?: Record<string, unknown> } | undefined
      family(id: string): string[]
      permission: { list(id: string): Prompt[] | undefined }
      form: { invalidate(id: string): void; sync(id: string): Promise<void> }
    }
  }
  theme: {
    text: { base: Color; muted: Color; feedback: Record<"info" | "success" | "warning" | "error", { base: Color }> }
    background: { raised: { high: Color } }
  }
  attention: {
    notify(options: {
      title: string
      message: string
      notification: { when: "blurred" }
    }): Promise<{ notification: boolean }>
  }
  keymap: { layer(factory: () => { mode?: string; enabled?: () => boolean; commands: Command[] }): void }
  ui: {
    slot<Path extends keyof Slots>(claim: { append: Path; render(input: Slots[Path]): JSX.Element }): void
    panel: { open(name: string): boolean; close(): void; current(): { name: string } | undefined }
    toast: { show(options: { message: string; variant: string }): void }
    router: { navigate(to: { type: "session"; sessionID: string }): void; current(): { sessionID?: string } }
    dialog: {
      confirm(options: { title: string; message: string }): Promise<boolean | undefined>
      prompt(options: { title: string; value?: string }): Promise<string | undefined>
      select<Value>(options: {
        title: string
        options: { title: string; description: string; value: Value }[]
      }): Promise<Value | undefined>
    }
  }
}
