import fs from "node:fs"

/** Resident pages of the executable are left out: opencode has them already. It needs Linux. */
export const privateMB = (pid = "self") =>
  (fs.readFileSync(`/proc/${pid}/status`, "latin1").match(/RssAnon:\s*(\d+)/)[1] * 1024) / 1e6

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

/** Takes `count` measurements, one after another. */
export async function repeat(count, measure) {
  const results = []
  while (results.length < count) results.push(await measure())
  return results
}

/** The median of each field, and in `spread` its least and greatest value. */
export function medians(results) {
  const each = (summary) =>
    Object.fromEntries(Object.keys(results[0]).map((key) => [key, summary(results.map((result) => result[key]))]))
  return { ...each(median), spread: each((values) => [Math.min(...values), Math.max(...values)]) }
}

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
