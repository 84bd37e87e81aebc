// `make demo`: examples/review.js in real opencode v2, with a scripted model in place of a real one.
import * as review from "./review.mjs"
import { createHost } from "./rig.mjs"

console.log("Starting opencode v2 with the packed plugin. The model is scripted: no key, no network.")
const host = await createHost("v2")
try {
  await host.serve()
  review.teach(host.model)
  const chat = await host.project({ files: review.files }).chat()

  console.log(`\nThe model calls: workflow ${JSON.stringify(review.input)}`)
  const { runId, status } = await chat.launch(review.input)
  console.log(`It gets "${status}" for ${runId}, and ends its turn.`)

  const notification = await chat.notified(runId)
  console.log(`\n/workflows shows:\n\n${await chat.workflows("")}`)
  console.log(`\nThe model is woken with:\n\n${notification.text}`)
  process.exitCode = notification.status === "completed" ? 0 : 1
} finally {
  await host.stop()
}
