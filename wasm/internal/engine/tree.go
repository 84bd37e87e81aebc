package engine

import (
	"errors"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
)

const maxDiffBytes = 200_000

// tree is what a run knows of the working tree.
type tree struct {
	fingerprint string // the last one taken; "" if that failed
	treeErr     error
	baseErr     error // of the first one
	based       bool
	awaitBase   []func()
	toldOfWait  bool
	landing     int // merges that are touching the user's files
	tidying     int // worktrees that are being removed
}

// impact is what an agent did to the working tree.
type impact struct {
	edited  bool // with an edit tool, or by a merge
	suspect bool // it used a tool that may write
	wrote   bool // and the tree changed
	checked bool // its verifyDiff check ran, which may write too
	noted   bool
}

func (a *agent) usedTool(tool string, completed bool) {
	switch effect := permit.EffectOf(tool); {
	case tool == submitTool || effect == permit.ReadOnly:
	case effect == permit.Edits && completed:
		a.impact.edited = true
		a.noteChange()
	default:
		a.impact.suspect = true
	}
}

// noteChange journals at once that the main tree has this agent's changes. If it
// never succeeds, its next attempt may find them there and have nothing left to do.
func (a *agent) noteChange() {
	if !a.impact.noted && a.worktree == nil {
		a.impact.noted = true
		a.run.journal.Add(journal.Line{Type: journal.TypeEdit, Index: &a.index, ID: a.id})
	}
}

func (r *run) snapshot(done func()) {
	if errors.Is(r.treeErr, git.ErrNoRepo) {
		done()
		return
	}
	r.tasks.Go(func() {
		state, err := r.repo.Snapshot()
		if r.fingerprint, r.treeErr = state.Fingerprint(), err; err != nil {
			r.fingerprint = ""
		}
	}, done)
}

// withBase calls next once the run has its first fingerprint, which is contextDiff's base.
func (r *run) withBase(next func()) {
	if r.based {
		next()
		return
	}
	if r.awaitBase = append(r.awaitBase, next); len(r.awaitBase) > 1 {
		return
	}
	r.snapshot(func() {
		waiting := r.awaitBase
		r.based, r.awaitBase, r.baseErr = true, nil, r.treeErr
		if r.record.Base == "" && r.treeErr == nil {
			r.record.Base = r.fingerprint
			r.save()
		}
		for _, next := range waiting {
			next()
		}
	})
}

// prepareTree does the git work that an agent's options need before its session.
func (a *agent) prepareTree(next func()) {
	a.inTurn(next, a.run.withBase, a.noteTree, a.readDiff, a.isolate)
}

// inTurn runs steps one after another, and then last, unless the agent ends on the way.
func (a *agent) inTurn(last func(), steps ...func(next func())) {
	switch {
	case a.halted():
	case len(steps) == 0:
		last()
	default:
		steps[0](func() { a.inTurn(last, steps[1:]...) })
	}
}

func (a *agent) needsChange() bool { return a.options.VerifyDiff && a.options.Check == "" }

func (a *agent) noteTree(next func()) {
	r := a.run
	if a.before = r.fingerprint; !a.needsChange() || a.options.Worktree {
		next()
		return
	}
	r.snapshot(func() {
		if a.before = r.fingerprint; r.treeErr != nil {
			a.stop(failure("verifyDiff cannot see changes here: %v", r.treeErr))
		}
		next()
	})
}

func (a *agent) readDiff(next func()) {
	r := a.run
	if !a.options.ContextDiff {
		next()
		return
	}
	hidden, permits := 0, r.permits(r.access)
	unreadable := func(file string) bool {
		if permits.MayRead(file) {
			return false
		}
		hidden++
		return true
	}
	got := func(diff string, cut bool, err error) {
		if a.diff = (&prompts.Diff{Text: diff, Cut: cut, Hidden: hidden}); err != nil {
			a.diff.Unavailable = err.Error()
			r.warn("contextDiff has no diff to give: " + err.Error())
		}
	}
	r.tasks.Go(func() {
		if r.record.Base == "" {
			got("", false, r.baseErr)
		} else {
			got(r.repo.Diff(r.record.Base, maxDiffBytes, unreadable))
		}
	}, next)
}

// settleTree checks and merges what the agent changed, and works out its impact.
func (a *agent) settleTree(o outcome, done func(outcome)) {
	switch {
	case a.run.rehearsal != nil:
		done(o)
	case a.worktree != nil:
		a.impact = impact{}
		a.settleWorktree(o, done)
	default:
		inherits := o.status == hostabi.AgentCompleted && a.run.replay != nil && a.run.replay.Touched(a.id)
		a.measure(func(changed bool) {
			a.impact.wrote = a.impact.wrote || inherits
			a.verify(o, changed || inherits, func(o outcome) {
				if !a.impact.checked {
					done(o)
					return
				}
				a.impact.suspect = true
				a.measure(func(bool) { done(o) })
			})
		})
	}
}

// measure takes a fingerprint if the agent may have written, also so that the next agent starts from a fresh one.
func (a *agent) measure(done func(changed bool)) {
	r := a.run
	if !a.impact.edited && !a.impact.suspect {
		done(false)
		return
	}
	r.snapshot(func() {
		if a.impact.wrote = a.impact.wrote || r.fingerprint == "" || r.fingerprint != a.before; a.impact.wrote {
			a.noteChange()
		}
		done(a.impact.wrote)
	})
}
