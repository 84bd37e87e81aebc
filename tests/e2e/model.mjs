// A scripted model behind an OpenAI-compatible streaming endpoint, on loopback.
//
// A test answers requests with `model.on(match, answer)`. An answer is a reply, or a function
// (async or not) from the request to one. A reply is a string, or an object with any of:
//
//   text, reasoning   streamed content
//   tool, input       one tool call
//   hold              a promise; the stream stays open after the text until it settles
//   drop              cut the connection after the text
//   status, error     an HTTP error with this error object, and `headers`
//
// A request that no rule answers gets "echo: " and its last message. Each reply
// counts 100 prompt tokens (20 of them cached) and 10 completion tokens.
import { once } from "node:events"
import http from "node:http"
import { json } from "node:stream/consumers"
import { until } from "./wait.mjs"

const USAGE = { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 20 } }

export const submit = (input) => ({ tool: "workflow_submit", input })

export const RATE_LIMITED = {
  status: 429,
  headers: { "retry-after": "1" },
  error: { message: "Rate limit reached for requests", type: "requests", code: "rate_limit_exceeded" },
}

export const QUOTA_GONE = {
  status: 429,
  headers: { "retry-after": "1" },
  error: {
    message: "You exceeded your current quota, please check your plan and billing details.",
    type: "insufficient_quota",
    code: "insufficient_quota",
  },
}

const textOf = ({ content }) =>
  typeof content === "string" ? content : (content ?? []).map((p) => p.text ?? "").join("")

/** What a rule sees of a request. */
function describe(body, headers) {
  const messages = body.messages.filter((m) => m.role !== "system").map((m) => ({ role: m.role, text: textOf(m) }))
  const said = messages.filter((m) => m.role === "user").map((m) => m.text)
  return {
    body,
    messages,
    session: headers["x-opencode-session-id"],
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    /** Everything that the model was told in user messages. */
    prompt: said.join("\n"),
    last: messages.at(-1)?.text ?? "",
    /** The tool results so far. */
    results: messages.filter((m) => m.role === "tool").map((m) => m.text),
    /** How many steps the model has taken in this session. */
    step: messages.filter((m) => m.role === "assistant").length,
  }
}

const matches = (match, request) => (typeof match === "function" ? match(request) : request.prompt.includes(match))

async function respond(res, reply, callID) {
  if (reply.status) {
    res.writeHead(reply.status, { "content-type": "application/json", ...reply.headers })
    return res.end(JSON.stringify({ error: reply.error }))
  }
  res.writeHead(200, { "content-type": "text/event-stream" })
  const send = (chunk) => new Promise((sent) => res.write(`data: ${JSON.stringify({ id: "c", ...chunk })}\n\n`, sent))
  const delta = (delta, finish_reason = null) => send({ choices: [{ index: 0, delta, finish_reason }] })
  delta({ role: "assistant" })
  if (reply.reasoning) delta({ reasoning_content: reply.reasoning })
  if (reply.text) await delta({ content: reply.text })
  await reply.hold
  if (reply.drop) return res.destroy()
  if (reply.tool) {
    const call = { name: reply.tool, arguments: JSON.stringify(reply.input ?? {}) }
    delta({ tool_calls: [{ index: 0, id: callID, type: "function", function: call }] })
  }
  delta({}, reply.tool ? "tool_calls" : "stop")
  send({ choices: [], usage: USAGE })
  res.end("data: [DONE]\n\n")
}

export async function startModel() {
  const rules = []
  const sessions = new Map()
  const requests = []
  let calls = 0

  async function answer(request) {
    if (textOf(request.body.messages[0]).includes("title generator")) return "A title"
    requests.push(request)
    const rule = sessions.get(request.session) ?? rules.findLast(({ match }) => matches(match, request))?.answer
    const reply = typeof rule === "function" ? await rule(request) : rule
    return reply ?? `echo: ${request.last.slice(-200)}`
  }

  const server = http.createServer(async (req, res) => {
    try {
      const request = describe(await json(req), req.headers)
      res.once("close", () => Object.assign(request, { closed: true }))
      const reply = await answer(request)
      await respond(res, typeof reply === "string" ? { text: reply } : reply, `call_${++calls}`)
    } catch (error) {
      if (!res.headersSent) res.writeHead(400, { "content-type": "application/json" })
      res.end(JSON.stringify({ error: { message: `the scripted model threw: ${error.stack}` } }))
    }
  })
  await once(server.listen(0, "127.0.0.1"), "listening")

  const asked = (match) => requests.filter((request) => !sessions.has(request.session) && matches(match, request))
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    /** Every request so far, but those for titles. One gets `closed` when its connection ends. */
    requests,
    /** `match` is text in a user message, or a test of the request. The newest rule that matches answers. */
    on: (match, answer) => void rules.push({ match, answer }),
    /** Answers all of one session's requests, in place of the rules. */
    onSession: (session, answer) => void sessions.set(session, answer),
    /** The requests so far that match, outside the sessions given to `onSession`. */
    asked,
    /** Waits for the first of those. */
    first: (match) => until(`a request with "${match}"`, () => asked(match)[0]),
    close() {
      server.closeAllConnections()
      server.close()
    },
  }
}
