// The few HTTP calls by which `weft run` reaches the plugin, on both versions of opencode.

import { once } from "node:events"
import type { IncomingMessage } from "node:http"
import { text } from "node:stream/consumers"
import type { Connect } from "../abi.gen.ts"
import { type Letter, TERMINAL_RPC } from "../adapter/terminal.ts"

type Call = <T>(route: string, body?: object) => Promise<T>

export interface Client {
  session: string
  /** Gives nothing if no Weft there takes orders. */
  order(input: string): Promise<Letter | undefined>
}

/** Makes the session. */
export async function connect(url: string, to: Connect): Promise<Client> {
  const call = await caller(url, to)
  // Each version answers the other's route with its web page.
  const isV1 = (await call<{ version?: string } | undefined>("/global/health"))?.version
  if (isV1) return v1(call, to)
  if ((await call<{ version?: string } | undefined>("/api/info"))?.version) return v2(call, to)
  throw new Error("what answers there is not opencode")
}

/** fetch would take longer to load, and give up on a request that waits. */
async function caller(url: string, { user, password, directory }: Connect): Promise<Call> {
  const { request } = await (url.startsWith("https:") ? import("node:https") : import("node:http"))
  const headers = {
    authorization: `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`,
    "content-type": "application/json",
    "x-opencode-directory": encodeURIComponent(directory),
  }
  return async (route, body) => {
    // A connection that is kept may be closed just as it is used again.
    const sent = request(url + route, { method: body ? "POST" : "GET", headers, agent: false })
    sent.end(body && JSON.stringify(body))
    const [response] = (await once(sent, "response")) as [IncomingMessage]
    const { statusCode = 0, headers: { "content-type": type = "" } = {} } = response
    const content = await text(response)
    const value = type.includes("json") && content ? JSON.parse(content) : undefined
    if (statusCode < 300) return value
    const message = value?.message ?? value?.data?.message ?? (value && content)
    throw new Error([`HTTP ${statusCode}`, value?.data?.path, message].filter(Boolean).join(": "), {
      cause: value?.type,
    })
  }
}

interface V2Model {
  providerID: string
  id: string
  variant?: string
}

type V2Config = { info?: { model?: { providerID: string; model: string; variant?: string } } }[]

async function v2(call: Call, { title, directory }: Connect): Promise<Client> {
  // Where the configured model cannot be used, opencode's default is another provider's.
  const named = (await call<V2Config>("/api/config")).findLast(({ info }) => info?.model)?.info?.model
  const found = named ? { ...named, id: named.model } : (await call<{ data?: V2Model }>("/api/model/default")).data
  const model = found ? { providerID: found.providerID, id: found.id, variant: found.variant } : undefined
  const { data } = await call<{ data: { id: string } }>("/api/session", { title, model, location: { directory } })
  return {
    session: data.id,
    order: (input) =>
      call<{ output: Letter }>(`/api/rpc/${TERMINAL_RPC.id}/order`, { input: { text: input } }).then(
        ({ output }) => output,
        (error: Error) => {
          if (error.cause !== "rpc.unavailable") throw error
          return undefined
        },
      ),
  }
}

interface V1Message {
  info: { id: string }
  parts: { id: string; metadata?: { weftReply?: Letter } }[]
}

/** v1 has no RPC. An order is a message that starts no turn, and each takes the place of the one before. */
async function v1(call: Call, { title }: Connect): Promise<Client> {
  const [{ id: session }, config] = await Promise.all([
    call<{ id: string }>("/session", { title }),
    call<{ model?: string }>("/config"),
  ])
  const [providerID, ...rest] = config.model?.split("/") ?? []
  const model = providerID ? { providerID, modelID: rest.join("/") } : undefined
  const post = (earlier?: V1Message, weftOrder?: string) => {
    const part = { id: earlier?.parts[0]?.id, type: "text", text: title, ignored: true, metadata: { weftOrder } }
    const message = { messageID: earlier?.info.id, model, noReply: true, parts: [part] }
    return call<V1Message>(`/session/${session}/message`, message)
  }
  // This gives the session its agent and its model.
  const first = await post()
  return { session, order: async (input) => (await post(first, input)).parts[0]?.metadata?.weftReply }
}
