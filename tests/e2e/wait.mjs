import { setTimeout as sleep } from "node:timers/promises"

const PATIENCE_MS = Number(process.env.WEFT_E2E_PATIENCE_MS ?? 90_000)

/** Polls until `check` gives something truthy, and returns that. A throw counts as "not yet". */
export async function until(what, check, patience = PATIENCE_MS) {
  let cause
  for (const end = Date.now() + patience; Date.now() < end; await sleep(50)) {
    try {
      const value = await check()
      if (value) return value
    } catch (error) {
      cause = error
    }
  }
  throw new Error(`gave up waiting for ${what}`, { cause })
}

/** A promise with an `open` method that resolves it. */
export function gate() {
  let open
  const opened = new Promise((resolve) => {
    open = resolve
  })
  return Object.assign(opened, { open })
}
