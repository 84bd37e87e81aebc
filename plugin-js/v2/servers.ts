// opencode gives a plugin no way to unload a location, and keeps a worktree's until it has been idle
// for an hour. But the plugin's instance there can take the MCP servers off its list, which ends them.

import { setTimeout as sleep } from "node:timers/promises"
import { processMap } from "../adapter/children.ts"
import type { Context } from "./api.ts"

/** How long opencode gives a server to start, by default. */
const START_MS = 30_000
/** A server's tools are listed a moment after it has started, and it may have none. */
const LISTING_MS = 1000
const POLL_MS = 25

/** By directory, for every instance of the plugin. */
export const serversAt = processMap<Servers>("v2.servers")

/** The MCP servers of one location. */
export class Servers {
  #withheld: Promise<{ dispose(): Promise<void> }> | undefined
  #restored: Promise<void> | undefined
  #awaited = false

  constructor(private readonly ctx: Context) {
    serversAt.set(ctx.location.directory, this)
  }

  async stop(): Promise<void> {
    const { mcp } = this.ctx
    this.#awaited = false
    this.#withheld ??= mcp.transform((servers) => {
      for (const [name] of servers.list()) servers.remove(name)
    })
    await this.#withheld
    await mcp.reload()
  }

  /** Undoes stop, for a thread's next turn or for a user who works in a kept worktree. */
  async restore(): Promise<void> {
    if (this.#withheld) this.#restored = this.#withheld.then((edit) => edit.dispose()).then(() => this.ctx.mcp.reload())
    this.#withheld = undefined
    await this.#restored?.catch(() => {})
  }

  /** Waits for their tools, once for each start. opencode would send a request without them. */
  async offered(unwanted: () => boolean): Promise<void> {
    if (this.#awaited) return
    const { mcp, tool } = this.ctx
    const having = async (wanted: string) => (await mcp.list()).data.filter(({ status }) => status.status === wanted)
    await poll(START_MS, async () => unwanted() || (await having("pending")).length === 0)
    const namespaces = (await having("connected")).map(({ name }) => name.replace(/[^\w-]/g, "_"))
    await poll(LISTING_MS, async () => {
      const listed = new Set((await tool.list()).map(({ options }) => options?.namespace))
      return unwanted() || namespaces.every((namespace) => listed.has(namespace))
    })
    this.#awaited = !unwanted()
  }

  close(): void {
    const { directory } = this.ctx.location
    if (serversAt.get(directory) === this) serversAt.delete(directory)
  }
}

async function poll(ms: number, done: () => Promise<boolean>): Promise<void> {
  for (const end = performance.now() + ms; !(await done()) && performance.now() < end; ) await sleep(POLL_MS)
}
