const name = { type: "string", maxLength: 200 } as const
const flag = { type: "boolean" } as const
const object = { type: "object" } as const

/**
 * The RPC that opencode v2 serves for Weft. Inputs, outputs and events are the
 * JSON types of hostabi/view.go; the schemas only bound what a caller can send.
 */
export const RPC = {
  id: "dynamic-workflows",
  methods: {
    list: {
      input: { type: "object", properties: { sessionID: name, all: flag, limit: { type: "integer", minimum: 1 } } },
      output: object,
    },
    status: {
      input: { type: "object", properties: { runId: name }, required: ["runId"] },
      output: object,
    },
    read: {
      input: { type: "object", properties: { runId: name, part: name, agent: name }, required: ["runId", "part"] },
      output: object,
    },
    control: {
      input: {
        type: "object",
        properties: {
          action: name,
          runId: name,
          agent: name,
          text: { type: "string", maxLength: 4000 },
          urgent: flag,
          maxCost: { type: "number" },
          name,
          scope: name,
          overwrite: flag,
        },
        required: ["action", "runId"],
      },
      output: object,
    },
  },
  events: { delta: { schema: object }, finished: { schema: object } },
} as const
