/// <reference path="./weft.d.ts" />
// @ts-check

/** @satisfies {Weft.Meta} */
export const meta = {
  name: "starter",
  description: "Review each file for bugs",
  argsSchema: {
    type: "object",
    properties: {
      files: { type: "string", default: "src/**/*", description: "A glob of the files to review" },
      limit: { type: "integer", minimum: 1, default: 10, description: "The most files to review" },
    },
  },
}

/** @type {Weft.Args<typeof meta>} */
const { files, limit } = args

/** @satisfies {Weft.Schema} */
const REVIEW = { type: "object", required: ["bugs"], properties: { bugs: { type: "array", items: { type: "string" } } } }

const paths = await glob(files)
log(`Files that match ${files}: ${paths.length}. Reviewing at most ${limit}.`)

const findings = await pipeline(paths.slice(0, limit), async (file) => {
  const review = await agent(`Review ${file} for bugs. Give each with its line. Change nothing.`, { label: file, schema: REVIEW })
  // An agent that fails gives null.
  return review ? { file, bugs: review.bugs } : { file, failed: true }
})

// @ts-ignore: a workflow may return at the top level, which TypeScript does not know
return findings
