// The parts of opencode v1's plugin and HTTP APIs that Weft uses. The published
// types (@opencode-ai/plugin) are heavy, and lag behind the server.

import type { Rule as EngineRule, Verdict } from "../abi.gen.ts"
import type { ModelRef, Spent } from "../adapter/convert.ts"
import type { Caller } from "../adapter/host.ts"

export interface Rule {
  permission: string
  pattern: string
  action: Verdict
}

export interface NamedError {
  name: string
  data?: { message?: string; statusCode?: number; responseBody?: string; responseHeaders?: Record<string, string> }
}

export interface Session {
  directory: string
  id: string
  agent?: string
  model?: ModelRef
  permission?: Rule[]
  parentID?: string
  /** Set while the user has undone some of its messages. */
  revert?: object
}

export interface Agent {
  name: string
  mode: string
  permission: Rule[]
  model?: { providerID: string; modelID: string }
  variant?: string
  steps?: number
}

export interface Provider {
  id: string
  models: Record<string, { variants?: Record<string, unknown>; cost?: { input: number; output: number } }>
}

export interface UserInfo {
  role: "user"
  id: string
  sessionID: string
  agent: string
  tools?: Record<string, boolean>
}

export interface AssistantInfo extends Spent {
  role: "assistant"
  id: string
  sessionID: string
  /** The newest user message that this step was given. */
  parentID: string
  providerID: string
  modelID: string
  variant?: string
  finish?: string
  summary?: boolean
  error?: NamedError
}

export interface Part {
  id?: string
  sessionID?: string
  messageID?: string
  type: string
  text?: string
  /** Sent to the model, and hidden from the user. */
  synthetic?: boolean
  /** Shown to the user, and hidden from the model. */
  ignored?: boolean
  metadata?: Record<string, unknown>
  tool?: string
  callID?: string
  state?: { status: string; input?: unknown }
  /** Of a compaction: the first of the messages that its summary does not replace. */
  tail_start_id?: string
}

export interface Message {
  info: UserInfo | AssistantInfo
  parts: Part[]
}

/** Each event type has only some of these properties. */
export interface EventProperties {
  sessionID?: string
  id: string
  info: UserInfo | AssistantInfo
  part: Part
  partID: string
  delta: string
  status: { type: string; message: string; next: number }
  error?: NamedError
  permission: string
  patterns: string[]
  requestID: string
  reply: string
}

export interface ToolContext extends Caller {
  abort: AbortSignal
  ask(request: { permission: string; patterns: string[]; always: string[]; metadata: object }): Promise<void>
}

export type Permissions = Record<string, Verdict | Record<string, Verdict>>

export interface Config {
  shell?: string
  permission?: Permissions
  agent?: Record<string, { permission?: Permissions; disable?: boolean; options?: object }>
  command?: Record<string, { template: string; description: string; subtask?: boolean }>
  skills?: { paths?: string[] }
}

type Method = "get" | "post" | "patch" | "delete"

interface Call {
  url: string
  query?: { directory?: string }
  body?: object
  headers?: Record<string, string>
}

export interface Input {
  /** The generated methods lack routes that the server has, so Weft uses the transport beneath them. */
  client: { _client: Record<Method, (call: Call) => Promise<{ data?: unknown; error?: unknown }>> }
  directory: string
  /** The project's root, or "/" outside git. */
  worktree: string
}

/** Calls opencode's HTTP API at a directory, and throws the error that it answers with. */
export type Send = <T>(method: Method, url: string, body?: object, directory?: string) => Promise<T>

export function ifMissing(error: Error): undefined {
  if (error.cause !== "NotFoundError") throw error
}

export function toPermission(rules: EngineRule[]): Rule[] {
  return rules.map(({ action, resource, effect }) => ({ permission: action, pattern: resource, action: effect }))
}

export function connect({ client, directory: home }: Input): Send {
  return async <T>(...[method, url, body, directory = home]: Parameters<Send>) => {
    const [path = "", search] = url.split("?")
    const { data, error } = await client._client[method]({
      url: path,
      query: { ...Object.fromEntries(new URLSearchParams(search)), directory },
      body,
    })
    if (error === undefined) return data as T
    if (error instanceof Error) throw error
    const { name, data: about } = error as NamedError
    throw new Error(about?.message ?? JSON.stringify(error), { cause: name })
  }
}
