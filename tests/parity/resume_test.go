package parity

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

var orders = flag.Int("orders", 10, "how many finish orders each resume case is tried in")

// An agent whose prompt starts with "edit" uses the edit tool.
const resumeHelpers = `
const range = (n, from = 0) => Array.from({ length: n }, (_, i) => from + i)
const each = (list, f) => Promise.all(list.map(f))
const chain = (first) => each(range(100), async (i) => agent("check " + i + " " + await agent(first + " " + i)))
const steps = async (...prompts) => { for (const prompt of prompts) await agent(prompt) }
const readers = () => steps(...range(100).map((i) => "find " + i))
const batches = async (size) => { for (let i = 0; i < 100; i += size) await each(range(size, i), (n) => agent("edit " + n)) }
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms, "late"))
`

// attempt is how a run goes.
type attempt struct {
	failing bool // "find 3" and "edit 3" fail
	killed  bool
	after   int // how many agents finish before the kill
}

// resumeCases run script once for each of runs, each resuming the one before, and then resume with edited.
var resumeCases = []struct {
	name, script, edited string
	runs                 []attempt
	needed               int
}{
	{name: "unchanged pipeline", script: `return chain("find")`},
	{name: "unchanged, prompts depend on finish order", script: `const seen = []
		await each(range(100), async (i) => { seen.push(await agent("find " + i)); await agent("compare " + i + " with " + seen.length) })
		return agent("sum up " + seen)`},
	{name: "unchanged Promise.race", script: `return agent("use " + await Promise.race(["a", "b", "c"].map((p) => agent(p))))`},
	{name: "identical calls, killed after 25 of 40", script: `return each(range(20), async (i) => agent("explain " + i + " " + await agent("vote")))`,
		runs: []attempt{{killed: true, after: 25}}, needed: 15},
	{name: "pipeline of readers, one failed", script: `return chain("find")`, runs: []attempt{{failing: true}}, needed: 2},
	{name: "pipeline of editors, one failed", script: `return chain("edit")`, runs: []attempt{{failing: true}}, needed: 2},
	{name: "loop of readers, one failed", script: `return readers()`, runs: []attempt{{failing: true}}, needed: 1},
	{name: "the same, and the first resume was killed", script: `return readers()`, runs: []attempt{{failing: true}, {killed: true}}, needed: 1},
	{name: "editors in smaller batches", script: `return batches(20)`, edited: `return batches(10)`},
	{name: "fix reworded, then test", script: `return steps("edit a", "test")`, edited: `return steps("edit b", "test")`, needed: 2},
	{name: "test moved after the fix", script: `return steps("test", "edit a")`, edited: `return steps("edit a", "test")`, needed: 1},
	{name: "test beside the fix, now after it", script: `await each(["edit a", "test"], (p) => agent(p))`, edited: `return steps("edit a", "test")`, needed: 1},
	{name: "agents race timers", script: `return each(range(12), async (i) => agent("use " + i + " " + await Promise.race([agent("find " + i), sleep(6000)])))`},
	{name: "prompts depend on timers", script: `let ticks = 0; const tick = () => { ticks++; timer = setTimeout(tick, 2500) }; let timer = setTimeout(tick, 2500)
		const all = await each(range(12), async (i) => { await agent("find " + i); return agent("check " + i + " at " + ticks) })
		clearTimeout(timer); return all`},
	{name: "pauses between editors, killed", script: `for (const i of range(10)) { await agent("edit " + i); await sleep(1500) }`,
		runs: []attempt{{killed: true, after: 6}}, needed: 4},
}

// resumer runs one script again and again in one world.
type resumer struct {
	*testing.T
	world         *harness.World
	trees         machine.Trees
	nested, shell bool
	runID         string
}

func TestP41PaysOnlyForWhatIsNeeded(t *testing.T) {
	for _, c := range resumeCases {
		for _, variant := range []string{"plain", "nested", "shell"} {
			t.Run(c.name+"/"+variant, func(t *testing.T) {
				t.Parallel()
				for seed := range uint64(*orders) {
					r := newResumer(t, seed, variant)
					var earlier string
					for _, run := range c.runs {
						earlier, _ = r.run(c.script, run)
					}
					if c.runs == nil {
						earlier, _ = r.run(c.script, attempt{})
					}
					last := cmp.Or(c.edited, c.script)
					if result, paid := r.run(last, attempt{}); paid != c.needed || c.needed == 0 && result != earlier {
						t.Fatalf("seed %d: paid for %d agents and needed %d; the result was %.300s and is %.300s", seed, paid, c.needed, earlier, result)
					}
					if _, paid := r.run(last, attempt{}); paid != 0 {
						t.Fatalf("seed %d: resuming the resume paid for %d agents", seed, paid)
					}
				}
			})
		}
	}
}

func TestP41ReusesMoreThanFitsInMemory(t *testing.T) {
	r := newResumer(t, 1, "plain")
	r.world.Model = func(c *harness.Child) { c.Reply(strings.Repeat("x", 7<<20) + c.Label()) }
	const script = `return each(range(6), async (i) => (await agent("n" + i)).slice(-3))`
	r.run(script, attempt{})
	if result, paid := r.run(script, attempt{}); paid != 0 || result != `["xn0","xn1","xn2","xn3","xn4","xn5"]` {
		t.Fatalf("paid for %d agents, and got %s", paid, result)
	}
}

func newResumer(t *testing.T, seed uint64, variant string) *resumer {
	r := &resumer{T: t, trees: machine.Trees{}, nested: variant == "nested", shell: variant == "shell"}
	r.world = harness.NewWorld(harness.Native{}, machine.NewMemory("/project", "/home").File, t.Fatalf)
	r.world.Random, r.world.Exec = rand.New(rand.NewPCG(seed, 0)), r.trees.Exec
	r.world.Model = func(c *harness.Child) { c.Begin() }
	return r
}

// run starts opencode, runs the script to its end or its kill, and counts the agents that made a model request.
func (r *resumer) run(script string, how attempt) (result string, paid int) {
	w := r.world
	process := w.Boot(hostabi.Boot{Home: "/home"})
	defer process.Kill()
	location := process.Open(hostabi.Open{Directory: "/project"})
	if script = meta + resumeHelpers + script; r.nested {
		w.Disk(hostabi.FileOp{Verb: hostabi.FileWrite, Path: "/project/inner.js", Data: []byte(script)})
		script = meta + `return workflow({ scriptPath: "inner.js" })`
	}
	w.Settle()
	children, notified := len(w.Children), len(w.Delivered)
	call := location.Tool("ses_main", "workflow", map[string]string{"script": script, "resumeFromRunId": r.runID})
	w.Settle()
	if r.runID = call.Launched().RunID; call.Launched().Error != "" {
		r.Fatal(call.Launched().Error)
	}
	for second, finished := 0, 0; len(w.Delivered) == notified; second++ {
		if how.killed && finished == how.after {
			return "", 0
		} else if second > 1000 {
			r.Fatal("the run does not end")
		}
		if waiting := slices.DeleteFunc(slices.Clone(w.Children[children:]), func(c *harness.Child) bool { return !c.Thinking() }); len(waiting) > 0 {
			r.finish(waiting[w.Random.IntN(len(waiting))], how.failing)
			finished++
		}
		w.Sleep(time.Second)
	}
	if notice := w.Delivered[notified].Text; harness.Part(notice, "status") != "completed" {
		r.Fatal(notice)
	}
	for _, c := range w.Children[children:] {
		paid += min(c.Requests, 1)
	}
	return harness.Part(w.Delivered[notified].Text, "result"), paid
}

func (r *resumer) finish(c *harness.Child, failing bool) {
	if editor := strings.HasPrefix(c.Label(), "edit"); editor || r.shell {
		if editor {
			r.trees["/project"]++
			c.StartTool("edit", "{}")
		} else {
			c.StartTool("shell", "{}")
		}
		c.EndTool("ok", true)
		r.world.Settle()
	}
	if failing && (c.Label() == "find 3" || c.Label() == "edit 3") {
		c.Fail(hostabi.Fault{Type: "provider.invalid-request", Status: 400, Message: "broken"})
	} else {
		c.Reply(fmt.Sprint("v", strings.TrimPrefix(c.ID, "ses_child")))
	}
}
