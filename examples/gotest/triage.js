export const meta = { name: "triage", description: "Rate each report, then summarize the urgent ones" }

const schema = { type: "object", properties: { urgent: { type: "boolean" } }, required: ["urgent"] }
const ratings = await parallel(args.map((report) => () => agent(`Rate: ${report}`, { label: report, schema })))

const unrated = args.filter((_, i) => ratings[i] === null)
const urgent = args.filter((_, i) => ratings[i]?.urgent)
return { summary: await agent(`Summarize: ${urgent.join(", ")}`, { label: "summary" }), unrated }
