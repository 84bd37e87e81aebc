export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

/** Takes `count` measurements, one after another. */
export async function repeat(count, measure) {
  const results = []
  while (results.length < count) results.push(await measure())
  return results
}

/** The median of each field. */
export const medians = (results) =>
  Object.fromEntries(Object.keys(results[0]).map((key) => [key, median(results.map((result) => result[key]))]))

/** Calls `sample` each millisecond with the time since the last call. Returns a function that stops it. */
export function everyTick(sample) {
  let last = performance.now()
  const timer = setInterval(() => {
    const gap = performance.now() - last
    sample(gap)
    last = performance.now()
  }, 1)
  return () => clearInterval(timer)
}
