// Intl.NumberFormat and toLocaleString, in English.
;({ library }) => {
  const { unsupported, localeOf, optionsOf } = library("locale")
  const CURRENCIES = {
    USD: ["$", 2],
    EUR: ["€", 2],
    GBP: ["£", 2],
    INR: ["₹", 2],
    JPY: ["¥", 0],
    KRW: ["₩", 0],
    CAD: ["CA$", 2],
    AUD: ["A$", 2],
    CNY: ["CN¥", 2],
    BRL: ["R$", 2],
  }
  const SCALES = { short: ["", "K", "M", "B", "T"], long: ["", " thousand", " million", " billion", " trillion"] }
  const OPTIONS = {
    style: ["decimal", "percent", "currency"],
    notation: ["standard", "compact"],
    compactDisplay: ["short", "long"],
    signDisplay: ["auto", "always", "never", "exceptZero", "negative"],
    useGrouping: [undefined, true, false, "auto", "always", "min2"],
    roundingMode: ["halfExpand", "halfEven", "halfTrunc", "trunc", "expand", "floor", "ceil"],
    trailingZeroDisplay: ["auto", "stripIfInteger"],
    currencyDisplay: ["symbol"],
    currencySign: ["standard"],
    roundingIncrement: [1],
    roundingPriority: ["auto"],
    numberingSystem: ["latn"],
  }

  function digitOption(given, name, low, high) {
    if (given[name] === undefined) return undefined
    if (!(given[name] >= low && given[name] <= high)) throw new RangeError(`${name} value is out of range.`)
    return Math.floor(given[name])
  }

  function resolve(locales, given = {}) {
    const o = optionsOf(given, OPTIONS)
    const plain = o.style !== "currency" && o.notation === "standard"
    o.locale = localeOf(locales, plain ? ["en-US", "en-GB", "en-CA", "en-AU"] : ["en-US"])
    let [least, most] = [0, o.style === "percent" ? 0 : 3]
    if (o.style === "currency") {
      if (given.currency === undefined) throw new TypeError("Currency code is required with currency style.")
      if (o.notation === "compact" && o.compactDisplay === "long") unsupported("A long compact currency")
      ;[o.symbol, most] =
        CURRENCIES[`${given.currency}`.toUpperCase()] ?? unsupported(`The currency "${given.currency}"`)
      least = most
    }
    if (o.style === "percent" && o.notation === "compact") unsupported("A compact percentage")
    const [min, max] = ["minimum", "maximum"].map((end) => digitOption(given, `${end}FractionDigits`, 0, 100))
    if (min > max) throw new RangeError("maximumFractionDigits value is out of range.")
    o.minimumFractionDigits = min ?? Math.min(least, max ?? least)
    o.maximumFractionDigits = max ?? Math.max(most, o.minimumFractionDigits)
    o.minimumIntegerDigits = digitOption(given, "minimumIntegerDigits", 1, 21) ?? 1
    if (given.minimumSignificantDigits !== undefined || given.maximumSignificantDigits !== undefined) {
      o.minimumSignificantDigits = digitOption(given, "minimumSignificantDigits", 1, 21) ?? 1
      o.maximumSignificantDigits = digitOption(given, "maximumSignificantDigits", o.minimumSignificantDigits, 21) ?? 21
    } else if (o.notation === "compact" && min === undefined && max === undefined) {
      o.brief = true // two significant digits, but all the whole ones
      o.minimumFractionDigits = 0
    }
    o.useGrouping ??= o.notation === "compact" ? "min2" : "auto"
    return o
  }

  // A decimal is 0.digits times ten to the power of `point`. Like ICU, this starts
  // from the shortest digits that name the number, so 1.005 rounds up.
  function decimalOf(magnitude) {
    if (typeof magnitude === "bigint") return { digits: `${magnitude}`, point: `${magnitude}`.length }
    const [mantissa, exponent] = magnitude.toExponential().split("e")
    return { digits: mantissa.replace(".", ""), point: Number(exponent) + 1 }
  }

  function roundsUp(mode, negative, kept, rest) {
    if (!/[1-9]/.test(rest)) return false
    if (!mode.startsWith("half")) return mode === "expand" || mode === (negative ? "floor" : "ceil")
    if (!/^50*$/.test(rest)) return rest[0] >= "5"
    return mode === "halfExpand" || (mode === "halfEven" && /[13579]$/.test(kept))
  }

  // Gives the whole and the fraction digits of a rounded decimal.
  function round({ digits, point }, o, negative) {
    let places = o.maximumFractionDigits
    if (o.maximumSignificantDigits) places = o.maximumSignificantDigits - point
    else if (o.brief) places = Math.max(0, 2 - point)
    const count = point + places
    let kept = digits.slice(0, Math.max(0, count)).padEnd(count, "0")
    const rest = count < 0 ? `0${digits}` : digits.slice(count)
    if (roundsUp(o.roundingMode, negative, kept, rest)) kept = `${BigInt(kept) + 1n}`
    kept = places < 0 ? kept + "0".repeat(-places) : kept.padStart(places + 1, "0")
    const split = kept.length - Math.max(0, places)
    return [kept.slice(0, split).replace(/^0+(?=.)/, ""), kept.slice(split).replace(/0+$/, "")]
  }

  function layOut([whole, fraction], o) {
    let least = o.minimumFractionDigits
    if (o.minimumSignificantDigits) {
      const significant = (whole + fraction).replace(/^0+/, "").length || 1
      least = fraction.length + o.minimumSignificantDigits - significant
    }
    const decimals = fraction === "" && o.trailingZeroDisplay === "stripIfInteger" ? "" : fraction.padEnd(least, "0")
    let integer = whole.padStart(o.minimumIntegerDigits, "0")
    if (o.useGrouping && integer.length > (o.useGrouping === "min2" ? 4 : 3))
      integer = integer.replace(/\B(?=(\d{3})+$)/g, ",")
    return decimals ? `${integer}.${decimals}` : integer
  }

  function formatFinite(magnitude, o, negative) {
    const { digits, point } = decimalOf(magnitude)
    const shift = o.style === "percent" && digits !== "0" ? 2 : 0
    const scaled = (scale) => round({ digits, point: point + shift - 3 * scale }, o, negative)
    if (o.notation === "standard") return layOut(scaled(0), o)
    let scale = Math.min(4, Math.max(0, Math.floor((point - 1) / 3)))
    if (scale < 4 && scaled(scale)[0].length > 3) scale++
    return layOut(scaled(scale), o) + SCALES[o.compactDisplay][scale]
  }

  function format(given, o) {
    if (typeof given === "string" && given.replace(/\D/g, "").length > 17)
      unsupported("Formatting a long decimal string")
    const value = typeof given === "bigint" ? given : Number(given)
    const negative = value < 0 || Object.is(value, -0)
    const magnitude = negative ? -value : value
    let body = Number.isNaN(value) ? "NaN" : "∞"
    if (magnitude < Number.POSITIVE_INFINITY) body = formatFinite(magnitude, o, negative)
    const zero = !/[1-9∞]/.test(body)
    const [plus, minus] = {
      auto: ["", "-"],
      always: ["+", "-"],
      never: ["", ""],
      exceptZero: zero ? ["", ""] : ["+", "-"],
      negative: ["", zero ? "" : "-"],
    }[o.signDisplay]
    return (negative ? minus : plus) + (o.symbol ?? "") + body + (o.style === "percent" ? "%" : "")
  }

  // Like the other Intl classes from before ES2015, it works without `new`.
  function NumberFormat(locales, options) {
    const resolved = resolve(locales, options)
    return Object.create(NumberFormat.prototype, { format: { value: (value) => format(value, resolved) } })
  }

  const usual = resolve()

  function localize(locales, options) {
    return format(this.valueOf(), locales === undefined && options === undefined ? usual : resolve(locales, options))
  }

  return { NumberFormat, toLocaleString: localize }
}
