// A run that edits code in a dirty repository, in which much of what a view has to show happens.
import { script } from "./chat.mjs"
import { refuse } from "./model.mjs"
import { gate } from "./wait.mjs"

const FOLDER = "packages/storefront/src/components/checkout/payment"

/** Each file's agent does what its name says. The last ones wait in the queue. */
export const NAMES = ["edited", "repaired", "refused", "stuck", "asking", "steered", "late-1", "late-2", "late-3"]
export const fileOf = (name) => `${FOLDER}/${name}.ts`

export const files = Object.fromEntries(NAMES.map((name) => [fileOf(name), `// ${name}\nexport const api = "old"\n`]))

export const SCRIPT = script(
  `phase("Migrate")
const checked = (file) => ({ isolation: "worktree", merge: true, repair: 1, verifyDiff: { check: "grep new " + file } })
const done = await parallel(args.map((file, i) => () => agent("Migrate " + file, { label: file, ...(i === 1 && checked(file)) })))
return { migrated: done.filter(Boolean).length, notes: "All of the payment components now use the new API. ".repeat(6) + "THE END" }`,
  { name: "migrate", description: "Move each component to the new API" },
)

export const input = { script: SCRIPT, args: NAMES.map(fileOf) }

/** The chat's rules: a greeting needs the user's leave. */
export const rulesFor = ({ dialect }) => [{ action: dialect.tools.shell, resource: "echo *", effect: "ask" }]

/** Teaches the model, and gives the gates that hold the agents of those names. */
export function teach(host) {
  const gates = { stuck: gate(), asking: gate(), steered: gate() }
  const write = (name, api) => host.write(fileOf(name), `// ${name}\nexport const api = "${api}"\n`)
  const steps = {
    edited: [write("edited", "new"), { text: "Done.\r\n\x1b[32mAll green\x1b[0m", usage: { input: 90_000 } }],
    repaired: [write("repaired", "wrong"), "Done, I think.", write("repaired", "new"), "Now it is done."],
    refused: [refuse(400, "bad_request", "The request was refused")],
    stuck: [{ text: "Let me think", hold: gates.stuck }],
    steered: [{ text: "Reading the file", hold: gates.steered }, "As you say."],
    asking: [host.shell("echo hello"), "Greeted."],
  }
  for (const name of NAMES)
    host.model.on(`Migrate ${fileOf(name)}`, async ({ step }) => {
      if (name === "asking") await gates.asking
      return steps[name]?.[step] ?? "Nothing to change."
    })
  return gates
}
