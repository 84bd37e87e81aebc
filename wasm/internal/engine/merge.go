package engine

import (
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

const (
	// noticeWaitMs is how long a merge waits before the user is told.
	noticeWaitMs = 5000
	// unattendedWaitMs is how long it waits where nobody may be there to end the wait.
	unattendedWaitMs = 10 * 60_000
)

func (a *agent) merges() bool {
	if a.options.Merge != nil {
		return *a.options.Merge
	}
	return a.run.options.Compat.Merge
}

// patience gives a merge.Request's Proceed, which shows what the agent waits for.
func (a *agent) patience() func(waitsFor string) error {
	r := a.run
	since, shown := r.loop.Awake(), ""
	return func(waitsFor string) error {
		if waitsFor != shown {
			if since, shown, a.view(true).Held = r.loop.Awake(), waitsFor, ""; waitsFor != "" {
				a.view(true).Held = "waiting for " + waitsFor
			}
		}
		switch waited := r.loop.Awake() - since; {
		case a.ending != nil:
			return errStopped
		case waitsFor == "":
		case r.headless && waited > unattendedWaitMs:
			return fmt.Errorf("it waited %d minutes for %s", unattendedWaitMs/60_000, waitsFor)
		case !r.headless && waited > noticeWaitMs && !r.toldOfWait:
			r.toldOfWait = true
			notice := fmt.Sprintf("Workflow %q is waiting for %s, and then goes on with agent %s.", r.record.Name, waitsFor, a.name())
			r.emit(hostabi.Effect{Show: &hostabi.Show{Session: r.record.ParentSessionID, Text: notice}})
		}
		return nil
	}
}

// merge lands an agent's work in the user's tree. Once its intent is journaled, nothing stops it.
func (a *agent) merge(work *worktree.Work, o outcome, done func(o outcome, unmerged bool)) {
	r, w, intended := a.run, a.worktree, false
	request := merge.Request{
		Folder: r.dir.Merge(a.index), Base: work.Base, Tree: work.Tree, Source: w.Path, Began: w.Began, Proceed: a.patience(),
		Intend: func() error {
			intended = true
			r.landing++
			return a.journalIntent(o)
		},
	}
	var merged merge.Outcome
	r.tasks.Go(func() { merged = r.merger.Merge(request) }, func() {
		if a.view(true).Held = ""; intended {
			r.landing--
		}
		for _, note := range merged.Notes {
			a.warn(note)
		}
		switch {
		case merged.State == store.MergeLanded:
			if a.impact.edited, r.fingerprint = true, merged.Fingerprint; merged.Replaced {
				a.record.Replaced = request.Folder.Old()
			}
			done(o, false)
		case merged.State.Unsettled():
			a.impact.wrote, a.record.Attempt, r.fingerprint = true, o.value, ""
			done(failure("its merge could be neither finished nor reversed; the warnings name the files, and its changes are kept in %s", w.Path), true)
		case errors.Is(merged.Err, errStopped):
			done(*a.ending, true)
		case merged.Err != nil:
			done(a.unmerged(o, merged.Err), true)
		default:
			done(a.conflicted(o, merged.Conflicts), true)
		}
	})
}

// journalIntent stores the result that the call has if its merge lands.
func (a *agent) journalIntent(o outcome) error {
	r := a.run
	line := a.resultLine(a.record, o)
	line.Type, line.Edited, line.Wrote = journal.TypeMerge, true, true
	r.holdClaims()
	r.journal.Add(*line)
	r.flushJournal(true)
	return r.journal.Flush(true)
}

func (a *agent) unmerged(o outcome, cause error) outcome {
	a.record.Attempt = o.value
	return failure("its changes could not be merged: %v. They are kept in %s", cause, a.worktree.Path)
}

func (a *agent) conflicted(o outcome, files []string) outcome {
	a.record.Attempt = o.value
	o = failure("merge conflict in %s; nothing was merged, and its changes are kept in %s", text.Clip(text.List(files), 200), a.worktree.Path)
	if a.run.options.Compat.ConflictValue {
		o.value = fmt.Sprintf(`{"status":"conflict","files":%s,"worktree":%s}`, jsonText(files), jsonText(a.worktree.Path))
	}
	return o
}
