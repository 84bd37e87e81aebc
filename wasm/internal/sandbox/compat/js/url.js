// URL and URLSearchParams. Go parses URLs.
;({ parseURL, decodeUTF8 }) => {
  const text = (value) => `${value}`.toWellFormed()

  const encode = (value) =>
    encodeURIComponent(value)
      .replace(/[!'()~]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`)
      .replaceAll("%20", "+")

  const decode = (value) =>
    value
      .replaceAll("+", " ")
      .replace(/(?:%[0-9a-f]{2})+/gi, (run) =>
        decodeUTF8(Uint8Array.from(run.slice(1).split("%"), (hex) => Number.parseInt(hex, 16))),
      )

  const parseQuery = (query) =>
    query
      .replace(/^\?/, "")
      .split("&")
      .filter(Boolean)
      .map((pair) => {
        const [name, ...value] = pair.split("=")
        return [decode(name), decode(value.join("="))]
      })

  let link // (params, query, onChange): ties a URL's searchParams to it

  class URLSearchParams {
    #pairs
    #onChange

    static {
      link = (params, query, onChange) => {
        params.#pairs = parseQuery(query)
        params.#onChange = onChange
      }
    }

    constructor(init) {
      if (typeof init !== "object" || init === null) {
        this.#pairs = parseQuery(text(init ?? ""))
        return
      }
      this.#pairs = Array.from(init[Symbol.iterator] ? init : Object.entries(init), (pair) => {
        const parts = typeof pair === "object" ? Array.from(pair, text) : []
        if (parts.length !== 2) throw new TypeError("Each query pair must be an iterable [name, value] tuple")
        return parts
      })
    }

    #matches(name, value) {
      return (pair) => pair[0] === text(name) && (value === undefined || pair[1] === text(value))
    }

    #changed() {
      this.#onChange?.(this.toString())
    }

    get size() {
      return this.#pairs.length
    }

    get(name) {
      return this.getAll(name)[0] ?? null
    }

    getAll(name) {
      return this.#pairs.filter(this.#matches(name)).map((pair) => pair[1])
    }

    has(name, value) {
      return this.#pairs.some(this.#matches(name, value))
    }

    append(name, value) {
      this.#pairs.push([text(name), text(value)])
      this.#changed()
    }

    set(name, value) {
      const matches = this.#matches(name)
      const first = this.#pairs.find(matches)
      if (!first) return this.append(name, value)
      first[1] = text(value)
      this.#pairs = this.#pairs.filter((pair) => pair === first || !matches(pair))
      this.#changed()
    }

    delete(name, value) {
      const matches = this.#matches(name, value)
      this.#pairs = this.#pairs.filter((pair) => !matches(pair))
      this.#changed()
    }

    sort() {
      this.#pairs.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0))
      this.#changed()
    }

    forEach(callback, self) {
      for (const [name, value] of this) callback.call(self, value, name, this)
    }

    *entries() {
      for (let i = 0; i < this.#pairs.length; i++) yield [...this.#pairs[i]]
    }

    keys() {
      return this.entries().map((pair) => pair[0])
    }

    values() {
      return this.entries().map((pair) => pair[1])
    }

    [Symbol.iterator]() {
      return this.entries()
    }

    toString() {
      return this.#pairs.map((pair) => pair.map(encode).join("=")).join("&")
    }

    get [Symbol.toStringTag]() {
      return "URLSearchParams"
    }
  }

  const tryParse = (url, base) => parseURL(text(url), base === undefined ? base : text(base))

  function mustParse(url, base) {
    const parts = tryParse(url, base)
    if (parts) return parts
    throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: text(url) })
  }

  class URL {
    #parts
    #params

    static {
      for (const part of "href protocol username password host hostname port pathname search hash".split(" ")) {
        Object.defineProperty(URL.prototype, part, {
          enumerable: true,
          configurable: true,
          get() {
            return this.#parts[part]
          },
          set(value) {
            if (part === "href") this.#parts = mustParse(value)
            else this.#set(part, text(value))
            if (this.#params) this.#link()
          },
        })
      }
    }

    constructor(url, base) {
      this.#parts = mustParse(url, base)
    }

    static canParse(url, base) {
      return tryParse(url, base) !== null
    }

    static parse(url, base) {
      return URL.canParse(url, base) ? new URL(url, base) : null
    }

    #set(part, value) {
      this.#parts = parseURL(this.href, undefined, part, value) ?? this.#parts
    }

    #link() {
      link(this.#params, this.search, (query) => this.#set("search", query))
    }

    get searchParams() {
      if (!this.#params) {
        this.#params = new URLSearchParams()
        this.#link()
      }
      return this.#params
    }

    get origin() {
      if (this.protocol === "blob:" && /^https?:/.test(this.pathname)) return URL.parse(this.pathname)?.origin ?? "null"
      return /^(https?|wss?|ftp):$/.test(this.protocol) ? `${this.protocol}//${this.host}` : "null"
    }

    toString() {
      return this.href
    }

    toJSON() {
      return this.href
    }

    get [Symbol.toStringTag]() {
      return "URL"
    }
  }

  return { URL, URLSearchParams }
}
