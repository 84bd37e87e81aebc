export const meta = {
  name: "release",
  description: "Draft release notes and, if you agree, add them to CHANGELOG.md, then commit, tag and push",
  argsSchema: {
    type: "object",
    required: ["tag"],
    properties: {
      tag: { type: ["string", "number"], pattern: "^\\w[\\w.+/-]*$", minimum: 0, description: "Such as v1.2.0" },
      announce: { type: ["string", "boolean"], description: "Where to post the notes" },
      fallbackModels: { description: "A list of models to try if the session's is unavailable" },
    },
  },
  phases: ["Draft", "Publish"],
}

const { tag } = args

async function git(words, options) {
  const result = await shell(["git", ...words], options)
  if (result.exitCode !== 0) throw new Error(`git ${words[0]} failed: ${result.stderr || result.stdout}`)
  if (result.truncated) throw new Error(`git ${words[0]} wrote more than a script can read.`)
  return result.stdout.trim()
}

phase("Draft")
if (await git(["status", "--porcelain", "--", "CHANGELOG.md"])) throw new Error("CHANGELOG.md has changes that are not committed.")
if (await git(["tag", "--list", tag])) throw new Error(`The tag ${tag} exists already.`)
const last = await shell(["git", "describe", "--tags", "--abbrev=0"])
const commits = await git(["log", "--no-merges", "--format=- %s", last.exitCode === 0 ? `${last.stdout.trim()}..HEAD` : "HEAD"])
if (!commits) return { released: false, reason: "There is no commit since the last tag." }

const notes = await agent(`Write release notes for users from these commits. Reply with only a Markdown list.\n\n${commits}`, {
  label: "write the notes",
  tools: [],
  retries: 2,
  fallbackModels: args.fallbackModels,
})
if (!notes) throw new Error("The notes could not be written.")

const answer = await ask(`Commit, tag and push ${tag} with these notes?\n\n${notes}`, {
  options: ["Cancel", "Release"],
  default: "Cancel",
  timeoutMs: 60 * 60_000,
})
if (answer !== "Release") return { released: false, notes }

phase("Publish")
const entry = `## ${tag} (${new Date(await now()).toISOString().slice(0, 10)})\n\n${notes}\n\n`
const changelog = (await readFile("CHANGELOG.md")) ?? "# Changelog\n\n"
const at = changelog.search(/^## /m)
await writeFile("CHANGELOG.md", at < 0 ? `${changelog.trimEnd()}\n\n${entry}` : changelog.slice(0, at) + entry + changelog.slice(at))
await git(["add", "CHANGELOG.md"])

// These change more than files, so a resume must not repeat them.
await git(["commit", "-m", `Release ${tag}`, "--", "CHANGELOG.md"], { once: true })
await git(["tag", "--annotate", "--file=-", tag], { stdin: notes, once: true })
await git(["push", "--atomic", "origin", "HEAD", `refs/tags/${tag}`], { once: true })
const announcement = args.announce && (await agent(`Announce ${tag} here: ${args.announce}\n\n${notes}`, { label: "announce", once: true }))

return { released: true, notes, announcement }
