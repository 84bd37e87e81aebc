export const meta = {
  name: "review",
  description: "Review files for bugs, and keep the findings that a skeptic cannot refute",
  argsSchema: {
    type: ["array", "string", "object"],
    description: "The paths to review. Without any, the files with uncommitted changes",
    items: { type: "string" },
    properties: { files: { type: ["array", "string"], items: { type: "string" } } },
  },
  phases: [
    { title: "Review", detail: "each file is read for bugs" },
    { title: "Verify", detail: "one skeptic per finding" },
  ],
}

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) })
const FILES = object({ files: { type: "array", items: { type: "string" } } })
const FINDINGS = object({
  findings: { type: "array", items: object({ line: { type: "integer" }, issue: { type: "string" } }) },
})
const VERDICT = object({ verdict: { enum: ["confirmed", "refuted", "couldNotCheck"] }, reason: { type: "string" } })

let files = args.files ?? args
if (typeof files === "string") files = files.split(/[\s,]+/).filter(Boolean)
if (!Array.isArray(files)) {
  const changed = await agent("List the source files that have uncommitted changes.", {
    label: "list files",
    phase: "Review",
    schema: FILES,
  })
  if (!changed) throw new Error("The changed files could not be listed. Pass them as args.")
  files = changed.files
}

// No barrier: one file's findings are verified while other files are still being reviewed.
const results = await pipeline(
  files,
  (file) =>
    agent(`Review ${file} for bugs. Report each with its line, and leave style alone.`, {
      label: `review ${file}`,
      phase: "Review",
      schema: FINDINGS,
    }),
  async (review, file) => {
    if (!review) return null
    const checks = await parallel(
      review.findings.map(
        ({ line, issue }) =>
          () =>
            agent(`Try to refute this finding in ${file}, line ${line}: ${issue}`, {
              label: `verify ${file}:${line}`,
              phase: "Verify",
              schema: VERDICT,
            }),
      ),
    )
    // A skeptic that failed has refuted nothing.
    return review.findings.map((finding, i) => ({ file, ...finding, verdict: "couldNotCheck", ...checks[i] }))
  },
)

const findings = results.filter(Boolean).flat()
const having = (verdict) => findings.filter((finding) => finding.verdict === verdict)
log(`${having("confirmed").length} of ${findings.length} findings confirmed`)

return {
  confirmed: having("confirmed"),
  unverified: having("couldNotCheck"),
  refuted: having("refuted").length,
  notReviewed: files.filter((_, i) => !results[i]),
}
