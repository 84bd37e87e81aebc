export const meta = {
  name: "tournament",
  description: "Draft several answers to one brief, and pick the best by pairwise comparison",
  argsSchema: {
    type: ["string", "object"],
    description: "Text is the brief",
    required: ["brief"],
    properties: {
      brief: { type: "string", minLength: 1 },
      approaches: {
        type: "array",
        items: { type: "string" },
        default: ["the simplest", "the most robust", "the fastest", "the least conventional"],
        description: "One draft is written for each",
      },
    },
  },
  phases: [
    { title: "Draft", detail: "one writer per approach" },
    { title: "Judge", detail: "knockout rounds" },
  ],
}

const { brief, approaches } = typeof args === "string" ? { brief: args, approaches: meta.argsSchema.properties.approaches.default } : args

const PICK = {
  type: "object",
  required: ["winner", "reason"],
  properties: { winner: { enum: ["A", "B"] }, reason: { type: "string" } },
}

phase("Draft")
const drafts = await pipeline(approaches, async (approach) => {
  const draft = await agent(`Describe ${approach} solution to this brief. Change no files.\n\n${brief}`, {
    label: approach,
  })
  return draft && { approach, draft }
})
let field = drafts.filter(Boolean)
if (field.length === 0) throw new Error("No writer gave a draft.")

async function match(a, b) {
  const pick = await agent(`Which answers the brief better?\n\nBrief: ${brief}\n\nA:\n${a.draft}\n\nB:\n${b.draft}`, {
    label: `${a.approach} or ${b.approach}`,
    schema: PICK,
    tools: [],
  })
  // Failing the run loses nothing: a resume reuses every draft and match so far.
  if (!pick) throw new Error(`Nobody judged ${a.approach} against ${b.approach}.`)
  const winner = pick.winner === "A" ? a : b
  log(`${winner.approach} wins: ${pick.reason}`)
  return winner
}

phase("Judge")
while (field.length > 1) {
  const round = []
  for (let i = 0; i < field.length; i += 2) round.push(field[i + 1] ? match(field[i], field[i + 1]) : field[i])
  field = await Promise.all(round)
}
return field[0]
