// A scripted model on loopback. It speaks the protocols in protocols/, and refuses a request
// in which one of Weft's tools has a schema that such a provider would refuse.
//
// A test answers requests with `model.on(match, answer)`. An answer is a reply, or a function
// (async or not) from the request to one. A reply is a string, or an object with any of:
//
//   text, reasoning   streamed content; with `gap`, a word every so many ms
//   commentary        a message before the final one, in the protocol that has such
//   tool, input       one tool call; `raw` gives its input as text, which need not parse
//   finish            "length", "filter" or "error"
//   usage             `input` or `output` tokens, in place of the default
//   hold              a promise; the stream stays open after the text until it settles
//   drop              cut the connection after the text
//   status, error     an HTTP error with this `code` and `message`, and `headers`
//
// A request that no rule answers gets "echo: " and its last message. Each reply
// counts 100 prompt tokens (20 of them cached) and 10 completion tokens.
import { once } from "node:events"
import http from "node:http"
import { json } from "node:stream/consumers"
import { setTimeout as sleep } from "node:timers/promises"
import { PROTOCOLS } from "./protocols/index.mjs"
import { faultsOf } from "./protocols/schemas.mjs"
import { until } from "./wait.mjs"

const USAGE = { input: 100, cached: 20, output: 10 }

/** An HTTP error on which both hosts give up at once, where they would try again for over a minute. */
export const refuse = (status, code, message) => ({
  status,
  headers: { "x-should-retry": "false", "retry-after-ms": "1" },
  error: { code, message },
})

export const submit = (input) => ({ tool: "workflow_submit", input })

/** A submission in the form that a request offers: as it is, or as JSON text in the one property. */
export const submitTo = ({ schemas }, answer) =>
  submit(schemas.workflow_submit.properties.answer_json ? { answer_json: JSON.stringify(answer) } : answer)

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

/** What a rule sees of a request. */
function describe(protocol, body, headers) {
  const { system, messages, schemas } = protocol.read(body)
  const said = messages.filter((m) => m.role === "user").map((m) => m.text)
  return {
    protocol,
    body,
    system,
    messages,
    schemas,
    session: headers["x-opencode-session-id"],
    tools: Object.keys(schemas),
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

function vet({ schemas }, rules) {
  const weft = Object.entries(schemas).filter(([name]) => name.startsWith("workflow"))
  const faults = weft.flatMap(([name, schema]) => faultsOf(schema, rules, name))
  return faults.length > 0 ? { status: 400, error: { message: `Invalid schema: ${faults.join("; ")}` } } : undefined
}

async function respond(res, protocol, { text = "", ...rest }, callID) {
  if (rest.status) {
    res.writeHead(rest.status, { "content-type": "application/json", ...rest.headers })
    return res.end(JSON.stringify(protocol.refusal(rest.status, rest.error)))
  }
  const reply = { ...rest, text: text.match(rest.gap ? /\S+\s*/g : /.+/gs) ?? [] }
  const usage = { ...USAGE, ...reply.usage }
  const send = (event) => {
    const data = typeof event === "string" ? event : JSON.stringify(event)
    return new Promise((sent) => res.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${data}\n\n`, sent))
  }
  res.writeHead(200, { "content-type": "text/event-stream" })
  for (const event of protocol.opening(reply, usage)) await Promise.all([send(event), reply.gap && sleep(reply.gap)])
  await reply.hold
  if (reply.drop) return res.destroy()
  for (const event of protocol.closing(reply, callID, usage)) send(event)
  res.end()
}

export async function startModel() {
  const rules = []
  const sessions = new Map()
  const requests = []
  let calls = 0

  async function answer(request, protocol) {
    if (request.system.includes("title generator")) return "A title"
    requests.push(request)
    const refusal = vet(request, protocol.rules)
    if (refusal) return refusal
    const rule = sessions.get(request.session) ?? rules.findLast(({ match }) => matches(match, request))?.answer
    const reply = typeof rule === "function" ? await rule(request) : rule
    return reply ?? `echo: ${request.last.slice(-200)}`
  }

  const server = http.createServer(async (req, res) => {
    try {
      const protocol = Object.values(PROTOCOLS).find(({ path }) => path.test(req.url.split("?")[0]))
      const request = describe(protocol, await json(req), req.headers)
      res.once("close", () => Object.assign(request, { closed: true }))
      const reply = await answer(request, protocol)
      await respond(res, protocol, typeof reply === "string" ? { text: reply } : reply, `call_${++calls}`)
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
