// How long Chromium takes over the report of a large run.
import { dryRunIn, launch, writeReport } from "../report/support.mjs"
import { medians, repeat } from "./figures.mjs"

const MOCK = [
  { match: "99.", fail: "no" },
  { reply: "It reads well. ".repeat(60), delayMs: 1000, tokens: 1500 },
]

function pageOf(folder, count) {
  const body = `for (let from = 0; from < ${count}; from += 500)
    await parallel(Array.from({ length: 500 }, (_, i) => () =>
      agent("Review item " + (from + i) + ". " + "Look closely. ".repeat(30), { label: "src/components/item-" + (from + i) + ".tsx", phase: "Batch " + from })))`
  return writeReport(folder, dryRunIn(folder, body, { mock: MOCK }))
}

/** Runs in the page: sets each search and status in turn, and gives the time until the last is drawn. */
async function draw(steps) {
  const start = performance.now()
  for (const [id, value] of steps) {
    const control = document.getElementById(id)
    control.value = value
    control.dispatchEvent(new Event("input"))
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))
  }
  return performance.now() - start
}

const STEPS = [
  ["search", "item-7"],
  ["search", ""],
  ["status", "failed"],
  ["status", ""],
]

async function visit(browser, url) {
  const page = await browser.newPage()
  const start = performance.now()
  await page.goto(url)
  await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))))
  const times = { open: performance.now() - start, filter: await page.evaluate(draw, STEPS) }
  await page.close()
  return times
}

/** Gives the medians for 1,000 agents and for 10,000, which take turns. */
export async function report(folder) {
  const urls = [1000, 10_000].map((count) => pageOf(folder(), count))
  const browser = await launch()
  const turns = await repeat(5, async () => [await visit(browser, urls[0]), await visit(browser, urls[1])])
  await browser.close()
  return urls.map((_, size) => medians(turns.map((turn) => turn[size])))
}
