import { EVENT_SHAPE, type Event, type Shape } from "../abi.gen.ts"

/**
 * Copies an event, keeping only what the engine's decoder accepts. Events hold values straight from
 * opencode, and one null or fraction among them would make the engine refuse the whole batch.
 * A fraction is rounded, and a field of another type is left out, which Go reads as its zero value.
 */
export function conform(event: Event): Event {
  return fit(event, EVENT_SHAPE) as Event
}

function fit(value: unknown, shape: Shape): unknown {
  switch (shape) {
    case "string":
      return typeof value === "string" ? value.toWellFormed() : undefined
    case "integer":
      return typeof value === "number" && Number.isSafeInteger(Math.round(value)) ? Math.round(value) : undefined
    case "boolean":
      return typeof value === "boolean" ? value : undefined
    case "bytes":
      return value instanceof Uint8Array ? value : undefined
  }
  if (typeof value !== "object" || value === null) return undefined
  if (Array.isArray(shape)) {
    if (!Array.isArray(value)) return undefined
    return value.map((item) => fit(item, shape[0])).filter((item) => item !== undefined)
  }
  const copy: Record<string, unknown> = {}
  for (const key in shape === "strings" ? value : shape) {
    const given = (value as Record<string, unknown>)[key]
    if (given === undefined) continue
    const field = fit(given, shape === "strings" ? "string" : (shape[key] as Shape))
    if (field !== undefined) copy[key] = field
  }
  return copy
}
