/** An order of `weft run`, or the answer to one. Only the engine and the command read the text. */
export interface Letter {
  text?: string
  error?: string
}

/** How opencode v2 carries them. It is no part of the public RPC, and is there before the engine is up. */
export const TERMINAL_RPC = {
  id: "weft-terminal",
  methods: {
    order: {
      input: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
      output: { type: "object" },
    },
  },
  events: {},
} as const
