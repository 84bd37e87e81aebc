import { after, before, test } from "node:test"
import { gate } from "../e2e/wait.mjs"
import { Tour } from "../tui/tour.mjs"

const tour = new Tour()
before(() => tour.start("v2", 200))
after(() => tour.stop())

async function openTree() {
  await tour.tui.leader("o", "x stop")
  await tour.tui.sees("Workflows · this session", "x stop")
}

test("X14 the installed package shows the run in the prompt footer", () => tour.tui.sees("wf tour 0/4 · 0 · $0.00"))

test("X15 /wf opens a tree whose counts change, and escape sequences do nothing", async () => {
  await tour.tui.press("/wf")
  await tour.tui.sees("Workflow runs")
  await tour.tui.press("enter")
  await tour.watchCounts()
})

test("X19 rows show each agent's model", () => tour.tui.sees(/#0 quick fake\/m1/, /#2 doomed fake\/m1/))

test("X15 arrows fold, and a widens to the location", async () => {
  await tour.tui.press("home", "left")
  await tour.tui.loses("#0 quick")
  await tour.tui.press("right", "a")
  await tour.tui.sees("#0 quick", "Workflows · all sessions")
  await tour.tui.press("a")
})

test("X15 enter opens an agent, whose session shows its parent's tree", () => tour.openAgent(openTree))

test("X15 m messages an agent", () => tour.messageAgent())

test("P73 X15 r restarts an agent and x stops it", () => tour.restartAndStopAgent())

test("X15 leader j messages an agent from anywhere", async () => {
  await tour.tui.leader("j", "Message an agent")
  await tour.confirm("Message an agent")
  await tour.answer("Message to #3", "carry on")
  await tour.select(3)
  await tour.tui.sees("messages: 1")
})

test("X15 p pauses the run", () => tour.pause())

test("X15 s saves the run", () => tour.save())

test("P63 X15 the tree shows who waits for a permission, and leads to the prompt", () => tour.resumeAndPermit(openTree))

test("X16 a toast says that the run finished", () => tour.finish("Workflow tour completed"))

test("X15 a thousand agents at 80 columns", async () => {
  await tour.launchHuge()
  await tour.tui.sees("wf huge 1/1000")
  await tour.tui.press("g")
  await tour.browseAndStopHuge()
})

test("X14 the home footer counts the running workflows", async () => {
  tour.host.model.on("Linger", { hold: gate() })
  await tour.chat.launch('await agent("Linger")')
  await tour.tui.press("q")
  await tour.tui.loses("x stop")
  await tour.tui.leader("n", "wf 1 running")
})

test("P53 a workflow that was saved since the start is in the slash list", async () => {
  await tour.tui.press("/tour-s")
  await tour.tui.sees("/tour-saved")
})
