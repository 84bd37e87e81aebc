// A port for a server that takes a while to start. One that the kernel had offered could be offered again meanwhile,
// and a test would then talk to another's server. So these are below the kernel's range, and come in pairs:
// whoever listens on the first has the second.
import { once } from "node:events"
import net from "node:net"

const FIRST = 21000
const LAST = 31000
let next = FIRST

/** Gives undefined if the port is taken. */
async function listen(port) {
  const server = net.createServer((socket) => socket.destroy()).unref()
  try {
    await once(server.listen(port, "127.0.0.1"), "listening")
    return server
  } catch (error) {
    if (error.code !== "EADDRINUSE") throw error
  }
}

/** Gives a free port of 127.0.0.1, which no test gets again while this process lives. */
export async function claimPort() {
  while (next < LAST) {
    const claim = next
    next += 2
    const trial = (await listen(claim)) && (await listen(claim + 1))
    if (trial) {
      await once(trial.close(), "close")
      return claim + 1
    }
  }
  throw new Error(`no port from ${FIRST} to ${LAST} is free`)
}
