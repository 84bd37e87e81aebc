import { type Context, ifMissing } from "./api.ts"

/** Deletes a session if Weft made it, and tells whether it was there. */
export async function removeChild({ session }: Context, sessionID: string): Promise<boolean> {
  const own = await session.get({ sessionID }).catch(ifMissing)
  if (own?.metadata?.workflowRunId) await session.remove({ sessionID }).catch(ifMissing)
  return !!own
}
