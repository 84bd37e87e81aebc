// How to configure and call opencode v1. v2.mjs has the same exports.
import { until } from "./wait.mjs"

const OFF = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS"]

export const env = Object.fromEntries(OFF.map((name) => [`OPENCODE_DISABLE_${name}`, "1"]))
export const headers = {}
export const prefix = ""
export const health = "/global/health"
export const oneShot = ["run"]
export const tools = { shell: "bash", pathKey: "filePath" }

const PACKAGES = {
  chat: "@ai-sdk/openai-compatible",
  anthropic: "@ai-sdk/anthropic",
  responses: "@ai-sdk/openai",
  gemini: "@ai-sdk/google",
}

export function globalConfig(modelURL, providers) {
  const model = {
    tool_call: true,
    limit: { context: 200000, output: 8000 },
    cost: { input: 1, output: 2 },
    variants: { high: { reasoningEffort: "high" } },
  }
  const configure = ({ protocol, models }) => ({
    npm: PACKAGES[protocol],
    options: { baseURL: modelURL, apiKey: "unused" },
    models: Object.fromEntries(models.map((id) => [id, model])),
  })
  return {
    autoupdate: false,
    share: "disabled",
    lsp: false,
    formatter: false,
    snapshot: false,
    enabled_providers: Object.keys(providers),
    model: "fake/m1",
    small_model: "fake/m1",
    provider: Object.fromEntries(Object.entries(providers).map(([id, provider]) => [id, configure(provider)])),
  }
}

// v1 rewrites a configuration file that has no $schema.
export const pluginConfig = (folder, options) => ({
  $schema: "https://opencode.ai/config.json",
  plugin: [[folder, options]],
})

/** The calls that tests make, given one that sends a request to a project. */
export function client(api) {
  const chosen = new Map()
  const messages = (id) => api("GET", `/session/${id}/message`)
  return {
    async create({ agent, provider = "fake", model, rules = [] }) {
      const permission = rules.map((rule) => ({ permission: rule.action, pattern: rule.resource, action: rule.effect }))
      const { id } = await api("POST", "/session", { title: "parent", permission })
      chosen.set(id, { agent, model: model && { providerID: provider, modelID: model } })
      return id
    },
    async get(id) {
      const session = await api("GET", `/session/${id}`)
      return { ...session, model: session.model?.id }
    },
    prompt(id, text) {
      const body = { ...chosen.get(id), parts: [{ type: "text", text }] }
      return api("POST", `/session/${id}/prompt_async`, body)
    },
    remove: (id) => api("DELETE", `/session/${id}`),
    interrupt: (id) => api("POST", `/session/${id}/abort`),
    idle: (id) => until("an idle session", async () => !(await api("GET", "/session/status"))[id]),
    started: () => api("GET", "/config"),
    commands: async () => (await api("GET", "/command")).map((command) => command.name),
    command: (id, command, text) =>
      api("POST", `/session/${id}/command`, { command, arguments: text, agent: chosen.get(id)?.agent }),
    shown: async (id) => (await messages(id)).flatMap(({ parts }) => parts.filter((p) => p.ignored).map((p) => p.text)),
    async prompts(id) {
      const { directory } = await api("GET", `/session/${id}`)
      const waiting = (await api("GET", "/permission", undefined, directory)).filter((p) => p.sessionID === id)
      return waiting.map((p) => ({ ...p, action: p.permission, resources: p.patterns, directory }))
    },
    reply: (prompt, reply) => api("POST", `/permission/${prompt.id}/reply`, { reply }, prompt.directory),
    reload: () => api("POST", "/instance/dispose"),
  }
}
