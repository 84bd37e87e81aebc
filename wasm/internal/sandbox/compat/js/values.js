// Reviving and showing values.
;() => {
  function revive(root, reviver) {
    const walk = (holder, key) => {
      const value = holder[key]
      if (typeof value === "object" && value !== null) {
        for (const name of Object.keys(value)) {
          const revived = walk(value, name)
          if (revived === undefined) delete value[name]
          else define(value, name, revived)
        }
      }
      return reviver.call(holder, key, value)
    }
    return walk({ "": root }, "")
  }

  const define = (object, key, value) =>
    Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true })

  const SHOWN_DEPTH = 20
  const SHOWN_VALUES = 10000

  // JSON, with a readable form for what JSON would lose or refuse.
  function show(root) {
    if (typeof root !== "object" || root === null || root instanceof Error || root instanceof RegExp) {
      return typeof root === "function" ? `[Function ${root.name}]` : String(root)
    }
    const open = []
    let count = 0
    return JSON.stringify(root, function (_, value) {
      while (open.length > 0 && open.at(-1).shown !== this) open.pop()
      if (++count > SHOWN_VALUES) return undefined
      if (typeof value === "bigint" || value instanceof Error || value instanceof RegExp) return String(value)
      if (typeof value !== "object" || value === null) return value
      if (open.some((entry) => entry.value === value)) return "[Circular]"
      if (open.length >= SHOWN_DEPTH) return "[…]"
      if (value instanceof Promise) return "[Promise]"
      const shown = value instanceof Map || value instanceof Set ? [...value] : value
      open.push({ value, shown })
      return shown
    })
  }

  const PLACEHOLDERS = { d: Number, i: (value) => Number.parseInt(value, 10), f: Number.parseFloat, c: () => "" }

  // The text of console.log(...values).
  function format(...values) {
    if (typeof values[0] !== "string" || values.length === 1) return values.map(show).join(" ")
    const head = values.shift().replace(/%([sdifjoOc%])/g, (whole, letter) => {
      if (letter === "%") return "%"
      return values.length === 0 ? whole : (PLACEHOLDERS[letter] ?? show)(values.shift())
    })
    return [head, ...values.map(show)].join(" ")
  }

  // goja's own does not pass its arguments on.
  function localize(locales, options) {
    return Array.from(this, (item) => item?.toLocaleString(locales, options) ?? "").join(",")
  }

  return { revive, format, toLocaleString: localize, power: (base, exponent) => base ** exponent }
}
