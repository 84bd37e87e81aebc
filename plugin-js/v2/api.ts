// The parts of opencode v2's plugin API that Weft uses. The published types
// (@opencode/plugin) bring in too much to be a dependency.

import type { Rule } from "../abi.gen.ts"
import type { ModelRef, Spent, Tokens } from "../adapter/convert.ts"
import type { Caller, OpenPrompt } from "../adapter/host.ts"

export interface SessionError {
  type: string
  message: string
  status?: number
  response?: { body?: string }
  retryAfterMs?: number
}

export interface Session extends Spent {
  id: string
  agent?: string
  model?: ModelRef
  permissions?: Rule[]
  parentID?: string
  location: { directory: string }
  metadata?: Record<string, unknown>
  /** Set while the user has undone some of its messages. */
  revert?: object
  outcome?: "succeeded" | "failed" | "interrupted"
}

export interface AssistantMessage {
  id: string
  type: "assistant"
  agent: string
  model: ModelRef
  content: {
    type: string
    text?: string
    name?: string
    state?: { status: string; input?: unknown }
    native?: { phase?: string }
  }[]
  finish?: string
  tokens?: Tokens
  error?: SessionError
}

export type Message =
  | AssistantMessage
  | { id: string; type: "user" | "synthetic"; text: string; description?: string; metadata?: { shellID?: string } }
  | { id: string; type: "compaction"; status: string }
  | { id: string; type: "idle"; error?: SessionError }

export interface ToolContext extends Caller {
  messageID: string
  id: string
  signal: AbortSignal
}

export interface ToolDefinition {
  name: string
  description: string
  input: unknown
  options: { codemode: boolean }
  execute(input: unknown, context: ToolContext): Promise<{ content: string; metadata: { truncated: boolean } }>
}

export interface BuiltInTool {
  id: string
  options?: { namespace?: string }
  execute(input: unknown, context: Partial<ToolContext>): Promise<{ output?: { answers?: string[][] } }>
}

export interface Invocation {
  sessionID: string
  prompt: { text: string; files?: unknown[] }
  delivery: string
}

export interface CommandDefinition {
  name: string
  description: string
  execute(invocation: Invocation): Promise<void>
}

export interface ModelRequest {
  sessionID: string
  tools: Record<string, { description: string; input: unknown }>
  system: RequestPart[]
  messages: RequestMessage[]
  options: { maxTokens?: number }
}

export interface RequestMessage {
  role: string
  content: RequestPart[]
}

export interface RequestPart {
  type: string
  text?: string
  cache?: { type: "ephemeral" }
}

export interface Outgoing {
  sessionID: string
  request: Request
}

export interface ToolOutcome {
  sessionID: string
  tool: string
  id: string
  status: "completed" | "error"
  input?: { command?: string }
  result?: { metadata?: { status?: string; shellID?: string } }
}

export interface ShellStart {
  command: string
  shell: string
  env: Record<string, string | undefined>
}

export interface Evaluation {
  resources: string[]
  metadata?: Record<string, unknown>
  effect: string
}

/** Each event type has only some of these fields. */
export interface EventData extends Spent {
  sessionID?: string
  assistantMessageID?: string
  id: string
  name: string
  delta: string
  input: unknown
  model: ModelRef
  at: number
  error: SessionError
  action: string
  resources: string[]
  requestID: string
  reply: string
  item: { payload?: { metadata?: { shellID?: string } } }
}

export interface RpcRegistration {
  events: { emit(event: string, data: unknown): Promise<void> }
}

export function ifMissing(error: unknown): undefined {
  if ((error as { _tag?: string })._tag !== "Session.NotFoundError") throw error
}

interface Registry<T> {
  transform(edit: (list: { add(item: T): void }) => void): Promise<unknown>
  reload(): Promise<void>
}

type At<T = unknown> = T & { sessionID: string }

export interface Context {
  app: { version: string }
  location: { directory: string; project: { directory: string } }
  options?: unknown
  agent: {
    list(): Promise<{ data: { id: string; mode: string; permissions: Rule[]; model?: ModelRef; steps?: number }[] }>
  }
  model: {
    list(): Promise<{
      data: {
        providerID: string
        id: string
        limit?: { context: number }
        variants?: { id: string }[]
        cost?: { input: number; output: number }[]
      }[]
    }>
  }
  tool: Registry<ToolDefinition> & {
    list(): Promise<BuiltInTool[]>
    hook(
      name: "execute.before",
      run: (call: At<{ tool: string; id: string; input: unknown }>) => Promise<void>,
    ): Promise<unknown>
    hook(name: "execute.after", run: (outcome: ToolOutcome) => Promise<void> | void): Promise<unknown>
  }
  shell: { hook(name: "create.before", run: (start: ShellStart) => void): Promise<{ dispose(): Promise<void> }> }
  mcp: {
    list(): Promise<{ data: { name: string; status: { status: string } }[] }>
    transform(
      edit: (servers: { list(): [string, unknown][]; remove(name: string): void }) => void,
    ): Promise<{ dispose(): Promise<void> }>
    reload(): Promise<void>
  }
  command: Registry<CommandDefinition>
  skill: Registry<{ id: string; name: string; description: string; path: string; content: string }>
  event: {
    subscribe(options: { types: string[]; signal: AbortSignal }): AsyncIterable<{ type: string; data: EventData }>
  }
  rpc?: {
    register(definition: unknown, methods: Record<string, (input: unknown) => unknown>): Promise<RpcRegistration>
  }
  permission: {
    hook(name: "evaluate", run: (evaluation: Evaluation) => void): Promise<unknown>
    assert(
      request: At<{ agent?: string; action: string; resources: string[]; metadata: object; source?: object }>,
    ): Promise<void>
    list(at: At): Promise<OpenPrompt[]>
    reply(reply: At<{ requestID: string; decision: "once" | "reject"; message?: string }>): Promise<void>
  }
  session: {
    hook(name: "context" | "compaction", run: (request: ModelRequest) => Promise<void>): Promise<unknown>
    hook(name: "generate", run: (request: ModelRequest) => void): Promise<unknown>
    hook(name: "http.request", run: (outgoing: Outgoing) => Promise<void>): Promise<unknown>
    hook(name: "prompt" | "experimental.idle", run: (at: At) => Promise<void>): Promise<unknown>
    create(session: object): Promise<Session>
    get(at: At): Promise<Session>
    context(at: At): Promise<Message[]>
    update(change: At<{ title: string; metadata: object }>): Promise<void>
    generate(request: At<{ prompt: string }>): Promise<unknown>
    remove(at: At): Promise<void>
    move(to: At<{ directory: string }>): Promise<void>
    prompt(prompt: At<{ text: string; files?: unknown[]; delivery?: string }>): Promise<unknown>
    synthetic(message: At<{ id?: string; text: string; description: string; resume?: boolean }>): Promise<unknown>
    interrupt(at: At<{ resume?: boolean }>): Promise<unknown>
    wait(at: At): Promise<void>
  }
}
