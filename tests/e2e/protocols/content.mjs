/** The text of a message's content, which is a string or a list of parts. */
export const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("")

/** A reply's tool input as the model writes it. */
export const argumentsOf = (reply) => reply.raw ?? JSON.stringify(reply.input ?? {})

/** What stands for a provider's signature of reasoning, which a client must send back as it came. */
export const signatureOf = (reasoning) => `signed${Buffer.from(reasoning).toString("hex")}`
