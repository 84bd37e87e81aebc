package workspace_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

type options = hostabi.AgentOptions

// rig is one agent's workspace, and its call.Journal.
type rig struct {
	*hosttest.Host
	space  *workspace.Workspace
	trees  machine.Trees
	record *store.Run
	tree   *workspace.Tree
	row    *roster.Row

	git       map[string]hostabi.ExecResult // in place of what Trees answers to a command with this argument
	check     func(hostabi.Exec) (hostabi.ExecResult, error)
	lines     []string
	intentErr error
	settled   string
}

func newRig(t *testing.T, settings string, place call.Place, rules ...hostabi.Rule) *rig {
	r := &rig{Host: hosttest.New(t, hostabi.Open{Options: settings}), trees: machine.Trees{}, git: map[string]hostabi.ExecResult{}}
	r.Exec, place.Journal = r.exec, r
	r.Write(hosttest.Project+"/.git/index", "")
	r.record = &store.Run{RunView: hostabi.RunView{RunID: "wf_a", ParentSessionID: "main"}}
	dir := r.StoreRun(*r.record, "")
	feed := progress.NewFeed(r.At.Process, dir, &r.record.RunView)
	account, _ := spending.Open(spending.Limits{})
	r.row, _ = roster.New(r.At, dir, r.record, feed, account).Admit(&hostabi.Call{Prompt: "a"}, place)
	access.Describe(r.At, "main", "", nil, func(who access.Session, _ error) {
		r.tree = workspace.Open(r.At).NewTree(workspace.Run{Record: r.record, Dir: dir, Who: who, Warn: feed.Warn, Save: func() {}})
	})
	r.Reply(r.One("Describe"), hosttest.Parent(rules...))
	return r
}

func (r *rig) exec(command hostabi.Exec) (hostabi.ExecResult, error) {
	if command.Argv[0] != "git" {
		return r.check(command)
	}
	for _, argument := range command.Argv {
		if result, given := r.git[argument]; given {
			return result, nil
		}
	}
	return r.trees.On(r.Memory)(command)
}

func (r *rig) Note(lineType, _ string) { r.lines = append(r.lines, lineType) }
func (r *rig) Started(string, func())  { panic("a workspace knows of no session") }

func (*rig) AfterReplay(next func()) { next() }

func (*rig) Doubt() string { return "" }

func (*rig) Begin(string) error { return nil }

func (r *rig) Progress(journal.Progress) {}

func (r *rig) Trace(journal.Trace) {}

func (r *rig) Intend(result call.Result) error {
	r.lines = append(r.lines, "intent "+result.Value)
	return r.intentErr
}

func (r *rig) prepare(o options) (err error) {
	r.space, err = r.tree.NewWorkspace(r.row, o, nil)
	if err == nil {
		r.space.Prepare(func(unfit error) { err = unfit })
		r.Settle()
	}
	return err
}

// change changes a file where the agent works.
func (r *rig) change() {
	if directory, _, _ := r.space.Place(); directory != "" {
		r.trees[directory]++
	} else {
		r.trees[hosttest.Project]++
	}
}

func (r *rig) settle(o call.Outcome) {
	r.space.Settle(o, func(o call.Outcome, impact call.Impact) {
		r.settled = fmt.Sprintf("%s %s edited=%v wrote=%v %s", o.Status, o.Value, impact.Edited, impact.Wrote, o.Error)
	})
	for _, find := range r.Take("FindShell") {
		r.Reply(find, hostabi.Reply{Shell: "/usr/bin/fish"})
	}
}

func (r *rig) worktrees() int { return len(r.At.Store.Worktrees("wf_a")) }

func (r *rig) outcome() string {
	r.Settle()
	merges, removals := r.tree.Pending()
	return fmt.Sprintf("%s lines=%v worktrees=%d pending=%d warnings=%v", r.settled, r.lines, r.worktrees(), merges+removals, r.record.Warnings)
}

var (
	answered = call.Success("1")
	noRepo   = hostabi.ExecResult{Code: 128, Stderr: []byte("fatal: not a git repository")}
	merging  = options{Worktree: true, Merge: new(true)}
)

func TestImpactOnTheUsersTree(t *testing.T) {
	const verifyFails = "failed  edited=false wrote=false verifyDiff: the agent replied, but made no change"
	for name, c := range map[string]struct {
		options                      options
		tool                         string
		changes, touched, outsideGit bool
		want                         string
	}{
		"a reader, beside a writer":    {tool: "read", changes: true, want: "completed 1 edited=false wrote=false  lines=[]"},
		"a command that only reads":    {tool: "shell", want: "edited=false wrote=false  lines=[]"},
		"one that writes":              {tool: "shell", changes: true, want: "edited=false wrote=true  lines=[edit]"},
		"any command outside git":      {tool: "shell", outsideGit: true, want: "edited=false wrote=true  lines=[edit]"},
		"an edit tool":                 {tool: "edit", changes: true, want: "edited=true wrote=true  lines=[edit]"},
		"an earlier attempt's changes": {tool: "read", touched: true, want: "edited=false wrote=true"},
		"verifyDiff with a change":     {options: options{VerifyDiff: true}, tool: "shell", changes: true, want: "completed 1"},
		"verifyDiff with none":         {options: options{VerifyDiff: true}, tool: "shell", want: verifyFails},
		"verifyDiff with an earlier":   {options: options{VerifyDiff: true}, tool: "read", touched: true, want: "completed 1"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "", call.Place{Touched: c.touched})
			if c.outsideGit {
				r.git["rev-parse"] = noRepo
			}
			if err := r.prepare(c.options); err != nil {
				t.Fatal(err)
			}
			r.space.UsedTool(c.tool, "", true)
			if c.changes {
				r.change()
			}
			r.settle(answered)
			r.Mentions(r.outcome(), c.want)
		})
	}
}

func TestAnAgentThatCouldNeverFinishDoesNotStart(t *testing.T) {
	oldGit := map[string]hostabi.ExecResult{"--version": {Stdout: []byte("git version 2.20.1")}}
	outside := map[string]hostabi.ExecResult{"rev-parse": noRepo}
	for name, c := range map[string]struct {
		options options
		place   call.Place
		git     map[string]hostabi.ExecResult
		want    string
	}{
		"a stuck merge":          {place: call.Place{Unsettled: "/stuck.json"}, want: "delete /stuck.json and resume"},
		"a denied check":         {options: options{Check: "rm x"}, want: `the verifyDiff check "rm x" may not run`},
		"verifyDiff outside git": {options: options{VerifyDiff: true}, git: outside, want: "verifyDiff cannot see changes here"},
		"isolation outside git":  {options: options{Worktree: true}, git: outside, want: "needs a git worktree"},
		"a merge with git 2.20":  {options: merging, git: oldGit, want: "2.38"},
		"isolation with it":      {options: options{Worktree: true}, git: oldGit, want: "<nil>"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "", c.place, hostabi.Rule{Action: "shell", Resource: "rm *", Effect: hostabi.Deny})
			r.git = c.git
			r.Mentions(fmt.Sprint(r.prepare(c.options)), c.want)
		})
	}
}

func TestWhatBecomesOfAWorktree(t *testing.T) {
	conflict := func(r *rig) {
		r.change()
		r.trees[hosttest.Project] += 2
		r.git["merge-tree"] = hostabi.ExecResult{Code: 1, Stdout: []byte("tree\x00a.go\x00")}
	}
	deletion := func(r *rig) {
		const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
		r.change()
		r.Write(hosttest.Project+"/a.go", "")
		r.git["diff-tree"] = hostabi.ExecResult{Stdout: fmt.Appendf(nil, ":100644 000000 %s %040d D\x00a.go\x00", emptyBlob, 0)}
	}
	const kept = "lines=[] worktrees=1 pending=0 warnings=[Agent #0 \"a\": its changes are kept in the worktree"
	for name, c := range map[string]struct {
		settings string
		options  options
		work     func(*rig)
		outcome  call.Outcome
		want     []string
	}{
		"unchanged":       {"", merging, func(*rig) {}, answered, []string{"completed 1 edited=false", "lines=[] worktrees=0 pending=0"}},
		"without merge":   {"", options{Worktree: true}, func(r *rig) { r.space.UsedTool("edit", "", true); r.change() }, answered, []string{"completed 1 edited=false", kept}},
		"merged":          {"", merging, deletion, answered, []string{"completed 1 edited=true", "lines=[intent 1] worktrees=0 pending=0 warnings=[]"}},
		"failed":          {"", merging, (*rig).change, call.Failure("no"), []string{"failed  edited=false", kept}},
		"stopped":         {"", merging, func(r *rig) { r.change(); r.space.Stop(call.RunEnded) }, answered, []string{"stopped  edited=false", kept}},
		"in conflict":     {"", merging, conflict, answered, []string{"failed  edited=false", "merge conflict in a.go", kept}},
		"that, by compat": {`{"compat": "drawers"}`, options{Worktree: true}, conflict, answered, []string{`failed {"status":"conflict","files":["a.go"],"worktree":"/home/`}},
		"with no journal": {"", merging, func(r *rig) { deletion(r); r.intentErr = errors.New("full") }, answered, []string{"could not be merged", "worktrees=1 pending=0"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.settings, call.Place{})
			if err := r.prepare(c.options); err != nil || r.worktrees() != 1 {
				t.Fatalf("%d worktrees: %v", r.worktrees(), err)
			}
			c.work(r)
			r.settle(c.outcome)
			r.Mentions(r.outcome(), c.want...)
		})
	}
}

func TestAnIsolatedAgentIsKeptInside(t *testing.T) {
	r := newRig(t, "", call.Place{})
	r.Mentions(fmt.Sprint(r.prepare(merging)), "<nil>")
	directory, _, _ := r.space.Place()
	r.Mentions(r.space.Localize("Look in /project now"), "Look in "+directory+" now")
	var refused []bool
	for _, tool := range [][2]string{{"write", `{"filePath":"/project/a"}`}, {"write", `{"filePath":"a"}`}, {"shell", `{"command":"cd /project"}`}, {"shell", `{"command":"ls"}`}} {
		r.space.Admit(tool[0], tool[1], func(refusal error) { refused = append(refused, refusal != nil) })
		r.Settle()
	}
	r.Mentions(fmt.Sprint(refused, r.outcome()), "[true false true false]", "a call of its write tool was refused")
}

func TestChecks(t *testing.T) {
	for name, c := range map[string]struct {
		result hostabi.ExecResult
		err    error
		writes int
		want   string
	}{
		"passes":       {want: "completed 1 edited=false wrote=false"},
		"writes":       {writes: 1, want: "completed 1 edited=false wrote=true"},
		"fails":        {result: hostabi.ExecResult{Code: 2, Stdout: []byte("out"), Stderr: []byte("err")}, want: "exited with code 2"},
		"takes ages":   {result: hostabi.ExecResult{TimedOut: true}, want: "did not end within 10 minutes"},
		"cannot start": {err: errors.New("ENOENT"), want: "could not run: ENOENT"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "", call.Place{})
			r.check = func(command hostabi.Exec) (hostabi.ExecResult, error) {
				r.Mentions(fmt.Sprint(command.Argv, command.Dir), "[/bin/sh -c make]/project") // fish has another grammar
				r.trees[command.Dir] += c.writes
				return c.result, c.err
			}
			r.Mentions(fmt.Sprint(r.prepare(options{VerifyDiff: true, Check: "make"})), "<nil>")
			r.settle(answered)
			r.Mentions(r.outcome(), c.want)
			if output := r.row.Record.Output; output != string(c.result.Stdout)+string(c.result.Stderr) {
				t.Errorf("the record has the output %q", output)
			}
		})
	}
}

func TestACheckThatNeedsApproval(t *testing.T) {
	for name, c := range map[string]struct {
		answer func(r *rig, ask hostabi.Effect)
		want   string
		runs   bool
	}{
		"approved": {func(r *rig, ask hostabi.Effect) { r.Reply(ask, hostabi.Reply{}) }, "completed 1 edited=true", true},
		"refused":  {func(r *rig, ask hostabi.Effect) { r.Reply(ask, hostabi.Reply{Error: "no"}) }, "was not approved: no lines=[] worktrees=1", false},
		"stopped":  {func(r *rig, _ hostabi.Effect) { r.space.Stop(call.RunEnded); r.One("Withdraw") }, "the run ended lines=[] worktrees=1", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "", call.Place{}, hostabi.Rule{Action: "shell", Resource: "*", Effect: hostabi.AskUser})
			var ranIn []string
			r.check = func(command hostabi.Exec) (hostabi.ExecResult, error) {
				ranIn = append(ranIn, command.Dir)
				return hostabi.ExecResult{}, nil
			}
			r.Mentions(fmt.Sprint(r.prepare(options{Worktree: true, Merge: new(true), Check: "make"})), "<nil>")
			r.change()
			r.settle(answered)
			r.Mentions(fmt.Sprint(r.space.Checking(), r.row.View(false).Waiting), "trueshell make")
			c.answer(r, r.One("Ask"))
			if c.runs {
				r.Reply(r.One("FindShell"), hostabi.Reply{})
			}
			r.Mentions(r.outcome(), c.want)
			if slices.Equal(ranIn, []string{r.row.Worktree}) != c.runs {
				t.Errorf("the check ran in %v", ranIn)
			}
		})
	}
}

func TestAMergeWaitsForTheUsersRebase(t *testing.T) {
	const rebase = hosttest.Project + "/.git/rebase-merge"
	begin := func(t *testing.T, settings string) *rig {
		r := newRig(t, settings, call.Place{})
		r.Mentions(fmt.Sprint(r.prepare(merging)), "<nil>")
		r.change()
		r.Write(rebase+"/onto", "")
		r.settle(answered)
		return r
	}
	t.Run("and says so", func(t *testing.T) {
		r := begin(t, "")
		r.None("Show")
		r.Sleep(20_000)
		r.Mentions(r.One("Show").Show.Text, "is waiting for", "rebase")
		r.Memory.File(hostabi.FileOp{Verb: hostabi.FileRemove, Path: rebase})
		r.Sleep(20_000)
		r.Mentions(r.outcome(), "completed 1 edited=true")
	})
	t.Run("but not for ever if it is headless", func(t *testing.T) {
		r := begin(t, `{"headless": true}`)
		r.Sleep(11 * 60_000)
		r.Mentions(r.outcome(), "it waited 10 minutes", "worktrees=1")
	})
}

func TestTheBaseOfContextDiff(t *testing.T) {
	r := newRig(t, "", call.Place{})
	r.tree.WithBase(func() {})
	r.Settle()
	base := r.record.Base
	r.trees[hosttest.Project]++
	if err := r.prepare(options{ContextDiff: true}); err != nil || base == "" || r.record.Base != base || r.space.Diff().Unavailable != "" {
		t.Errorf("the base went from %q to %q, and the diff is %+v: %v", base, r.record.Base, r.space.Diff(), err)
	}

	r = newRig(t, "", call.Place{})
	r.git["rev-parse"] = noRepo
	r.Mentions(fmt.Sprint(r.prepare(options{ContextDiff: true}), r.outcome()), "<nil>", "contextDiff has no diff to give")
}

func TestRecoveryRemovesOnlyWorktreesThatHoldNothing(t *testing.T) {
	for name, c := range map[string]struct {
		changes, want int
		seed          string // of the engine that recovers
	}{"unchanged": {0, 0, "next"}, "changed": {1, 1, "next"}, "still in use": {0, 1, "seed"}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "", call.Place{})
			r.Mentions(fmt.Sprint(r.prepare(merging)), "<nil>")
			r.trees[r.row.Worktree] += c.changes
			r.At.Process.Boot.Seed = c.seed
			left := -1
			workspace.Open(r.At).Recover(func() { left = r.worktrees() })
			r.Settle()
			if left != c.want {
				t.Errorf("%d worktrees are left, want %d", left, c.want)
			}
		})
	}
}
