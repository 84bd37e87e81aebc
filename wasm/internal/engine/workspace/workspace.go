package workspace

import (
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

const maxDiffBytes = 200_000

var errStopped = errors.New("the agent was stopped")

// Workspace is where one agent works: the user's tree, or a worktree of its own.
type Workspace struct {
	tree    *Tree
	row     *roster.Row
	options hostabi.AgentOptions

	worktree *worktree.Worktree
	before   string // the tree's fingerprint when it started
	diff     *prompts.Diff
	unfit    error // why it cannot run

	impact  call.Impact
	suspect bool // it used a tool that may write
	checked bool // its verifyDiff check ran, which may write too
	noted   bool // the journal says that the tree has its changes

	stopped *call.Outcome
	cancel  func() // ends the check or the question that it waits for
}

// NewWorkspace refuses an agent that could never finish, before it is paid for.
func (t *Tree) NewWorkspace(row *roster.Row, options hostabi.AgentOptions) (*Workspace, error) {
	if plan := row.Place.Unsettled; plan != "" {
		return nil, fmt.Errorf("it is not run again, because your files may hold a part of its earlier merge. Look at those that the run named, then delete %s and resume", plan)
	}
	if options.Check != "" {
		if _, err := t.run.Who.Permits().ToRun(options.Check); err != nil {
			return nil, fmt.Errorf("the verifyDiff check %q may not run: %w", text.Clip(options.Check, 300), err)
		}
	}
	return &Workspace{tree: t, row: row, options: options}, nil
}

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
	func(w *Workspace, next func()) { w.tree.WithBase(next) }, (*Workspace).noteTree, (*Workspace).readDiff, (*Workspace).isolate,
}

// Stop has the agent's work kept and not merged, and ends its check.
func (w *Workspace) Stop(o call.Outcome) {
	w.stopped = &o
	if w.cancel != nil {
		w.cancel()
	}
}

// Checking reports whether a check runs or waits for approval, which Stop would end.
func (w *Workspace) Checking() bool { return w.cancel != nil }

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

// UsedTool notes a tool call of the agent's, at its start and again if it completes.
func (w *Workspace) UsedTool(tool string, completed bool) {
	switch effect := permit.EffectOf(tool); {
	case effect == permit.ReadOnly:
	case effect == permit.Edits && completed:
		w.impact.Edited = true
		w.noteChange()
	default:
		w.suspect = true
	}
}

// noteChange journals at once that the main tree has this agent's changes. If it
// never succeeds, its next attempt may find them there and have nothing left to do.
func (w *Workspace) noteChange() {
	if !w.noted && w.worktree == nil {
		w.noted = true
		w.row.Place.Journal.Note(journal.TypeEdit, "")
	}
}

// Settle checks and merges what the agent changed, which may turn its outcome into a failure.
func (w *Workspace) Settle(o call.Outcome, done func(call.Outcome, call.Impact)) {
	settled := func(o call.Outcome) { done(o, w.impact) }
	if w.worktree != nil {
		w.impact = call.Impact{}
		w.settleWorktree(o, settled)
		return
	}
	inherits := o.Completed() && w.row.Place.Touched
	w.measure(func(changed bool) {
		w.impact.Wrote = w.impact.Wrote || inherits
		w.verify(o, changed || inherits, func(o call.Outcome) {
			if !w.checked {
				settled(o)
				return
			}
			w.suspect = true
			w.measure(func(bool) { settled(o) })
		})
	})
}

// measure takes a fingerprint if the agent may have written, also so that the next agent starts from a fresh one.
func (w *Workspace) measure(done func(changed bool)) {
	t := w.tree
	if !w.impact.Edited && !w.suspect {
		done(false)
		return
	}
	t.snapshot(func() {
		w.impact.Wrote = w.impact.Wrote || t.fingerprint == "" || t.fingerprint != w.before
		if w.impact.Wrote {
			w.noteChange()
		}
		done(w.impact.Wrote)
	})
}
