import { readFileSync } from "node:fs"

/**
 * Reads a module that ships beside this file, and gives its bytes to `compile`, which copies them
 * before it returns. They are then freed where the runtime can, as they would add much to the peak.
 */
export function load<Module>(name: string, compile: (bytes: Uint8Array<ArrayBuffer>) => Module): Module {
  const bytes = readFileSync(new URL(name, import.meta.url))
  const module = compile(bytes)
  if (bytes.length === bytes.buffer.byteLength) bytes.buffer.transfer?.(0)
  return module
}
