package sim

import (
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

const prelude = `export const meta = { name: "sim", description: "A generated script" }
const schema = { type: "object", required: ["v"], properties: { v: { type: "string" } } }
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms, "late"))
const seen = []
const question = globalThis.ask
const ask = async (prompt, options) => { let r = await agent(prompt, options); if (options.detail) r = r.value; seen.push(r?.v ?? r); return r?.v ?? r }
`

// generator writes scripts. Every prompt starts with the job's letter and, but
// for votes, occurs at most once in a run.
type generator struct {
	*sim
	*job
	sites int
}

func (g *generator) script() string {
	return fmt.Sprintf("%sconst input = \"\"\nreturn [await %s, await %s, seen]\n", prelude, g.expression(2, true), g.expression(1, true))
}

// expression gives a promise that may depend on the variable input.
func (g *generator) expression(depth int, mayNest bool) string {
	if depth == 0 {
		return g.call()
	}
	sub := func() string { return g.expression(depth-g.IntN(depth)-1, mayNest) }
	g.sites++
	switch site := g.sites; g.IntN(10) {
	case 0, 1:
		return fmt.Sprintf("%s.then((r) => ((input) => %s)(input + \"/\" + r))", sub(), sub())
	case 2, 3:
		return fmt.Sprintf("parallel([() => %s, () => %s, () => %s])", sub(), sub(), sub())
	case 4, 5:
		return fmt.Sprintf("pipeline([1, 2, 3], (n) => ((input) => %s)(input + n), (r, n) => ((input) => %s)(input + n + r))", sub(), g.call())
	case 6:
		return fmt.Sprintf("Promise.race([%s, %s])", sub(), pick(g.sim, "sleep(3000)", sub()))
	case 7:
		return fmt.Sprintf("sleep(%d).then(() => { phase(\"P%d\"); log(\"awake\"); return %s })", pick(g.sim, 0, 100, 5000), site, sub())
	case 8:
		if mayNest {
			file := fmt.Sprintf("%s/%s%d.js", project, g.letter, site)
			inner := fmt.Sprintf("%sconst input = args.input\nreturn %s\n", prelude, g.expression(depth-1, false))
			g.logf("%s:\n%s", file, strings.TrimPrefix(inner, prelude))
			g.disk.File(hostabi.FileOp{Verb: hostabi.FileWrite, Path: file, Data: []byte(inner), Sync: true})
			return fmt.Sprintf("workflow({ scriptPath: %q }, { input })", file)
		}
	}
	return fmt.Sprintf("%s.catch((error) => error.name)", sub())
}

func (g *generator) call() string {
	if g.chance(g.errandRate) {
		return g.errand()
	} else if g.chance(g.optionRate / 3) {
		return g.thread()
	}
	g.sites++
	prompt := fmt.Sprintf(`"%s%d " + input`, g.letter, g.sites)
	switch g.IntN(10) {
	case 0:
		prompt = fmt.Sprintf(`"%s vote"`, g.letter)
	case 1:
		prompt += ` + " after " + seen.length`
	}
	options := pick(g.sim, "", "", "", "", "schema", "schema", `model: "other/small"`, "stallMs: 2000")
	if g.world.Exec != nil && g.chance(g.writes/2) {
		g.wrote = true // as the engine must assume when git fails
		options = pick(g.sim, `isolation: "worktree"`, `isolation: "worktree", merge: true, schema`, "contextDiff: true", `verifyDiff: { check: "true" }`,
			`verifyDiff: { check: "flaky" }, repair: 2`, `isolation: "worktree", merge: true, verifyDiff: { check: "flaky" }, repair: 1, `+pick(g.sim, "", "schema"))
	}
	if g.chance(g.optionRate) {
		more := pick(g.sim, "retries: 2", "detail: true", "detail: true, retries: 1", "timeoutMs: 5000, retries: 1", `fallbackModels: ["fake/thinker"]`, "once")
		if more == "once" {
			prompt, more = fmt.Sprintf(`"%s%d " + input + " once"`, g.letter, g.sites), `once: true, retries: 1, fallbackModels: ["fake/thinker"]`
		}
		options = more + ", " + options
	}
	return fmt.Sprintf("ask(%s, { %s })", prompt, options)
}

// thread gives a first turn, and then a fork and a second turn, whose prompts are the first's and a word more.
func (g *generator) thread() string {
	g.sites++
	more := func() string { return pick(g.sim, "", "schema", "retries: 1") }
	return fmt.Sprintf(`((p) => Promise.all([ask(p, { thread: p, %s }), ask(p + " forked", { fork: p, %s }), ask(p + " continued", { thread: p, %s })]))("%s%d " + input)`,
		more(), more(), more(), g.letter, g.sites)
}
