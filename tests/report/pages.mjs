// Reports for tests: a file's tests share one browser and one folder.
import assert from "node:assert/strict"
import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { after } from "node:test"
import { dryRunIn, launch, writeReport } from "./support.mjs"

const browser = await launch()
export const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "weft-report-"))
after(async () => {
  await browser.close()
  fs.rmSync(scratch, { recursive: true })
})

export const dryRun = (body, settings) => dryRunIn(scratch, body, settings)

/** Opens a run's report. The test fails if the page makes a request, logs an error or opens a dialog. */
export async function open(t, runId, { env, ...options } = {}) {
  const url = writeReport(scratch, runId, env)
  const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"], ...options })
  const trouble = []
  page.on("request", (request) => request.url() === url || trouble.push(request.url()))
  for (const event of ["console", "pageerror", "dialog"]) page.on(event, (what) => trouble.push(what))
  t.after(async () => {
    await page.close()
    assert.deepEqual(trouble, [])
  })
  await page.goto(url)
  return page
}

/** Presses the first copy button in a place, and gives what the clipboard then holds. */
export async function copied(page, place) {
  const button = page.locator(`${place} button`).first()
  await button.click()
  await button.getByText("Copied").waitFor()
  return page.evaluate("navigator.clipboard.readText()")
}

/** The indexes of the rows that can be seen. */
export const rowsOf = (page) =>
  page.$$eval(".agent", (rows) => rows.filter((row) => row.checkVisibility()).map((row) => Number(row.id.slice(6))))

/** What makes a page unreadable at its width: a sideways scroll, axis labels that overlap, and cells that spill. */
export const flawsOf = (page) =>
  page.evaluate(() => {
    const seen = (selector) => [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility())
    const ticks = seen(".axis b").map((tick) => tick.getBoundingClientRect())
    return [
      document.documentElement.scrollWidth > innerWidth && "it scrolls sideways",
      ticks.some((tick, i) => i > 0 && tick.left < ticks[i - 1].right) && "axis labels overlap",
      ...seen(".row > span:nth-child(n + 3), .name, .rankings li > :last-child")
        .filter((cell) => cell.scrollWidth > cell.clientWidth + 1)
        .map((cell) => `${cell.textContent} spills`),
    ].filter(Boolean)
  })
