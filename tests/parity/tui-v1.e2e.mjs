import { after, before, test } from "node:test"
import { Tour } from "../tui/tour.mjs"

const tour = new Tour()
before(() => tour.start("v1", 200))
after(() => tour.stop())

async function openTree() {
  await tour.tui.press("ctrl+o")
  await tour.tui.sees("Workflows · run 1/1", "x stop")
}

test("D13 the installed package shows a sidebar line for the run", () =>
  tour.tui.sees(/tour 0\/4 agents · \d/, "wf 0/4"))

test("D13 ctrl+o opens a tree whose counts change, and escape sequences do nothing", async () => {
  await openTree()
  await tour.watchCounts()
})

test("D13 enter opens an agent, and the run's parent", () => tour.openAgent(openTree))

test("D13 m messages an agent through the inbox", () => tour.messageAgent())

test("D13 r restarts an agent and x stops it", () => tour.restartAndStopAgent())

test("D13 p pauses the run", () => tour.pause())

test("D13 s saves the run", () => tour.save())

test("D13 the tree shows who waits for a permission, and leads to the prompt", () => tour.resumeAndPermit(openTree))

test("D12 D13 the feed carries the run to its end", () => tour.finish())

test("D13 arrows switch to a run of a thousand agents, at 80 columns", async () => {
  await tour.launchHuge()
  await tour.tui.sees("run 2/2")
  await tour.tui.press("left")
  await tour.browseAndStopHuge()
})

test("D13 q goes back to the session", async () => {
  await tour.tui.press("q")
  await tour.tui.loses("x stop")
  await tour.tui.sees("noted")
})
