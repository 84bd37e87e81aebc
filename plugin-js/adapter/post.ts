import type { Activity, Close } from "../abi.gen.ts"
import { ENGINE } from "../host/engine.ts"
import { slashed } from "../host/platform.ts"
import type { Attachment } from "../host/supervisor.ts"
import { children, type Owner, processMap } from "./children.ts"
import type { Caller } from "./host.ts"

export interface PendingCall {
  caller: Caller
  /** opencode's own error for a prompt that the user rejected during this call. */
  refusal?: unknown
}

interface PendingPrompt {
  session: string
  token: string
  withdrawn: boolean
}

/** By directory. Other versions read this map, so its name and the members `engine` and `dismiss` must stay. */
const posts = processMap<Post>("posts")

/** Has another version of Weft stop its runs here. This engine could not take them over, and would take them for dead. */
export async function dismissOtherVersion(directory: string): Promise<void> {
  const post = posts.get(slashed(directory))
  if (post && post.engine !== ENGINE) await post.dismiss()
}

/** What is under way in one directory, which each plugin instance there passes on to the next. */
export class Post implements Owner {
  readonly engine: string = ENGINE
  /** Tool calls by request ID, and prompts and forms by effect ID. */
  readonly calls = new Map<number, PendingCall>()
  readonly prompts = new Map<number, PendingPrompt>()
  readonly forms = new Map<number, AbortController>()
  /** The user's sessions that are in mid-turn. */
  readonly busy = new Set<string>()
  /** How often opencode has cancelled all the prompts and forms. */
  drops = 0
  /** The instances that have yet to close, oldest first. */
  #holders: Attachment[] = []
  #newest: Attachment | undefined

  private constructor(readonly directory: string) {}

  static of(directory: string): Post {
    const known = posts.get(slashed(directory))
    const post = known?.engine === ENGINE ? known : new Post(slashed(directory))
    posts.set(post.directory, post)
    return post
  }

  /** Gives whether an earlier instance is still there. */
  take(holder: Attachment): boolean {
    this.#newest = holder
    return this.#holders.push(holder) > 1
  }

  heldBy(holder: Attachment): boolean {
    return this.#holders.at(-1) === holder
  }

  activity(activity: Activity): void {
    this.#newest?.activity(activity)
  }

  /** Closes one instance. What is under way ends with the last. */
  async close(holder: Attachment, close: Close): Promise<void> {
    const closed = holder.close(close)
    if (this.#holders.every((other) => other === holder))
      for (const form of this.forms.values()) form.abort(new Error("withdrawn"))
    await closed
    this.#holders = this.#holders.filter((other) => other !== holder)
    if (this.#holders.length > 0) return
    for (const [id, child] of children) if (child.owner === this) children.delete(id)
    if (posts.get(this.directory) === this) posts.delete(this.directory)
  }

  async dismiss(): Promise<void> {
    await Promise.all(this.#holders.map((holder) => this.close(holder, { removed: true })))
  }
}
