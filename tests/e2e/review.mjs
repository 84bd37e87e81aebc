// A small project for examples/review.js, and a scripted model that reviews it.
import fs from "node:fs"
import path from "node:path"
import { submit } from "./model.mjs"
import { REPOSITORY } from "./package.mjs"

const FINDINGS = {
  "src/cart.js": [
    {
      line: 3,
      issue: "The loop reads one item past the end",
      verdict: "confirmed",
      reason: "items[items.length] is undefined",
    },
    { line: 2, issue: "sum may be used before it is set", verdict: "refuted", reason: "It starts at 0" },
  ],
  "src/login.js": [
    {
      line: 1,
      issue: "The password is assigned, not compared",
      verdict: "confirmed",
      reason: "Any password that is not empty passes",
    },
  ],
  "src/slug.js": [],
}

export const files = {
  "review.js": fs.readFileSync(path.join(REPOSITORY, "examples/review.js"), "utf8"),
  "src/cart.js":
    "export function total(items) {\n  let sum = 0\n  for (let i = 0; i <= items.length; i++) sum += items[i].price\n  return sum\n}\n",
  "src/login.js": "export const allowed = (user, given) => (user.password = given)\n",
  "src/slug.js": 'export const slug = (title) => title.toLowerCase().replaceAll(" ", "-")\n',
}

/** The workflow tool's input. */
export const input = { scriptPath: "review.js", args: Object.keys(FINDINGS) }

export function teach(model) {
  for (const [file, findings] of Object.entries(FINDINGS)) {
    model.on(`Review ${file}`, submit({ findings: findings.map(({ line, issue }) => ({ line, issue })) }))
    for (const { issue, verdict, reason } of findings) model.on(issue, submit({ verdict, reason }))
  }
}
