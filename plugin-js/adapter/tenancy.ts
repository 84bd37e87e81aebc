import { setTimeout as sleep } from "node:timers/promises"
import type { Create } from "../abi.gen.ts"
import { processMap } from "./children.ts"

/** How long a worktree's services wait for a child that is restarted, or for a thread's next turn. */
const GRACE_MS = 500

/** Ends what opencode has started for a worktree, once no child works there. */
export class Tenancy {
  /** The newest child of each worktree. */
  readonly #tenants = processMap<Create>("tenants")
  /** The endings that are under way. */
  readonly #endings = processMap<Promise<unknown>>("endings")

  constructor(private readonly end: (directory: string) => Promise<unknown>) {}

  async enter(spec: Create): Promise<void> {
    if (!spec.directory) return
    this.#tenants.set(spec.directory, spec)
    await this.#endings.get(spec.directory)?.catch(() => {})
  }

  async leave(spec: Create): Promise<void> {
    const { directory } = spec
    if (!directory) return
    await sleep(GRACE_MS, undefined, { ref: false })
    if (this.#tenants.get(directory) !== spec) return
    this.#tenants.delete(directory)
    const ending = this.end(directory)
    this.#endings.set(directory, ending)
    await ending.finally(() => this.#endings.delete(directory))
  }
}
