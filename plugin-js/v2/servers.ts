// opencode gives a plugin no way to unload a location, and keeps a worktree's until it has been idle
// for an hour. But the plugin's instance there can take the MCP servers off its list, which ends them.

import { processMap } from "../adapter/children.ts"
import type { Context } from "./api.ts"

/** By directory, for every instance of the plugin. */
export const serversAt = processMap<Servers>("v2.servers")

/** The MCP servers of one location. */
export class Servers {
  #withheld: Promise<{ dispose(): Promise<void> }> | undefined
  #restored: Promise<void> | undefined

  constructor(private readonly ctx: Context) {
    serversAt.set(ctx.location.directory, this)
  }

  async stop(): Promise<void> {
    const { mcp } = this.ctx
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

  close(): void {
    const { directory } = this.ctx.location
    if (serversAt.get(directory) === this) serversAt.delete(directory)
  }
}
