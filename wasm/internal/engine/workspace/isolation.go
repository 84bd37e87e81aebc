package workspace

import (
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

func (w *Workspace) isolate(next func()) {
	if !w.options.Worktree {
		next()
		return
	}
	var err error
	w.tree.tasks.Go(func() { w.worktree, err = w.findWorktree() }, func() {
		w.row.View(true).Held = ""
		if w.worktree != nil {
			w.row.Worktree = w.worktree.Path
		}
		if err != nil {
			w.unfit = unfitWorktree(err)
		}
		next()
	})
}

func (w *Workspace) findWorktree() (*worktree.Worktree, error) {
	repo, run := w.tree.repo, w.tree.run.Record
	feature, minor := "isolation", 17
	if w.merges() {
		feature, minor = "merge", 38
	}
	if err := repo.git.Require(feature, 2, minor); err != nil {
		return nil, err
	}
	if held := w.tree.threads.take(w.options.Thread); held != nil && w.past != nil {
		w.tree.release("Agent "+w.row.Name(), held)
	} else if held != nil && !held.worktree.Void() {
		w.held = held
		held.worktree.RetakeBranch()
		return held.worktree, nil
	} else if held != nil {
		_ = held.worktree.Remove() // somebody has deleted it, and this only has git forget it
	}
	if err := repo.merger.Quiesce(w.patience()); err != nil {
		return nil, err
	}
	agent := worktree.Agent{
		Session: run.ParentSessionID, RunID: run.RunID, Index: w.row.Place.Index, Attempt: w.attempt,
		Call: callOf(w.row), Setup: w.options.Setup, Since: w.tree.queue.landings,
	}
	if w.inherited() != nil {
		agent.Since = w.from.Files.Since
	}
	if w.past != nil {
		return w.takeUp(agent)
	}
	return repo.site.Add(agent, w.inherited())
}

// Isolated reports whether the agent has a worktree.
func (w *Workspace) Isolated() bool { return w.worktree != nil }

// Place says where the agent's tools run, with what added to their environment and before their PATH.
// All are empty for the user's tree.
func (w *Workspace) Place() (directory string, env map[string]string, pathFirst string) {
	if w.worktree == nil {
		return "", nil, ""
	}
	env, pathFirst = w.worktree.Environment()
	return w.worktree.Directory, env, pathFirst
}

// Fence is permit.Child's.
func (w *Workspace) Fence() string {
	if w.worktree == nil {
		return ""
	}
	return w.worktree.Fence(w.tree.at.Dialect)
}

// Localize makes the project's paths in a text for the agent mean its worktree.
func (w *Workspace) Localize(message string) string {
	if w.worktree == nil {
		return message
	}
	return w.worktree.Translate(message)
}

// Admit decides on a tool call, which waits for the answer.
func (w *Workspace) Admit(tool, input string, done func(refusal error)) {
	if w.worktree == nil {
		done(nil)
		return
	}
	toolCall := worktree.ReadCall(tool, input)
	if err := w.worktree.Admit(toolCall); err != nil {
		w.row.Warn(fmt.Sprintf("a call of its %s tool was refused, as it would have reached outside its worktree", tool))
		done(err)
		return
	}
	w.beginCommand(toolCall, func() { done(nil) })
}

// Overhear takes note of a tool call that did not come through Admit.
func (w *Workspace) Overhear(tool, input string) {
	if w.worktree != nil {
		w.worktree.Overhear(worktree.ReadCall(tool, input))
	}
}

// beginCommand and EndCommands frame the time in which a change to the user's branches, stash or configuration may be the agent's.
func (w *Workspace) beginCommand(toolCall worktree.Call, next func()) {
	if w.worktree != nil && toolCall.Runs() {
		w.tree.tasks.Go(func() { w.worktree.BeginCommand(toolCall.Command) }, next)
	} else {
		next()
	}
}

// EndCommands says that the tool calls admitted so far are over.
func (w *Workspace) EndCommands() {
	w.traceCommands()
	if w.worktree != nil && w.worktree.Watching() {
		w.tree.tasks.Go(w.worktree.EndCommands, w.passNotes)
	}
}

func (w *Workspace) passNotes() {
	for _, note := range w.worktree.Notes() {
		w.tell(note)
	}
}
