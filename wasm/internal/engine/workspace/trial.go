package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// checkFailure is why a tree has not passed a check.
type checkFailure struct {
	store.Check
	tree   string
	kind   call.Kind
	how    string // in words that follow the command
	output string
	hint   string
	final  bool // no other tree would fare better
}

func (f *checkFailure) is(check store.Check) bool {
	return check.Command == f.Command && check.Setup == f.Setup
}

// trial checks the tree that a batch would produce, in worktrees of its own.
type trial struct {
	queue   *queue
	tree    *Tree
	batch   []*change
	files   worktree.Files
	running []*commands
	stopped bool
}

func (q *queue) try(batch []*change, files worktree.Files, checks []store.Check) *checkFailure {
	q.trial = &trial{queue: q, tree: q.tree, batch: batch, files: files}
	show := func(held string) {
		for _, c := range undecided(batch) {
			c.row.View(true).Held = held
		}
	}
	if len(batch) > 1 {
		show("its merge is being checked, with " + text.Count(len(batch)-1, "other"))
	} else {
		show("its merge is being checked")
	}
	failed := q.trial.run(checks)
	show("waiting in the merge queue")
	q.trial = nil
	if failed != nil {
		failed.tree = files.Tree
	}
	return failed
}

func (t *trial) stop() {
	t.stopped = true
	for _, c := range t.running {
		c.stop()
	}
}

func (t *trial) commands() *commands {
	c := &commands{tree: t.tree, row: t.batch[0].row, stopped: t.stopped}
	t.running = append(t.running, c)
	return c
}

func (t *trial) run(checks []store.Check) *checkFailure {
	var setups []string
	for _, check := range checks {
		if !t.queue.approved[check.Command] {
			if err := t.commands().approve("Check the merge of workflow agent "+t.batch[0].row.Name(), check.Command); err != nil {
				return &checkFailure{Check: check, kind: call.Check, how: "was not approved: " + err.Error(), final: true}
			}
			t.queue.approved[check.Command] = true
		}
		if !slices.Contains(setups, check.Setup) {
			setups = append(setups, check.Setup)
		}
	}
	return cmp.Or(t.sideBySide(len(setups), func(i int) *checkFailure {
		return t.runAfter(setups[i], slices.DeleteFunc(slices.Clone(checks), func(check store.Check) bool { return check.Setup != setups[i] }))
	})...)
}

// runAfter runs the checks that have one set-up command.
func (t *trial) runAfter(setup string, checks []store.Check) *checkFailure {
	row, record := t.batch[0].row, t.tree.run.Record
	t.queue.trials++
	w, err := t.tree.repo.site.Add(worktree.Agent{Session: record.ParentSessionID, RunID: record.RunID, Index: row.Place.Index, Trial: t.queue.trials}, &t.files)
	if err == nil {
		defer t.tree.remove(w, "The merge queue")
		err = t.tree.furnish(t.commands(), w, setup)
	}
	if err != nil {
		failed := &checkFailure{Check: checks[0], kind: call.Setup, how: fmt.Sprintf("could not run (%v)", err), final: true}
		// A change can break the set-up, as it can a check.
		if setup, ok := errors.AsType[*setupFailure](err); ok && setup.ran {
			failed.output, failed.final = setup.output, false
		}
		return failed
	}
	for _, check := range checks {
		w.BeginCommand(check.Command)
	}
	failed := t.runIn(w, checks)
	w.EndCommands()
	for _, note := range w.Notes() {
		t.tree.run.Warn("The check of a merge: " + note)
	}
	if failed != nil && !t.stopped {
		failed.hint = t.tree.lacking(w)
	}
	return failed
}

// runIn runs checks side by side. One that fails then runs again alone, as the others may have been in its way.
func (t *trial) runIn(w *worktree.Worktree, checks []store.Check) *checkFailure {
	one := func(i int) *checkFailure {
		output, err := t.commands().run("check", checks[i].Command, w)
		if err == nil {
			return nil
		}
		return &checkFailure{Check: checks[i], kind: call.Check, how: err.Error(), output: output}
	}
	for i, failed := range t.sideBySide(len(checks), one) {
		if failed != nil && len(checks) > 1 {
			failed = one(i)
		}
		if failed != nil {
			return failed
		}
	}
	return nil
}

// sideBySide runs n jobs, as many at once as agents may run.
func (t *trial) sideBySide(n int, job func(i int) *checkFailure) []*checkFailure {
	results, next := make([]*checkFailure, n), 0
	tasks, workers := t.tree.tasks, min(n, t.tree.at.Options.MaxConcurrentAgents)
	tasks.Await(func(resume func()) {
		for range workers {
			tasks.Go(func() {
				for next < n {
					i := next
					next++
					results[i] = job(i)
				}
			}, func() {
				workers--
				if workers == 0 {
					resume()
				}
			})
		}
	})
	return results
}
