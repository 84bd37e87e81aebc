// Async generators, which goja lacks, with Array.fromAsync and queueMicrotask.
;() => {
  const asyncIteratorPrototype = {
    [Symbol.asyncIterator]() {
      return this
    },
  }

  // The reader has turned the generator's body into an async function in which each
  // `yield x` is `await channel.yield(x)` and each catch begins with `channel.caught(error)`.
  function generator(body) {
    const requests = []
    let started = false
    let finished = false
    let busy = false
    let parked // settles the yield that the body waits at
    let closing // what return() has thrown into the body, until the body ends

    function answer(how, outcome) {
      requests.shift()[how](outcome)
      busy = false
      serve()
    }

    async function finish(work) {
      let how = "resolve"
      let outcome
      try {
        outcome = { value: await work, done: true }
      } catch (error) {
        if (closing && error === closing) return finish(takeClosing())
        how = "reject"
        outcome = error
      }
      finished = true
      answer(how, outcome)
    }

    function takeClosing() {
      const { value } = closing
      closing = undefined
      return value
    }

    function serve() {
      if (busy || requests.length === 0) return
      busy = true
      const { method, value } = requests[0]
      if (started && !finished) return parked({ method, value })
      if (method === "next" && !finished) {
        started = true
        return finish(body(channel))
      }
      finish(method === "throw" ? Promise.reject(value) : method === "return" ? value : undefined)
    }

    const emit = (value) =>
      new Promise((resolve) => {
        parked = resolve
        answer("resolve", { value, done: false })
      })

    function obey({ method, value }) {
      if (method === "next") return value
      if (method === "throw") throw value
      closing = { value }
      throw closing
    }

    const channel = {
      yield: async (value) => obey(await emit(await value)),
      async delegate(iterable) {
        const iterator = (iterable[Symbol.asyncIterator] ?? iterable[Symbol.iterator]).call(iterable)
        for (let request = { method: "next" }; ; ) {
          if (!iterator[request.method]) return obey(request)
          const step = await iterator[request.method](request.value)
          const value = await step.value
          if (step.done) return request.method === "return" ? obey({ method: "return", value }) : value
          request = await emit(value)
        }
      },
      caught(error) {
        if (closing && error === closing) throw error
      },
    }

    const request = (method) => (value) =>
      new Promise((resolve, reject) => {
        requests.push({ method, value, resolve, reject })
        serve()
      })
    return Object.create({
      __proto__: asyncIteratorPrototype,
      [Symbol.toStringTag]: "AsyncGenerator",
      next: request("next"),
      return: request("return"),
      throw: request("throw"),
    })
  }

  async function fromAsync(items, map, self) {
    const result = []
    for await (const item of items[Symbol.asyncIterator] || items[Symbol.iterator] ? items : Array.from(items)) {
      result.push(map ? await map.call(self, item, result.length) : item)
    }
    return result
  }

  function queueMicrotask(callback) {
    if (typeof callback !== "function") throw new TypeError("queueMicrotask() takes a function")
    Promise.resolve().then(() => void callback())
  }

  return { generator, fromAsync, queueMicrotask }
}
