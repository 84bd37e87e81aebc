// weft report in headless Chromium, on runs that weft dry-run makes.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { test } from "node:test"
import { dryRun, open, scratch } from "./pages.mjs"

const TWO_PHASES = `phase("Find")
  await parallel(["first", "second"].map((label) => () => agent("Do the " + label, { label })))
  phase("Check")
  await agent("Break", { label: "broken" })
  return { done: true }`

const MOCK = [
  { match: "Break", fail: "the provider said no", delayMs: 20_000 },
  { match: "Do", reply: "it is\n  done", delayMs: 10_000, tokens: 1500 },
]

test("W14 bars show queued and running time, by phase", async (t) => {
  const page = await open(t, dryRun(TWO_PHASES, { mock: MOCK, flags: ["--concurrency", "1"] }))
  const quarters = async (agent, kind) => {
    const track = await page.locator(`${agent} .track`).boundingBox()
    const bar = await page.locator(`${agent} .bar.${kind}`).boundingBox()
    return [bar.x - track.x, bar.width].map((pixels) => Math.round((4 * pixels) / track.width))
  }
  assert.deepEqual(await quarters("#agent-1", "queued"), [0, 1])
  assert.deepEqual(await quarters("#agent-1", "completed"), [1, 1])
  assert.deepEqual(await quarters("#agent-2", "failed"), [2, 2])
  assert.deepEqual(await page.locator(".phase strong").allInnerTexts(), ["Find", "Check"])
  assert.match(await page.innerText("#agent-1"), /second\s+10s\s+10s\s+1\.5k\s+\$/)

  await page.click("#agent-0 summary")
  assert.deepEqual(await page.locator("#agent-0 pre:visible").allInnerTexts(), ["Do the first", "it is\n  done"])
  await page.click("#failures a")
  assert.match(await page.innerText("#agent-2"), /the provider said no/)
})

test("W14 a resumed run marks what it reused, and a failed one says why", async (t) => {
  const first = dryRun(TWO_PHASES, { mock: MOCK })
  const edited = TWO_PHASES.replace("return { done: true }", 'throw new Error("gave up")')
  const page = await open(t, dryRun(edited, { mock: MOCK, flags: ["--resume", first] }))
  assert.equal(await page.locator(".agent .badge.cached").count(), 2)
  assert.match((await page.locator(".notice").allInnerTexts()).join(), /gave up.*2 reused, 1 ran/s)
})

test("W14 markup stays text everywhere", async (t) => {
  const evil = `"'></title></pre></script><u id=x><img src=x onerror=alert(1)>&amp;`
  const body = `phase(args); log(args); await agent(args, { label: args }); await agent("fail")
    await parallel([() => { throw new Error(args) }]); return args`
  const mock = [{ prompt: "fail", fail: evil }, { reply: evil }]
  const meta = { description: evil, phases: [{ title: evil, detail: evil, model: evil }] }
  const page = await open(t, dryRun(body, { meta, mock, flags: ["--args", JSON.stringify(evil)] }))
  assert.equal(await page.locator("u, img, body script:not(:last-child)").count(), 0)
  assert.deepEqual(await page.locator("#agent-0 pre").allTextContents(), [evil, evil])
  for (const place of ["header", ".phase strong", "#agent-0 summary", "#agent-1 pre", "#failures", ".file"])
    assert.ok((await page.locator(place).first().textContent()).includes(evil), place)
})

test("W14 a thousand agents can be searched and filtered", async (t) => {
  const body = `await parallel(Array.from({ length: 1000 }, (_, i) => () => agent("Item " + i + ".", { label: "检查 🚀 " + i })))`
  const mock = [{ match: "99.", fail: "no" }, { match: "777.", reply: "a Needle" }, { delayMs: 1000 }]
  const page = await open(t, dryRun(body, { mock }), { viewport: { width: 400, height: 800 } })
  const shown = () => page.locator(".agent:not([hidden])").count()
  assert.equal(await shown(), 1000)
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 400)
  await page.selectOption("#status", "failed")
  assert.equal(await shown(), 10)
  await page.selectOption("#status", "")
  await page.fill("#search", "needle")
  assert.match(await page.locator(".agent:visible").innerText(), /#777 检查 🚀 777/)
})

test("W25 thousands of errands are folded away from the agents, and their text stays text", async (t) => {
  const evil = "</pre><img src=x onerror=alert(1)>"
  fs.writeFileSync(path.join(scratch, "evil.txt"), `${evil}\x1b\u202e`)
  const body = `phase("Read"); await readFile("evil.txt")
    await parallel(Array.from({ length: 3000 }, (_, i) => () => readFile("missing-" + i + ".txt")))
    await shell(args); await agent("Judge", { label: "judge" })`
  const page = await open(t, dryRun(body, { flags: ["--args", JSON.stringify(evil)] }))
  assert.match(await page.innerText(".facts"), /Agents\s+1\s.*Errands\s+3002/s)
  assert.equal(await page.locator(".agent:visible").count(), 21)
  assert.match(await page.innerText(".errands > summary"), /2982 more errands: 2982 readFile/)
  assert.match(await page.textContent(".errands > p"), /982 of them are not on this page/)
  assert.equal(await page.locator("img").count(), 0)
  assert.deepEqual(await page.locator("#agent-0 pre").allTextContents(), ["evil.txt", evil])
  assert.equal(await page.locator("#agent-3001 pre").first().textContent(), evil)
  await page.fill("#search", "missing-777.")
  assert.match(await page.locator(".agent:visible").innerText(), /#778 readFile missing-777/)
})

/** WCAG's relative luminance of a computed colour. */
function luminance(color) {
  const [r, g, b] = color.match(/\d+/g).map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4)
  return 0.2126 * r + 0.7152 * g + 0.0722 * b
}

for (const colorScheme of ["light", "dark"]) {
  test(`W14 text is readable in the ${colorScheme} scheme`, async (t) => {
    const page = await open(t, dryRun(TWO_PHASES, { mock: MOCK }), { colorScheme })
    const ground = luminance(await page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert.equal(ground > 0.5, colorScheme === "light")
    const colors = await page.$$eval("main *", (all) => all.map((element) => getComputedStyle(element).color))
    for (const color of new Set(colors)) {
      const [low, high] = [ground, luminance(color)].sort((a, b) => a - b)
      assert.ok((high + 0.05) / (low + 0.05) >= 4.5, color)
    }
  })
}
