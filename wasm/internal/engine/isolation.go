package engine

import (
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

var errStopped = errors.New("the agent was stopped")

func (a *agent) isolate(next func()) {
	r := a.run
	if !a.options.Worktree {
		next()
		return
	}
	var err error
	r.tasks.Go(func() {
		if a.merges() {
			err = r.repo.Require("merge", 2, 38)
		} else {
			err = r.repo.Require("isolation", 2, 17)
		}
		if err == nil {
			err = r.merger.Quiesce(a.patience())
		}
		if err == nil {
			a.worktree, err = r.site.Add(worktree.Agent{Session: r.record.ParentSessionID, RunID: r.record.RunID, Index: a.index})
		}
	}, func() {
		if a.view(true).Held = ""; err != nil {
			a.stop(failure("isolation \"worktree\" needs a git worktree, so the agent did not run: %v", err))
		}
		next()
	})
}

// localize makes the project's paths in a text for the agent mean its worktree.
func (a *agent) localize(message string) string {
	if a.worktree == nil {
		return message
	}
	return a.worktree.Translate(message)
}

// admitTool decides on an isolated agent's tool call, which waits for the answer.
func (a *agent) admitTool(c *call, tool *hostabi.ToolCall) {
	toolCall := worktree.ReadCall(tool.Name, tool.Input)
	if err := a.worktree.Admit(toolCall); err != nil {
		a.warn(fmt.Sprintf("a call of its %s tool was refused, as it would have reached outside its worktree", tool.Name))
		c.answer("", err)
		return
	}
	a.beginCommand(toolCall, func() { c.answer("", nil) })
}

// overhear takes note of a tool call in a worktree from which no hook has reached the engine.
func (a *agent) overhear(tool, input string) {
	if a.worktree != nil && a.steps == 0 && input != "" {
		a.worktree.Overhear(worktree.ReadCall(tool, input))
	}
}

// beginCommand and endCommands frame the time in which a change to the user's branches, stash or configuration may be the agent's.
func (a *agent) beginCommand(toolCall worktree.Call, next func()) {
	if w := a.worktree; w != nil && toolCall.Runs() {
		a.run.tasks.Go(func() { w.BeginCommand(toolCall.Command) }, next)
	} else {
		next()
	}
}

func (a *agent) endCommands() {
	if w := a.worktree; w != nil && w.Watching() {
		a.run.tasks.Go(w.EndCommands, a.passNotes)
	}
}

func (a *agent) passNotes() {
	for _, note := range a.worktree.Notes() {
		a.warn(note)
	}
}

// settlement is what is known of a worktree whose agent has answered.
type settlement struct {
	work *worktree.Work
	err  error // why some of it is not known, or not kept
}

func (s *settlement) changed() bool { return s.err != nil || s.work.Changed() }

// settleWorktree checks and merges. A worktree that then holds nothing unmerged is removed; any other is kept and named.
func (a *agent) settleWorktree(o outcome, done func(outcome)) {
	w, tasks, s := a.worktree, &a.run.tasks, &settlement{}
	read := func() { s.work, s.err = w.Work() }
	tasks.Go(func() {
		if a.options.Check == "" {
			read()
		}
	}, func() {
		a.verify(o, a.options.Check == "" && s.changed(), func(o outcome) {
			tasks.Go(func() {
				if w.EndCommands(); a.options.Check != "" {
					read()
				}
				if s.err == nil {
					s.err = w.Account(s.work)
				}
			}, func() { a.dispose(s, o, done) })
		})
	})
}

func (a *agent) dispose(s *settlement, o outcome, done func(outcome)) {
	a.passNotes()
	var leftovers []string
	if s.err == nil {
		leftovers = s.work.Leftovers()
	}
	for _, note := range leftovers {
		a.warn(note)
	}
	finish := func(o outcome, unmerged bool) {
		if unmerged || len(leftovers) > 0 {
			a.keepWorktree()
			done(o)
		} else {
			done(o)
			a.removeWorktree()
		}
	}
	switch {
	case !s.changed():
		finish(o, false)
	case o.status != hostabi.AgentCompleted || !a.merges():
		finish(o, true)
	case a.ending != nil:
		finish(*a.ending, true)
	case s.err != nil || s.work.Stranded != "":
		finish(a.unmerged(o, s.obstacle()), true)
	default:
		a.merge(s.work, o, finish)
	}
}

func (s *settlement) obstacle() error {
	if s.err != nil {
		return s.err
	}
	return fmt.Errorf("git cannot merge all of the worktree: %s", s.work.Stranded)
}

func (a *agent) keepWorktree() {
	a.record.Worktree = a.worktree.Path
	a.warn("its changes are kept in the worktree " + a.worktree.Path)
	// The next start finds an open merge by its worktree's note.
	if state, err := a.run.dir.Merge(a.index).State(); err == nil && (!state.Unsettled() || state == store.MergeStuck) {
		a.worktree.Leave()
	}
}

// removeWorktree follows the agent's result, which never waits for it.
func (a *agent) removeWorktree() {
	r, w := a.run, a.worktree
	var err error
	r.tidying++
	r.tasks.Go(func() { err = w.Remove() }, func() {
		if r.tidying--; err != nil {
			r.warn(fmt.Sprintf("Agent %s: its worktree %s could not be removed: %v", a.name(), w.Path, err))
		}
	})
}
