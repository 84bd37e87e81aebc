import { randomUUID } from "node:crypto"
import { setTimeout as sleep } from "node:timers/promises"
import type { Form } from "../abi.gen.ts"
import type { Context } from "./api.ts"

const DISMISSED = "QuestionTool.CancelledError"
/** opencode cancels the forms of a location that closes as a user would, and may tell its plugins only afterwards. */
const CLOSING_MS = 1000

/** Asks through opencode's own tool, outside any turn. Gives nothing if the user dismisses the form. */
export async function ask(ctx: Context, form: Form, signal: AbortSignal): Promise<string | undefined> {
  const { session: sessionID, header } = form
  // The TUI shows no header over a single question.
  const question = `Workflow ${JSON.stringify(header)} asks:\n${form.question}`
  const tool = (await ctx.tool.list()).find(({ id }) => id === "question")
  if (!tool) throw new Error("opencode has no question tool")
  signal.throwIfAborted()
  const options = (form.options ?? []).map((label) => ({ label, description: "" }))
  const call = { sessionID, messageID: "msg_weft", id: `call_${randomUUID()}`, signal, progress: async () => {} }
  try {
    const { output } = await tool.execute({ questions: [{ header, question, options }] }, call)
    return output?.answers?.[0]?.[0]
  } catch (error) {
    if ((error as { _tag?: string })._tag !== DISMISSED) throw error
    await sleep(CLOSING_MS, undefined, { signal })
    return undefined
  }
}
