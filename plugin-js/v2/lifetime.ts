// opencode v2 runs the same cleanup when it reloads its plugins, reloads a location, or ends. For its plugins,
// it sets up the next instance only once the cleanup has returned. For a location it does so when that is next used.

import { setTimeout as sleep } from "node:timers/promises"
import { type Location, logError } from "../adapter/location.ts"
import { type Context, ifMissing, type ToolContext } from "./api.ts"

/** opencode lets no step begin while it reloads its plugins. One that has just begun needs the hooks this much longer. */
const DRAIN_MS = 500
const NO_COMMAND = "weft: no such command"

interface Commands {
  command(call: { sessionID: string; name: string; text: string }): Promise<unknown>
}

/** Waits until the directory has the plugins that it is going to have. Every command does so first, even an unknown one. */
async function pluginsLoaded({ session, location }: Context, sessionID: string): Promise<void> {
  const wait = (sessionID: string) =>
    (session as unknown as Commands).command({ sessionID, name: NO_COMMAND, text: "" }).catch(() => {})
  const own = (await session.get({ sessionID }).catch(ifMissing)) as { location?: { directory: string } } | undefined
  if (own?.location?.directory === location.directory) return void (await wait(sessionID))
  // The session has moved, or is gone.
  const { id } = await session.create({ title: "reload", location: { directory: location.directory } })
  await wait(id)
  await session.remove({ sessionID: id })
}

/** The end of one plugin instance. */
export class Lifetime {
  #settled: Promise<void> | undefined
  #shutDown = false

  constructor(
    private readonly ctx: Context,
    private readonly location: Location<ToolContext>,
  ) {}

  /** The location has closed. Its instance stays for the steps under way, but can raise no prompt. */
  shutDown(): void {
    this.#shutDown = true
    void this.#leave().then(() => this.location.close({}))
    this.location.promptsDropped()
  }

  /** opencode can still store a message during cleanup, also when it is shutting down. */
  async cleanUp(): Promise<void> {
    const { location } = this
    const settled = this.#leave()
    const drained = sleep(DRAIN_MS, "reloading" as const, { ref: false })
    if ((await Promise.race([settled, drained])) === "reloading" && !this.#shutDown) {
      void settled.then(() => location.close({ removed: true }))
      return
    }
    await settled
    await location.close({})
    // A worktree's instance has no runs, and the steps of another's.
    if (location.residents().some(({ spec, cut }) => spec.directory && !cut)) await drained
  }

  /** Settles once the next instance is there, or none will come. */
  #leave(): Promise<void> {
    this.#settled ??= this.location
      .leave()
      .then((session) => (session ? pluginsLoaded(this.ctx, session) : undefined))
      .catch(logError)
    return this.#settled
  }
}
