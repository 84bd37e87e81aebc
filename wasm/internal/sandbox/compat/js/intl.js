// The Intl object.
;({ library, comparer, graphemes }) => {
  const { localeOf, optionsOf } = library("locale")

  function Collator(locales, options) {
    return Object.create(Collator.prototype, { compare: { value: comparer(locales, options) } })
  }

  class PluralRules {
    #ordinal

    constructor(locales, options) {
      localeOf(locales, ["en-US", "en-GB"])
      const allowed = { type: ["cardinal", "ordinal"], minimumFractionDigits: [0], maximumFractionDigits: [3] }
      this.#ordinal = optionsOf(options, allowed).type === "ordinal"
    }

    select(value) {
      const n = Number(Math.abs(value).toFixed(3))
      if (!this.#ordinal) return n === 1 ? "one" : "other"
      return (Math.floor((n % 100) / 10) !== 1 && [undefined, "one", "two", "few"][n % 10]) || "other"
    }
  }

  class ListFormat {
    #word

    constructor(locales, options) {
      localeOf(locales, ["en-US"])
      const { type, style } = optionsOf(options, {
        type: ["conjunction", "disjunction", "unit"],
        style: ["long", "short"],
      })
      this.#word = { conjunction: style === "long" ? "and" : "&", disjunction: "or" }[type]
    }

    format(list = []) {
      const items = [...list]
      if (items.some((item) => typeof item !== "string")) throw new TypeError("ListFormat takes only strings")
      if (items.length < 2 || !this.#word) return items.join(", ")
      return `${items.slice(0, -1).join(", ")}${items.length > 2 ? "," : ""} ${this.#word} ${items.at(-1)}`
    }
  }

  class RelativeTimeFormat {
    #auto

    constructor(locales, options) {
      localeOf(locales, ["en-US", "en-GB"])
      this.#auto = optionsOf(options, { numeric: ["always", "auto"], style: ["long"] }).numeric === "auto"
    }

    format(value, units) {
      const unit = /^(second|minute|hour|day|week|month|quarter|year)s?$/.exec(units)?.[1]
      const n = Number(value)
      if (!unit || !Number.isFinite(n)) throw new RangeError(`Invalid value or unit: ${value} ${units}`)
      const words = {
        second: [undefined, "now"],
        minute: [undefined, "this minute"],
        hour: [undefined, "this hour"],
        day: ["yesterday", "today", "tomorrow"],
      }[unit] ?? [`last ${unit}`, `this ${unit}`, `next ${unit}`]
      if (this.#auto && words[n + 1]) return words[n + 1]
      const count = Math.abs(n).toLocaleString()
      const span = `${count} ${unit}${count === "1" ? "" : "s"}`
      return n < 0 || Object.is(n, -0) ? `${span} ago` : `in ${span}`
    }
  }

  class Segmenter {
    constructor(_locales, options) {
      optionsOf(options, { granularity: ["grapheme"] })
    }

    segment(text) {
      const input = `${text}`
      return {
        *[Symbol.iterator]() {
          let index = 0
          for (const { length } of graphemes(input)) {
            yield { segment: input.slice(index, index + length), index, input }
            index += length
          }
        },
      }
    }
  }

  const classes = {
    Collator,
    PluralRules,
    ListFormat,
    RelativeTimeFormat,
    Segmenter,
    get NumberFormat() {
      return library("numbers").NumberFormat
    },
    get DateTimeFormat() {
      return library("dates").DateTimeFormat
    },
  }
  return { Intl: classes }
}
