const HEADER_BYTES = 8
const MEMORY_SECTION = 5
const PAGES_PER_MB = 16
const MAX_PAGES = 65536
const FIELD_BYTES = 5

/** Sets the most memory that sandbox.wasm can have. The build leaves a field of fixed width for it. */
export function limitMemory(module: Uint8Array, megabytes: number): void {
  let at = HEADER_BYTES
  const number = () => {
    let value = 0
    for (let scale = 1; ; scale *= 128) {
      const byte = module[at++] ?? 0
      value += (byte & 127) * scale
      if (byte < 128) return value
    }
  }
  while (at < module.length) {
    const section = number()
    const end = number() + at
    if (section === MEMORY_SECTION) {
      const [count, hasMaximum, minimum] = [number(), number(), number()]
      if (count !== 1 || hasMaximum !== 1 || end - at !== FIELD_BYTES) break
      const pages = Math.max(minimum, Math.min(megabytes * PAGES_PER_MB, MAX_PAGES))
      for (let i = 0; i < FIELD_BYTES; i++)
        module[at + i] = ((pages >>> (7 * i)) & 127) | (i < FIELD_BYTES - 1 ? 128 : 0)
      return
    }
    at = end
  }
  throw new Error("sandbox.wasm has no memory limit to set; reinstall Weft")
}
