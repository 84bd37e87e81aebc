export const meta = {
  name: "audit",
  description: "Read some files once, then check them against each rule in a list",
  argsSchema: {
    type: "object",
    required: ["files", "rules"],
    properties: {
      files: { type: "string", minLength: 1, description: "A glob, such as src/**/*.ts" },
      rules: { type: "string", minLength: 1, description: "The path of a file with one rule on each line that starts with '- '" },
    },
  },
  phases: [
    { title: "Read", detail: "one agent reads every file" },
    { title: "Judge", detail: "one fork of it per rule" },
  ],
}

const BREACHES = {
  type: "object",
  required: ["breaches"],
  properties: {
    breaches: {
      type: "array",
      items: {
        type: "object",
        required: ["file", "line", "why"],
        properties: { file: { type: "string" }, line: { type: "integer" }, why: { type: "string" } },
      },
    },
  },
}

phase("Read")
const [files, page] = await Promise.all([glob(args.files), readFile(args.rules)])
if (files.length === 0) throw new Error(`No file matches ${args.files}.`)
if (page === null) throw new Error(`There is no file ${args.rules}.`)
const rules = [...page.matchAll(/^- +(.+)/gm)].map((match) => match[1])
if (rules.length === 0) throw new Error(`No line of ${args.rules} starts with "- ".`)

if (files.length * rules.length > 100) {
  const answer = await ask(`Check ${files.length} files against ${rules.length} rules?`, { options: ["No", "Yes"] })
  if (answer !== "Yes") return { skipped: true }
}

const read = await agent(`Read each of these files in full, then reply "done".\n${files.join("\n")}`, {
  label: "read the files",
  thread: "reader",
  tools: ["read", "grep"],
  retries: 1,
})
if (!read) throw new Error("The files could not be read.")

// Each fork has the files in its history already, and none sees another's verdict.
phase("Judge")
const outcomes = await parallel(
  rules.map((rule) => () =>
    agent(`Where do the files that you read break this rule? ${rule}`, {
      label: rule,
      fork: "reader",
      schema: BREACHES,
      timeoutMs: 10 * 60_000,
      retries: 1,
      detail: true,
    }),
  ),
  { maxConcurrency: 8 },
)

return rules.map((rule, i) =>
  outcomes[i]?.ok ? { rule, breaches: outcomes[i].value.breaches } : { rule, notChecked: outcomes[i]?.error.message ?? "it did not start" },
)
