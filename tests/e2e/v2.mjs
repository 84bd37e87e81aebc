// How to configure and call opencode v2. v1.mjs has the same exports.
import { until } from "./wait.mjs"

const PASSWORD = "test"

export const env = {
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_FREE_MODELS: "1",
  OPENCODE_PASSWORD: PASSWORD,
}
export const headers = { authorization: `Basic ${btoa(`opencode:${PASSWORD}`)}` }
export const prefix = "/api"
export const health = "/info"
export const oneShot = ["run", "--standalone"]
export const tools = { shell: "shell", pathKey: "path" }

const PACKAGES = { chat: "openai-compatible", anthropic: "anthropic", responses: "openai/responses", gemini: "google" }

export function globalConfig(modelURL, providers) {
  const model = { cost: { input: 1, output: 2 }, variants: [{ id: "high", body: { reasoning_effort: "high" } }] }
  const configure = ({ protocol, models }) => ({
    package: `@opencode/ai/providers/${PACKAGES[protocol]}`,
    settings: { baseURL: modelURL, apiKey: "unused" },
    models: Object.fromEntries(models.map((id) => [id, model])),
  })
  return {
    update: "disable",
    share: "disabled",
    model: "fake/m1",
    // The built-in provider plugins probe local ports for model servers.
    plugins: ["-opencode.provider.*", "-opencode.websearch.*"],
    providers: Object.fromEntries(Object.entries(providers).map(([id, provider]) => [id, configure(provider)])),
  }
}

export const pluginConfig = (folder, options) => ({ plugins: [{ package: folder, options }] })

/** The calls that tests make, given one that sends a request to a project. */
export function client(api, directory) {
  const data = async (...call) => (await api(...call)).data
  const summary = (s) => ({ ...s, model: s.model?.id })
  return {
    async create({ agent, provider = "fake", model, rules }) {
      const session = { agent, model: model && { providerID: provider, id: model }, permissions: rules }
      return (await data("POST", "/session", { title: "parent", location: { directory }, ...session })).id
    },
    get: async (id) => summary(await data("GET", `/session/${id}`)),
    prompt: (id, text) => api("POST", `/session/${id}/prompt`, { text }),
    remove: (id) => api("DELETE", `/session/${id}`),
    interrupt: (id) => api("POST", `/session/${id}/interrupt`),
    idle: (id) => api("POST", `/experimental/session/${id}/wait`),
    started: () =>
      until("the plugin", async () => (await data("GET", "/plugin")).some(({ id }) => id === "opencode-weft")),
    commands: async () => (await data("GET", "/command")).map((command) => command.name),
    command: (id, name, text) => api("POST", `/session/${id}/command`, { name, text }),
    async shown(id) {
      const parked = (await data("GET", `/session/${id}/inbox`)).map((item) => ({ id: item.id, ...item.payload }))
      const all = new Map(
        [...(await data("GET", `/session/${id}/context`)), ...parked].map((m) => [m.id, m.description]),
      )
      return [...all.values()].filter(Boolean)
    },
    prompts: (id) => data("GET", `/session/${id}/permission`),
    reply: (prompt, decision) =>
      api("POST", `/session/${prompt.sessionID}/permission/${prompt.id}/reply`, { decision }),
    forms: (id) => data("GET", `/session/${id}/form`),
    fill: (form, text) => api("POST", `/session/${form.sessionID}/form/${form.id}/reply`, { answer: { q0: text } }),
    dismiss: (form) => api("DELETE", `/session/${form.sessionID}/form/${form.id}`),
    reload: () => api("POST", "/location/reload"),
    rpc: async (method, input) => (await api("POST", `/rpc/dynamic-workflows/${method}`, { input })).output,
  }
}
