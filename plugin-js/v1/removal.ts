import { existsSync } from "node:fs"
import { ifMissing, type Send } from "./api.ts"

interface Stored {
  directory: string
  metadata?: { workflowRunId?: unknown }
}

/** Deletes a session if Weft made it, and tells whether it was there. */
export async function removeChild(send: Send, id: string): Promise<boolean> {
  const session = await send<Stored>("get", `/session/${id}`).catch(ifMissing)
  if (!session) return false
  try {
    if (session.metadata?.workflowRunId) await send("delete", `/session/${id}`).catch(ifMissing)
  } finally {
    // Any call about a session starts an instance in its directory, even in a worktree that is gone.
    if (!existsSync(session.directory)) await send("post", "/instance/dispose", undefined, session.directory)
  }
  return true
}
