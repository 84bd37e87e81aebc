// The wire protocols of the scripted model. Each module has:
//
//   path      matches the URL of its requests
//   rules     what it refuses in a tool's schema
//   read      from a request's body to its system text, messages and tool schemas
//   refusal   the body of an HTTP error
//   opening   the events of a reply, up to the end of its text
//   closing   the rest of them
import * as anthropic from "./anthropic.mjs"
import * as chat from "./chat.mjs"
import * as gemini from "./gemini.mjs"
import * as responses from "./responses.mjs"

export const PROTOCOLS = { chat, anthropic, responses, gemini }
