// The TypeScript compiler, run as docs/types.md tells users to.
import { spawnSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { REPOSITORY } from "../e2e/package.mjs"

export const TSC = process.env.WEFT_TSC ?? path.join(REPOSITORY, "node_modules/typescript/bin/tsc")

const page = fs.readFileSync(path.join(REPOSITORY, "docs/types.md"), "utf8")
const FLAGS = /^npx -p typescript tsc (.*) \S+$/m.exec(page)[1].split(" ")

/** Gives the errors in some files, each as `{file, line, code, message}`. */
export function tsc(cwd, ...args) {
  const { stdout, stderr } = spawnSync(process.execPath, [TSC, ...FLAGS, "--pretty", "false", ...args], {
    cwd,
    encoding: "utf8",
  })
  return `${stdout}${stderr}`
    .split(/\n(?! )/)
    .filter(Boolean)
    .map((error) => {
      const [, file, line, code, message = error] = /^(.*?)\((\d+),\d+\): error (TS\d+): (.*)/s.exec(error) ?? []
      return { file, line: Number(line), code, message }
    })
}
