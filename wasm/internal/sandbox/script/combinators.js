// parallel and pipeline. `list` checks a list and copies it; `concurrency` reads the options;
// `shift` moves the running code's stage; `drop` reports a throw, and `warn` a mistake.
// Nothing here calls a method that a script could replace.
;(list, concurrency, shift, drop, warn) => {
  const [OwnPromise, OwnTypeError, isArray] = [Promise, TypeError, Array.isArray]

  const gather = (items, limit, run) =>
    new OwnPromise((resolve) => {
      const count = items.length
      let started = 0
      let finished = 0
      let starting = false
      // An item that throws at once finishes inside this loop, which must not recurse.
      const start = () => {
        starting = true
        for (; started < count && started - finished < limit; started++) run(items[started], started, finish)
        starting = false
      }
      const finish = (index, value) => {
        items[index] = value
        if (++finished === count) resolve(items)
        else if (!starting && started < count) start()
      }
      if (count === 0) resolve(items)
      start()
    })

  const isOptions = (value) =>
    typeof value === "object" && value !== null && !isArray(value) && typeof value.then !== "function"

  return {
    async parallel(thunks, ...rest) {
      // lists.map(parallel) passes an index and the array.
      const limit = concurrency(typeof rest[0] === "number" && isArray(rest[1]) ? undefined : rest[0], "parallel")
      return await gather(list(thunks, "parallel"), limit, async (thunk, index, finish) => {
        try {
          // A promise is work already paid for, so it is awaited rather than refused.
          if (typeof thunk !== "function" && typeof thunk?.then !== "function") {
            throw new OwnTypeError(`parallel() takes functions, such as () => agent(...), but item ${index} is not one`)
          }
          if (typeof thunk !== "function" && index >= limit) {
            warn(
              "parallel()'s maxConcurrency cannot hold back promises, which have started. Pass functions, such as () => agent(...).",
            )
          }
          finish(index, await (typeof thunk === "function" ? thunk() : thunk))
        } catch (error) {
          drop(error)
          finish(index, null)
        }
      })
    },

    async pipeline(items, ...stages) {
      const options = isOptions(stages[stages.length - 1]) ? stages[stages.length - 1] : undefined
      if (options) stages.length--
      for (let n = 0; n < stages.length; n++) {
        if (typeof stages[n] !== "function") throw new OwnTypeError(`pipeline() stage ${n + 1} is not a function`)
      }
      return await gather(list(items, "pipeline"), concurrency(options, "pipeline"), async (item, index, finish) => {
        try {
          let value = item
          for (let n = 0; n < stages.length; n++) {
            const stage = stages[n]
            shift(n + 1)
            try {
              value = stage(value, item, index)
            } finally {
              shift(-n - 1)
            }
            value = await value
          }
          finish(index, value)
        } catch (error) {
          drop(error)
          finish(index, null)
        }
      })
    },
  }
}
