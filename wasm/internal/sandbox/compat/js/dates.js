// Intl.DateTimeFormat and the toLocale…String methods of Date, in US English and UTC.
;({ library }) => {
  const { unsupported, localeOf, optionsOf } = library("locale")
  const MONTHS = "January February March April May June July August September October November December".split(" ")
  const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ")
  const NUMERIC = [undefined, "numeric", "2-digit"]
  const STYLES = [undefined, "full", "long", "medium", "short"]
  const OPTIONS = {
    weekday: [undefined, "long", "short"],
    year: NUMERIC,
    month: [...NUMERIC, "long", "short"],
    day: NUMERIC,
    hour: NUMERIC,
    minute: NUMERIC,
    second: NUMERIC,
    hour12: [undefined, true, false],
    hourCycle: [undefined, "h12", "h23"],
    timeZone: ["UTC", "utc", "Etc/UTC"],
    timeZoneName: [undefined, "short"],
    dateStyle: STYLES,
    timeStyle: STYLES.filter((style) => style !== "full"),
    era: [undefined],
    dayPeriod: [undefined],
    fractionalSecondDigits: [undefined],
    calendar: ["gregory"],
    numberingSystem: ["latn"],
  }
  const DATE = { year: "numeric", month: "numeric", day: "numeric" }
  const TIME = { hour: "numeric", minute: "numeric", second: "numeric" }
  const DATE_STYLES = {
    full: { ...DATE, month: "long", weekday: "long" },
    long: { ...DATE, month: "long" },
    medium: { ...DATE, month: "short" },
    short: { ...DATE, year: "2-digit" },
  }
  const TIME_STYLES = { long: { ...TIME, timeZoneName: "short" }, medium: TIME, short: { ...TIME, second: undefined } }

  const hasDate = (o) => Boolean(o.weekday || o.year || o.month || o.day)
  const hasTime = (o) => Boolean(o.hour || o.minute || o.second)
  const two = (n) => `${n}`.padStart(2, "0")
  const number = (n, style) => (style === "2-digit" ? two(n % 100) : `${n}`)
  const name = (word, style) => (style === "short" ? word.slice(0, 3) : word)

  // `defaults` are the fields to show when `isGiven` finds none.
  function resolve(locales, given, isGiven, defaults) {
    localeOf(locales, ["en-US"])
    const o = optionsOf(given, OPTIONS)
    if (o.dateStyle || o.timeStyle) {
      if (hasDate(o) || hasTime(o) || o.timeZoneName)
        throw new TypeError("dateStyle and timeStyle cannot be used with other fields")
      Object.assign(o, DATE_STYLES[o.dateStyle], TIME_STYLES[o.timeStyle])
    }
    if (!isGiven(o)) Object.assign(o, defaults)
    const gap = (o.year && o.day && !o.month) || (o.weekday && (o.month || o.year ? !o.day : o.day))
    if (gap || (hasTime(o) && (!o.hour || (o.second && !o.minute)))) unsupported("This combination of date fields")
    return o
  }

  function formatDate(date, o) {
    const weekday = o.weekday && name(DAYS[date.getUTCDay()], o.weekday)
    const day = o.day && number(date.getUTCDate(), o.day)
    const year = o.year && number(date.getUTCFullYear(), o.year)
    const join = (separator, ...parts) => parts.filter(Boolean).join(separator)
    if (o.month !== "long" && o.month !== "short") {
      return join(", ", weekday, join("/", o.month && number(date.getUTCMonth() + 1, o.month), day, year))
    }
    const month = name(MONTHS[date.getUTCMonth()], o.month)
    return day ? join(", ", weekday, `${month} ${day}`, year) : join(" ", month, year)
  }

  function formatTime(date, o) {
    const hours = date.getUTCHours()
    const rest = (o.minute ? `:${two(date.getUTCMinutes())}` : "") + (o.second ? `:${two(date.getUTCSeconds())}` : "")
    if (!(o.hour12 ?? o.hourCycle !== "h23")) return two(hours) + rest
    return `${number(hours % 12 || 12, o.hour)}${rest} ${hours < 12 ? "AM" : "PM"}`
  }

  function format(date, o) {
    if (date.getUTCFullYear() < 1) unsupported("A date before the year 1")
    const time = [hasTime(o) && formatTime(date, o), o.timeZoneName && "UTC"].filter(Boolean).join(" ")
    if (!hasDate(o) || !time) return time || formatDate(date, o)
    const weekdayAlone = o.weekday && !o.day
    return formatDate(date, o) + (weekdayAlone ? " " : o.month === "long" ? " at " : ", ") + time
  }

  const hasEither = (o) => hasDate(o) || hasTime(o)

  function DateTimeFormat(locales, options) {
    const resolved = resolve(locales, options, hasEither, DATE)
    function formatValue(value = Date.now()) {
      const date = new Date(Number(value))
      if (Number.isNaN(date.getTime())) throw new RangeError("Invalid time value")
      return format(date, resolved)
    }
    return Object.create(DateTimeFormat.prototype, {
      format: { value: formatValue },
      resolvedOptions: { value: () => ({ ...resolved, locale: "en-US", timeZone: "UTC" }) },
    })
  }

  const method = (isGiven, defaults) =>
    function (locales, options) {
      return Number.isNaN(this.getTime()) ? "Invalid Date" : format(this, resolve(locales, options, isGiven, defaults))
    }

  return {
    DateTimeFormat,
    toLocaleString: method(hasEither, { ...DATE, ...TIME }),
    toLocaleDateString: method(hasDate, DATE),
    toLocaleTimeString: method(hasTime, TIME),
  }
}
