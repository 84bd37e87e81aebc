package workspace

import (
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/thread"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

const maxDiffBytes = 200_000

var errStopped = errors.New("the agent was stopped")

// Workspace is where one attempt of an agent works: the user's tree, or a worktree of its own.
type Workspace struct {
	tree    *Tree
	row     *roster.Row
	options hostabi.AgentOptions
	from    *thread.Point // that it goes on from, if any
	attempt int           // how many came before

	past    *journal.CutOff // that it goes on from, if any
	remade  bool            // in another worktree than it had
	forgone bool            // it has not come to that

	worktree *worktree.Worktree
	held     *held  // of a turn, what is known of that worktree
	before   string // the tree's fingerprint when it started
	diff     *prompts.Diff
	unfit    error // why it cannot run

	impact  call.Impact
	earlier call.Impact     // of the attempts before
	changed map[string]bool // the paths in the user's tree, by any attempt
	ran     bool            // it used a tool that may write files which it does not name
	suspect bool            // it used a tool that may write
	checked bool            // its verifyDiff check ran, which may write too
	noted   bool            // the journal says that the tree has its changes

	checkMs   int64   // how long its check took
	queued    *change // while it is in the merge queue
	send      func(prompts.Repair)
	repairs   int
	updated   bool // a repair has brought its worktree up to the user's tree
	conflicts []string
	final     bool

	stopped  *call.Outcome
	commands commands
}

// NewWorkspace refuses an agent that could never finish, before it is paid for. from is nil unless it follows a turn.
func (t *Tree) NewWorkspace(row *roster.Row, options hostabi.AgentOptions, from *thread.Point) (*Workspace, error) {
	if plan := row.Place.Unsettled; plan != "" {
		return nil, unsettled(plan)
	}
	if options.Check != "" {
		if _, err := t.run.Who.Permits().ToRun(options.Check); err != nil {
			return nil, fmt.Errorf("the verifyDiff check %q may not run: %w", text.Clip(options.Check, 300), err)
		}
	}
	if err := t.maySetUp(options); err != nil {
		return nil, err
	}
	if from != nil && from.Files != nil && from.Files.Tree == "" {
		return nil, errors.New("the turn before it left files in the thread's worktree that git could not record, so it cannot go on from there")
	}
	if from != nil && from.Files != nil && t.threads.landed[from.Files.Tree] {
		from.Land()
	}
	return &Workspace{tree: t, row: row, options: options, from: from, commands: commands{tree: t, row: row}}, nil
}

// Again gives the workspace of the agent's next attempt, once this one has settled.
func (w *Workspace) Again() *Workspace {
	row := w.row
	row.Facts.Batch = nil
	row.Worktree, row.Record.Worktree, row.Record.Output, row.Facts.Worktree = "", "", "", ""
	if w.options.Worktree {
		row.Facts.Changed = nil
	}
	return &Workspace{
		tree: w.tree, row: row, options: w.options, from: w.from, commands: commands{tree: w.tree, row: row},
		attempt: w.attempt + 1, earlier: w.Impact(), changed: w.changed, noted: w.noted,
	}
}

// Impact is what the agent's attempts have done to the user's tree.
func (w *Workspace) Impact() call.Impact {
	return call.Impact{Edited: w.impact.Edited || w.earlier.Edited, Wrote: w.impact.Wrote || w.earlier.Wrote}
}

// Final reports whether the attempt has failed in a way that rules out another.
func (w *Workspace) Final() bool { return w.final || w.unfit != nil }

// Conflicts are the files that kept its work from merging.
func (w *Workspace) Conflicts() []string { return w.conflicts }

// Prepare does the git work that the agent's options need before its session. After a Stop it does no more of it.
func (w *Workspace) Prepare(done func(unfit error)) {
	steps := preparations
	var next func()
	next = func() {
		if len(steps) == 0 || w.stopped != nil || w.unfit != nil {
			done(w.unfit)
			return
		}
		step := steps[0]
		steps = steps[1:]
		step(w, next)
	}
	next()
}

var preparations = []func(w *Workspace, next func()){
	func(w *Workspace, next func()) { w.tree.WithBase(next) }, (*Workspace).noteTree, (*Workspace).readDiff, (*Workspace).isolate, (*Workspace).furnish, (*Workspace).traceStart,
}

// Stop has the agent's work kept and not merged, and ends its check.
func (w *Workspace) Stop(o call.Outcome) {
	w.stopped = &o
	w.commands.stop()
	if w.queued != nil {
		w.tree.queue.withdraw(w.queued)
	}
}

// Checking reports whether it waits for a check, an approval or the merge queue, which Stop would end.
func (w *Workspace) Checking() bool {
	return w.commands.cancel != nil || w.queued != nil && !w.queued.committed
}

// Diff is what contextDiff shows the agent, or nil.
func (w *Workspace) Diff() *prompts.Diff { return w.diff }

func (w *Workspace) needsChange() bool { return w.options.VerifyDiff && w.options.Check == "" }

func (w *Workspace) noteTree(next func()) {
	t := w.tree
	w.before = t.fingerprint
	if !w.needsChange() || w.options.Worktree {
		next()
		return
	}
	t.snapshot(func() {
		w.before = t.fingerprint
		if t.err != nil {
			w.unfit = fmt.Errorf("verifyDiff cannot see changes here: %w", t.err)
		}
		next()
	})
}

func (w *Workspace) readDiff(next func()) {
	if !w.options.ContextDiff {
		next()
		return
	}
	t, diff := w.tree, &prompts.Diff{}
	permits := t.run.Who.Permits()
	unreadable := func(file string) bool {
		if permits.MayRead(file) {
			return false
		}
		diff.Hidden++
		return true
	}
	t.tasks.Go(func() {
		err := t.baseErr
		if base := t.run.Record.Base; base != "" {
			diff.Text, diff.Cut, err = t.repo.git.Diff(base, maxDiffBytes, unreadable)
		}
		if err != nil {
			diff.Unavailable = err.Error()
			t.run.Warn("contextDiff has no diff to give: " + err.Error())
		}
		w.diff = diff
	}, next)
}
