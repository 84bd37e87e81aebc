// structuredClone.
;({ library }) => {
  const ERRORS = { Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError }
  const UNCLONEABLE = [Promise, WeakMap, WeakSet, Symbol, Iterator]

  function refuse(value) {
    const { DOMException } = library("encoding")
    throw new DOMException(`${String(value)} could not be cloned.`, "DataCloneError")
  }

  const define = (object, key, value, enumerable) =>
    Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true })

  // Copies what has no members that need copying in turn, or gives undefined.
  function copyLeaf(value, copy) {
    if (value instanceof Date) return new Date(value.getTime())
    if (value instanceof RegExp) return new RegExp(value.source, value.flags)
    if (value instanceof ArrayBuffer) return value.slice(0)
    if (ArrayBuffer.isView(value)) {
      const View = globalThis[value[Symbol.toStringTag]]
      return new View(copy(value.buffer), value.byteOffset, value.length ?? value.byteLength)
    }
    if ([Number, String, Boolean, BigInt].some((Box) => value instanceof Box)) return Object(value.valueOf())
    if (UNCLONEABLE.some((Class) => value instanceof Class)) refuse(value)
  }

  function emptyLike(value) {
    if (Array.isArray(value)) return new Array(value.length)
    if (value instanceof Map) return new Map()
    if (value instanceof Set) return new Set()
    if (value instanceof Error) return new (Object.hasOwn(ERRORS, value.name) ? ERRORS[value.name] : Error)()
    return {}
  }

  function fill(target, value, copy) {
    if (value instanceof Map) {
      for (const [key, member] of value) target.set(copy(key), copy(member))
    } else if (value instanceof Set) {
      for (const member of value) target.add(copy(member))
    } else if (value instanceof Error) {
      for (const key of ["stack", "message", "cause"]) {
        if (Object.hasOwn(value, key)) define(target, key, copy(value[key]), false)
      }
    } else {
      for (const key of Object.keys(value)) {
        if (key === "__proto__") define(target, key, copy(value[key]), true)
        else target[key] = copy(value[key])
      }
    }
  }

  // Objects are filled from a queue, so a long chain does not meet the recursion limit.
  function structuredClone(root, options) {
    if (options?.transfer?.length) throw new RangeError("structuredClone's transfer option is not supported")
    const copies = new Map()
    const unfilled = []
    function copy(value) {
      if (typeof value === "function" || typeof value === "symbol") refuse(value)
      if (typeof value !== "object" || value === null) return value
      if (!copies.has(value)) {
        const plain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype
        const leaf = plain ? undefined : copyLeaf(value, copy)
        copies.set(value, leaf ?? emptyLike(value))
        if (!leaf) unfilled.push(value)
      }
      return copies.get(value)
    }
    const result = copy(root)
    for (const value of unfilled) fill(copies.get(value), value, copy)
    return result
  }

  return { structuredClone }
}
