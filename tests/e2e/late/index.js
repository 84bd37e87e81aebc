// Wraps the Weft in the folder `weft`, so that it hears late of the end of a turn: opencode's session is at rest, and
// the engine still takes it to be working. The end writes `ended` in the folder `signals`, and is held until `hear` is there.
import fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { pathToFileURL } from "node:url"

const load = async (weft) => (await import(pathToFileURL(`${weft}/dist/server.js`).href)).default

async function late(turn, signals) {
  const outcome = await turn
  fs.writeFileSync(`${signals}/ended`, "")
  while (!fs.existsSync(`${signals}/hear`)) await sleep(20)
  return outcome
}

export default {
  id: "late",

  async setup(ctx) {
    if (!ctx.session) return undefined
    const { weft, signals, ...options } = ctx.options
    const session = { ...ctx.session, wait: (input) => late(ctx.session.wait(input), signals) }
    return (await load(weft)).setup({ ...ctx, options, session })
  },

  async server(input, { weft, signals, ...options }) {
    const real = input.client._client
    const runsTurn = ({ url, body }) => url.endsWith("/message") && !body.noReply
    const post = (call) => (runsTurn(call) ? late(real.post(call), signals) : real.post(call))
    return (await load(weft)).server({ ...input, client: { _client: { ...real, post } } }, options)
  },
}
