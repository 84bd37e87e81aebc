// opencode v1 disposes of an instance in the same way for a reload and for its own end. It aborts the
// sessions there, rejects their prompts, and starts the next instance only when a request needs one.

import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises"
import { isMainThread } from "node:worker_threads"
import { type Child, processMap } from "../adapter/children.ts"
import { type Location, logError } from "../adapter/location.ts"
import { commandOf } from "../adapter/oneshot.ts"
import type { Config, Send, ToolContext } from "./api.ts"

/** The commands that dispose of nothing when they end. The TUI's server is a worker. */
const SERVERS = ["serve", "web"]

/**
 * Each waits for a service that a step needs, the first for the plugins. One that a session began to start just
 * as it was aborted fails from then on, for the user too, until the instance is disposed of again.
 */
const SERVICES = ["/experimental/tool/ids", "/config/providers", "/agent", "/skill"]
const MAX_REPAIRS = 3
/** opencode answers the request to dispose before it does so. */
const DISPOSAL_MS = 250
const LOOK_AGAIN_MS = 2000
const HOLD_MS = 15_000
/** A broken service may also never answer. Each try waits this much longer than the last. */
const ANSWER_MS = 6000

/** How often in a row that has been tried, by directory. */
const repairs = processMap<number>("v1.repairs")
let quitting: boolean | undefined

const command = () => commandOf(process.argv.slice(2))

export function isBrief(): boolean {
  return isMainThread && ![...SERVERS, "acp"].includes(command())
}

/** Only the TUI's order to its worker tells a quit from a reload. Were it missed, a quit would count as a kill. */
export function watchForQuit(): void {
  if (isMainThread || quitting !== undefined) return
  quitting = false
  const hear = (event: Event) => {
    const { data } = event as { data?: unknown }
    if (typeof data === "string" && data.startsWith('{"type":"rpc.request","method":"shutdown"')) quitting = true
  }
  const worker = globalThis as Partial<EventTarget>
  worker.addEventListener?.("message", hear, { capture: true })
}

async function disposeAgain(send: Send, tries: number): Promise<void> {
  await send("post", "/instance/dispose").catch(logError)
  await sleep(DISPOSAL_MS * tries)
}

/** A list of commands that was asked for just as the old instance went is made without the plugins' own, and kept. */
async function hasLostCommands(send: Send): Promise<boolean> {
  const lost = Promise.all([send<Config>("get", "/config"), send<{ name: string }[]>("get", "/command")]).then(
    ([config, listed]) => !!config.command?.workflows && !listed.some(({ name }) => name === "workflows"),
    () => true,
  )
  // The list waits for the MCP servers, so a slow one is no sign.
  return Promise.race([lost, sleep(ANSWER_MS, false, { ref: false })])
}

/** Starts the next instance, and waits until it can serve, or cannot be made to. */
async function revive(send: Send, directory: string): Promise<void> {
  await nextTurn() // for opencode to let go of the old services
  for (;;) {
    const tries = (repairs.get(directory) ?? 0) + 1
    const answers = Promise.allSettled(SERVICES.map((service) => send("get", service)))
    const inTime = await Promise.race([answers, sleep(ANSWER_MS * tries, undefined, { ref: false })])
    const serves = inTime?.every(({ status }) => status === "fulfilled")
    if (serves && !(await hasLostCommands(send))) return void repairs.delete(directory)
    if (tries > MAX_REPAIRS) return void setTimeout(() => repairs.delete(directory), HOLD_MS).unref()
    repairs.set(directory, tries)
    await disposeAgain(send, tries)
  }
}

/** opencode may never answer a prompt that it took in just as it aborted the session. */
async function watchOver(child: Child, send: Send): Promise<void> {
  const { lose } = child
  for (let idle = 0; lose; ) {
    await sleep(LOOK_AGAIN_MS, undefined, { ref: false })
    if (child.lose !== lose) return
    const busy = await send<Record<string, unknown>>("get", "/session/status")
    idle = busy[child.id] ? 0 : idle + 1
    if (idle > 1) return lose()
  }
}

/** Leaves the runs to the next instance, and has opencode start it. If it has no Weft of this version, they stop. */
export async function dispose(location: Location<ToolContext>, send: Send, directory: string): Promise<void> {
  if (isMainThread ? !SERVERS.includes(command()) : quitting) return location.close({ exiting: true })
  const leaving = location.leave()
  location.promptsDropped()
  const residents = location.residents()
  let revival = residents.length > 0 ? revive(send, directory) : undefined
  let repairing: Promise<void> | undefined
  const repair = () => {
    repairing ??= disposeAgain(send, 1).then(() => revive(send, directory))
    return repairing
  }
  for (const child of residents) {
    child.aborted = true
    child.repair = repair
    child
      .inOrder(async () => revival)
      .then(() => (child.aborted ? watchOver(child, send) : undefined))
      .catch(logError)
  }
  if (await leaving) {
    revival ??= revive(send, directory)
    void revival.then(() => location.close({ removed: true }))
  } else await location.close({ exiting: true })
  // Once this returns, a directory with a broken service can no longer be loaded, and so not be disposed of either.
  await Promise.race([revival, sleep(HOLD_MS, undefined, { ref: false })])
}
