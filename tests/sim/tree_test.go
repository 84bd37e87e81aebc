package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

// In the model of the tree, line 0 of each file is the user's, and each call has a line of its own, to which a write adds an x.
const (
	treeFiles = 4
	treeLines = 32
)

func TestSimulationOfTheTree(t *testing.T) {
	from, count := *first, *seeds
	if *only != 0 {
		from, count = *only, 1
	}
	total, failures := tally{}, 0
	for seed := from; seed < from+count && failures < maxFailures; seed++ {
		s := &sim{Rand: rand.New(rand.NewPCG(seed, 1)), disk: machine.NewMemory(project, "/home"), tally: total}
		if *only != 0 {
			s.trace = t.Logf
		}
		if reason := newTree(s).run(); reason != "" {
			failures++
			t.Errorf("seed %d: %s\n\tgo test ./tests/sim -run Tree -seed %[1]d", seed, reason)
		}
	}
	t.Log(total)
	for _, event := range []string{"readers reused", "readers run again", "writers reused", "writers run again", "changes that remained", "agents that went on", "kills in a tool", "stashes"} {
		if count >= 200 && total[event] == 0 {
			t.Errorf("no seed led to any %s", event)
		}
	}
}

// tree is one seed's project, with a user who edits, stashes and reverts between the runs of one script in safe mode.
type tree struct {
	*sim
	git    *machine.Contents
	sites  []*site // by their line, from 1
	script string
	runID  string
	treeLedger
}

// site is one call of the script.
type site struct {
	line          int
	kind          string // an agent's tool, or "errand" for shell()
	reads, writes []int
	echoes        bool // its answer tells what it read
}

func newTree(s *sim) *tree {
	t := &tree{sim: s, sites: []*site{nil}, treeLedger: newTreeLedger()}
	for file := range treeFiles {
		t.put(file, make([]string, treeLines))
	}
	t.git = machine.NewContents(s.disk, project)
	s.world = harness.NewWorld(harness.Native{}, s.disk.File, s.fatalf)
	s.world.Random, s.world.Trailing, s.world.Exec, s.world.Heard = s.Rand, s.chance(0.5), t.exec, t.heard
	s.open = hostabi.Open{
		Directory: project, HostVersion: pick(s, harness.V1, harness.V2),
		Options: fmt.Sprintf(`{"maxConcurrentAgents":%d,"prefixStaggerMs":0}`, pick(s, 1, 2, 16)),
	}
	t.script = "export const meta = { name: \"tree\", description: \"A generated script\" }\nlet last = \"\"\n"
	for range 1 + s.IntN(3) {
		var chains []string
		for range 1 + s.IntN(4) {
			chain := t.call("last")
			if s.chance(0.4) {
				chain += ".then((r) => " + t.call("r") + ")"
			}
			chains = append(chains, chain)
		}
		t.script += "last = (await Promise.all([" + strings.Join(chains, ",\n  ") + "]))[0]\n"
	}
	return t
}

// call writes one. Only a reader's prompt may depend on an earlier answer, since a writer with another prompt is another writer.
func (t *tree) call(earlier string) string {
	some := func() []int { return t.Perm(treeFiles)[:1+t.IntN(2)] }
	c, more := &site{line: len(t.sites), kind: pick(t.sim, "read", "read", "read", "read", "cat", "write", "write", "append", "format", "errand")}, ""
	t.sites = append(t.sites, c)
	switch c.kind {
	case "errand":
		c.writes = some()[:1]
		// Nothing tells apart what two commands do to one file at the same time, and only an agent can be told what remains.
		if slices.ContainsFunc(t.sites[1:c.line], func(other *site) bool { return other.kind == c.kind && other.writes[0] == c.writes[0] }) {
			c.kind = "append"
			break
		}
		return fmt.Sprintf(`shell(["append", "%d", %q]).then(() => "")`, c.line, fileName(c.writes[0]))
	case "read", "cat":
		c.reads, c.echoes, more = some(), t.chance(0.5), pick(t.sim, "", "", " + "+earlier+".split(\"|\")[0]")
	default:
		c.writes = some()
	}
	return fmt.Sprintf(`agent("task %d "%s, { label: "%[1]d" })`, c.line, more)
}

func fileName(file int) string { return fmt.Sprintf("f%d.txt", file) }

func (t *tree) get(file int) []string {
	return strings.Split(string(t.disk.File(hostabi.FileOp{Verb: hostabi.FileRead, Path: project + "/" + fileName(file), Length: 1 << 20}).Data), "\n")
}

func (t *tree) put(file int, lines []string) {
	t.disk.File(hostabi.FileOp{Verb: hostabi.FileWrite, Path: project + "/" + fileName(file), Data: []byte(strings.Join(lines, "\n"))})
}

// marked gives a file with a call's write, which must not be there yet.
func (t *tree) marked(c *site, file int) []string {
	lines := t.get(file)
	if lines[c.line] != "" {
		t.fatalf("call %d applies its edit of %s twice", c.line, fileName(file))
	}
	lines[c.line] = "x"
	return lines
}

func (t *tree) exec(request hostabi.Exec) (hostabi.ExecResult, error) {
	if request.Argv[0] != "append" {
		return t.git.Exec(request)
	}
	line, _ := strconv.Atoi(request.Argv[1])
	t.logf("the command of call %d runs", line)
	c := t.sites[line]
	t.put(c.writes[0], t.marked(c, c.writes[0]))
	return hostabi.ExecResult{Stdout: fmt.Appendf(nil, "|%d|", t.newWork(c, "").serial)}, nil
}

func (t *tree) run() (reason failure) {
	defer recoverInto(&reason)
	defer t.world.Close()
	for _, c := range t.sites[1:] {
		t.logf("%+v", *c)
	}
	t.logf("%+v\n%s", t.open, t.script)
	t.start()
	interruptions := pick(t.sim, 0, 0.05, 0.2)
	for range 2 + t.IntN(5) {
		t.play(interruptions)
		for range t.IntN(3) {
			t.useTree()
		}
	}
	t.play(0)
	paid := len(t.works)
	if t.play(0); len(t.works) > paid {
		t.fatalf("with nothing changed, a resume pays for call %d", t.works[paid].line)
	}
	return ""
}

// play takes a run to its end, or interrupts it.
func (t *tree) play(interruptions float64) {
	input := map[string]any{"script": t.script}
	if t.runID != "" {
		input["resumeFromRunId"] = t.runID
	}
	t.logf("launch")
	t.beginRun()
	call, notices := t.location.Tool("ses_0", "workflow", input), len(t.world.Delivered)
	t.world.Sleep(time.Second)
	if launched := call.Launched(); strings.Contains(launched.Error, "nothing to resume") && !t.anythingDone() {
		t.runID = ""
		t.play(interruptions)
		return
	} else if t.runID = launched.RunID; launched.Error != "" {
		t.fatalf("the launch fails: %s", launched.Error)
	}
	for len(t.world.Delivered) == notices {
		active := slices.DeleteFunc(slices.Clone(t.world.Children), func(c *harness.Child) bool { return !c.Thinking() })
		switch {
		case len(active) == 0:
			t.fatalf("the run does not end")
		case t.chance(interruptions / 2):
			t.logf("stop")
			t.location.Tool("ses_0", "workflow_control", map[string]any{"action": "stop", "runId": t.runID})
		case t.chance(interruptions / 2):
			t.kill()
		default:
			t.step(pick(t.sim, active...), t.chance(interruptions/2))
		}
		t.world.Sleep(pick(t.sim, time.Second, 5*time.Second))
	}
	notice := t.world.Delivered[notices].Text
	if t.logf("%s", harness.Part(notice, "usage")); harness.Part(notice, "status") == "completed" {
		t.checkCompleted(notice)
	}
}

func (t *tree) kill() {
	t.logf("kill")
	t.location.Process.Kill()
	t.start()
}

// step is a child's next move. If it is fatal, the process dies between the tool's work and the news of its end.
func (t *tree) step(child *harness.Child, fatal bool) {
	line, _ := strconv.Atoi(child.Label())
	c := t.sites[line]
	w := t.workOf(c, child)
	if w.unsure { // it looks whether the step that was cut off has been made
		if w.unsure = false; t.get(w.todo[0])[line] != "" {
			w.todo = w.todo[1:]
		}
	}
	if len(w.todo) == 0 {
		t.logf("call %d answers", line)
		child.Reply(w.answer())
		return
	}
	file, shell := w.todo[0], t.open.HostTraits().ShellTool
	name, tool, input := pick(t.sim, fileName(file), "./"+fileName(file), project+"/"+fileName(file)), shell, map[string]string{}
	switch c.kind {
	case "read":
		tool, input["path"] = c.kind, name
	case "cat":
		input["command"] = "cat " + name
	case "write":
		tool, input["path"], input["content"] = c.kind, name, strings.Join(t.marked(c, file), "\n")
	case "append":
		input["command"] = "echo x >>" + name
	case "format": // what a command that names no file has done is known only once it has ended
		input["command"], fatal = "make format", false
	}
	text, _ := json.Marshal(input)
	child.StartTool(tool, string(text))
	child.Admit(tool, string(text), func(done func(string)) {
		t.logf("call %d uses %s %s", line, tool, name)
		if c.writes != nil {
			t.put(file, t.marked(c, file))
		}
		w.saw[file], w.touches[file] = t.get(file), t.touches[file]
		if fatal {
			t.tally["kills in a tool"]++
			if w.unsure = c.writes != nil; c.kind == "append" { // nothing tells what the command did from a save after the kill
				t.touches[file]++
				w.touches[file]++
				at := [2]int{line, file}
				t.cutAt[at] = cmp.Or(t.cutAt[at], t.touches[file])
			}
			t.world.After(0, t.kill)
		} else {
			w.todo = w.todo[1:]
			done("ok")
		}
	})
}

// useTree is one thing that the user does between runs.
func (t *tree) useTree() {
	restore := func(file int) {
		text, _ := t.git.Committed(fileName(file))
		t.userPuts(file, strings.Split(text, "\n"))
	}
	file, action := t.IntN(treeFiles), pick(t.sim, "edit", "edit", "edit", "revert", "take back", "stash", "commit")
	t.logf("the user: %s %s", action, fileName(file))
	switch lines := t.get(file); action {
	case "edit":
		lines[0] = fmt.Sprint("user ", t.moment())
		t.userPuts(file, lines)
	case "revert":
		restore(file)
	case "take back":
		lines[1+t.IntN(len(t.sites)-1)] = ""
		t.userPuts(file, lines)
	case "stash":
		t.tally["stashes"]++
		for file := range treeFiles {
			restore(file)
		}
	case "commit":
		t.git.Commit()
	}
}

func (t *tree) userPuts(file int, lines []string) {
	if !slices.Equal(lines, t.get(file)) {
		t.touches[file]++
		t.put(file, lines)
	}
}
