// What a reader does with a report: search, copy, tab through it, and look for what went wrong.
import assert from "node:assert/strict"
import { test } from "node:test"
import { copied, dryRun, flawsOf, open, rowsOf } from "./pages.mjs"

const fanOut = (count, options) =>
  `await parallel(Array.from({ length: ${count} }, (_, i) => () => agent("Item " + i + ".", ${options})))`

test("W45 the search reads a call's own text, a field at a time", async (t) => {
  const body = `await agent("alpha", { label: "left" }); await agent("beta", { label: "right" })`
  const mock = [{ prompt: "alpha", reply: "ok", tokens: 10 }, { reply: "the usage of this prompt" }]
  const page = await open(t, dryRun(body, { mock }))
  for (const [wanted, rows] of Object.entries({
    ...{ usage: [1], PROMPT: [1], "#0": [0], alpha: [0] },
    ...{ label: [], result: [], copy: [], tokens: [], duration: [], alphaok: [], "alpha ok": [], "0 left": [] },
  })) {
    await page.fill("#search", wanted)
    assert.deepEqual(await rowsOf(page), rows, wanted)
  }
})

test("W45 a filter's count agrees with its rows, and the folds come back afterwards", async (t) => {
  const body = `${fanOut(1000, '{ phase: "P" + (i % 4) }')}
    phase("P0"); await parallel(Array.from({ length: 40 }, (_, i) => () => readFile(i + "99.")))`
  const page = await open(t, dryRun(body, { mock: [{ match: "99.", fail: "no" }, {}] }))
  for (const phase of await page.locator(".phase > summary").all()) await phase.click()
  await page.fill("#search", "99.")
  assert.equal((await rowsOf(page)).length, 50)
  assert.equal(await page.innerText("#shown"), "50 of 1040 rows")
  assert.deepEqual(await page.locator(".phase:visible strong").allInnerTexts(), ["P0", "P3"])
  await page.fill("#search", "")
  assert.deepEqual(await rowsOf(page), [])
  assert.match(await page.innerText("#failures li"), /^10 agents \(#99 .* and 5 more\): no$/)
  await page.click("#failures a:last-of-type")
  await page.locator("#agent-499[open] > summary:focus").waitFor()
  await page.waitForFunction(() => Math.abs(document.activeElement.getBoundingClientRect().y - 100) < 80)
})

test("W45 a phase shows its working time, and calls its span a span", async (t) => {
  const page = await open(t, dryRun(fanOut(3, "{}"), { mock: [{ delayMs: 10_000 }] }))
  assert.match(await page.innerText(".phase > summary"), /30s.*over a span of 10s/s)
})

test("W45 a phone shows both ends of each label, and an axis that can be read", async (t) => {
  const label = '"packages/storefront/src/components/checkout/payment/File" + i + ".tsx"'
  const mock = [
    { match: "3.", fail: "x".repeat(300) },
    { delayMs: 1_300_000, tokens: 1_500_000 },
  ]
  const page = await open(t, dryRun(fanOut(20, `{ label: ${label} }`), { mock, flags: ["--concurrency", "2"] }))
  await page.click("#agent-0 summary")
  for (const width of [320, 390, 700, 901, 1400]) {
    await page.setViewportSize({ width, height: 700 })
    assert.deepEqual(await flawsOf(page), [], `${width} px`)
    assert.equal(await page.innerText("#agent-7 .name > :nth-child(2)"), "/payment/File7.tsx")
  }
})

for (const width of [390, 1200])
  test(`W45 the row that has the focus is in sight, at ${width} px`, async (t) => {
    const page = await open(t, dryRun(fanOut(300, "{}")), { viewport: { width, height: 400 } })
    await page.focus("#agent-79 summary")
    for (let i = 78; i > 30; i--) {
      await page.keyboard.press("Shift+Tab")
      const [row, axis] = [
        await page.locator(`#agent-${i} :focus`).boundingBox(),
        await page.locator(".axis").boundingBox(),
      ]
      assert.ok(row.y >= axis.y + axis.height && row.y + row.height <= 400, `#${i} is at ${row.y}`)
    }
    await page.keyboard.press("Enter")
    assert.ok(await page.isVisible("#agent-31 .record"))
    await page.keyboard.press("/")
    await page.keyboard.type("item 7.")
    assert.deepEqual(await rowsOf(page), [7])
    for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key)
    await page.locator("#script > summary:focus").waitFor()
  })

test("W45 Copy gives the exact text, and the page says when it shows another", async (t) => {
  const odd = `\ufeff\none\r\n\x1b[31mtwo\x1b[0m\0 \u202e界 ${"long ".repeat(30_000)}`
  const page = await open(t, dryRun("return await agent('\\n plain\\n')", { mock: [{ reply: odd }] }))
  assert.equal(await copied(page, "#result"), odd)
  assert.match(await page.innerText("#result"), /control characters are not shown.*one\ntwo 界/s)
  assert.ok((await page.locator("#result pre").boundingBox()).height > 500)
  await page.click("#agent-0 summary")
  assert.equal(await copied(page, "#agent-0"), "\n plain\n")
  assert.equal(await page.locator("#agent-0 .copy small").count(), 1)
})

test("W45 items that one error dropped take one line", async (t) => {
  const body = `await pipeline(Array(300).fill(null), (item) => item.name)
    await parallel([() => { throw new Error("another") }])`
  const page = await open(t, dryRun(body))
  const [first, second, ...others] = await page.locator("#failures li").allInnerTexts()
  assert.match(first, /^300 dropped items: TypeError/)
  assert.match(second, /^1 dropped item: Error: another/)
  assert.deepEqual(others, [])
})

test("W45 a run that threw shows the whole error, and its line in the numbered script", async (t) => {
  const body = '\r\nawait agent("a")\r\n\r\nthrow new Error("first line\\nsecond line")\r\n'
  const page = await open(t, dryRun(body, { mock: [{ fail: "one\ntwo" }] }))
  assert.match(await page.innerText("#error pre"), /Error: first line\nsecond line\n +at .*script\.js:5:/)
  await page.click("#error a")
  assert.match(await page.innerText("#line-5.threw:target"), /^throw new Error/)
  assert.match(await page.$eval("#line-5", (line) => getComputedStyle(line, "::before").content), /counter\(line\)/)
  assert.ok((await copied(page, "#script")).endsWith(body))
  assert.match(await page.innerText("#failures"), /: one …/)
})
