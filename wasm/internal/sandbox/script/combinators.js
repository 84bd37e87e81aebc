// parallel and pipeline. `list` checks a list and copies it; `drop` reports a throw.
// Nothing here calls a method that a script could replace.
;(list, drop) => {
  const [OwnPromise, OwnTypeError] = [Promise, TypeError]

  const gather = (items, run) =>
    new OwnPromise((resolve) => {
      let left = items.length
      const finish = (index, value) => {
        items[index] = value
        if (--left === 0) resolve(items)
      }
      if (left === 0) resolve(items)
      for (let index = 0, count = left; index < count; index++) run(items[index], index, finish)
    })

  return {
    async parallel(thunks) {
      return await gather(list(thunks, "parallel"), async (thunk, index, finish) => {
        try {
          // A promise is work already paid for, so it is awaited rather than refused.
          if (typeof thunk !== "function" && typeof thunk?.then !== "function") {
            throw new OwnTypeError(`parallel() takes functions, such as () => agent(...), but item ${index} is not one`)
          }
          finish(index, await (typeof thunk === "function" ? thunk() : thunk))
        } catch (error) {
          drop(error)
          finish(index, null)
        }
      })
    },

    async pipeline(items, ...stages) {
      for (let n = 0; n < stages.length; n++) {
        if (typeof stages[n] !== "function") throw new OwnTypeError(`pipeline() stage ${n + 1} is not a function`)
      }
      return await gather(list(items, "pipeline"), async (item, index, finish) => {
        try {
          let value = item
          for (let n = 0; n < stages.length; n++) {
            const stage = stages[n]
            value = await stage(value, item, index)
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
