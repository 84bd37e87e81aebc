package workspace

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

var (
	errLost  = errors.New("the worktree in which it was cut off has been removed, or cannot be worked in")
	errMoved = errors.New("its agent type's isolation has changed")
)

// GoOn has the workspace take up what an agent of an earlier run has left. It comes before Prepare.
func (w *Workspace) GoOn(past *journal.CutOff) {
	w.past = past
	if w.options.Worktree != (past.Worktree != "") {
		w.unfit = errMoved
	}
}

// Lost reports whether Prepare has found that it cannot.
func (w *Workspace) Lost() bool { return w.unfit == errLost || w.unfit == errMoved }

// takeUp gives the agent's old worktree, or another in place of one that held nothing unmerged. It runs in a task.
func (w *Workspace) takeUp(agent worktree.Agent) (*worktree.Worktree, error) {
	t, past, site := w.tree, w.past, w.tree.repo.site
	records := slices.DeleteFunc(t.kept(), func(k worktree.Kept) bool { return k.Path != past.Worktree })
	if found := w.reopen(records); found != nil {
		return found, found.HandTo(agent)
	} else if past.Message == nil && !site.Vacated(t.lineage, past.Worktree) {
		return nil, errLost
	}
	files := w.inherited()
	if own := past.Files; own != nil && own.Tree != "" && !own.Landed {
		files, agent.Since = filesOf(own), own.Since
	}
	w.remade = true
	return site.Add(agent, files) // at a path of its own: opencode remembers that the old one has lost its configuration
}

// reopen gives nil for a worktree that is not as the agent left it: later turns have worked there, or its edits have been merged.
func (w *Workspace) reopen(records []worktree.Kept) *worktree.Worktree {
	if len(records) == 0 {
		return nil
	}
	kept, past := records[0], w.past
	if !kept.Workable() || kept.Merged() && w.from.Landed() == nil || past.Message != nil && (past.Edited || past.Mark != "") {
		return nil
	}
	found, _ := w.tree.repo.site.Reopen(kept) // it stays the user's
	return found
}

// reopened reports whether its worktree is the one in which it was cut off.
func (w *Workspace) reopened() bool { return w.past != nil && w.worktree != nil && !w.remade }

// Forgo says that the agent ends before it could go on, so that its worktree is still that of one which was cut off.
func (w *Workspace) Forgo() { w.forgone = true }

// vacate notes that an agent which has been stopped needs nothing of its worktree.
func (w *Workspace) vacate(s *settlement, o call.Outcome) {
	if (o.Status == hostabi.AgentStopped || w.forgone) && !s.changed() && len(s.leftovers) == 0 {
		w.worktree.Vacate()
	}
}

// Recall takes on what the agent did in earlier runs, once it is sure to go on. tools are its calls in the last of them.
func (w *Workspace) Recall(tools []hostabi.ToolUse) {
	past, edited, ran := w.past, w.past.Edited, w.past.Ran
	w.repairs, w.updated, w.row.Record.Repaired = past.Repairs, past.Updated && !w.remade, slices.Clone(past.Repaired)
	w.row.View(true).Repairs = len(past.Repaired)
	for _, tool := range tools {
		effect := permit.EffectOf(tool.Name)
		if effect == permit.Edits && tool.Completed {
			w.noteEdit(tool.Name, tool.Input)
		}
		if w.worktree == nil {
			edited, ran = edited || effect == permit.Edits && tool.Completed, ran || effect != permit.ReadOnly
		}
	}
	if w.reopened() {
		w.tree.repo.site.Occupy(w.tree.lineage, past.Worktree)
	}
	w.listOwn(past.Changed...)
	// Its last command may have written, and nothing tells that from what has changed since.
	wrote := past.Wrote || ran && (past.Fingerprint == "" || past.Fingerprint != w.before)
	w.earlier = call.Impact{Edited: w.earlier.Edited || edited, Wrote: w.earlier.Wrote || wrote || edited}
	if w.earlier.Wrote {
		w.noteChange()
	}
}

// Surroundings is what an agent that goes on has to be told of its directory, or "".
func (w *Workspace) Surroundings() string {
	return prompts.Place{Was: w.past.Directory, Is: w.directory(), Remade: w.remade, Merged: w.past.Edited || w.past.Message == nil}.String()
}

func (w *Workspace) directory() string {
	if w.worktree != nil {
		return w.worktree.Directory
	}
	return w.tree.at.Directory
}

// Stage changes whenever Describe has something to say that a resume could not do without.
type Stage struct {
	edited, ran bool
	repairs     int
}

// Stage gives the present one.
func (w *Workspace) Stage() Stage {
	if w == nil {
		return Stage{}
	}
	return Stage{w.worktree == nil && w.impact.Edited, w.worktree == nil && w.suspect, w.repairs}
}

// Describe fills in the workspace's part of an agent's progress.
func (w *Workspace) Describe(p *journal.Progress) {
	p.Directory, p.Repairs, p.Repaired, p.Updated = w.directory(), w.repairs, w.row.Record.Repaired, w.updated
	impact := w.earlier
	if w.worktree != nil {
		p.Worktree = w.worktree.Path
	} else {
		impact, p.Ran = w.Impact(), w.suspect
	}
	if p.Ran {
		p.Fingerprint = w.before
	}
	p.Edited, p.Wrote, p.Changed = impact.Edited, impact.Wrote, slices.Sorted(maps.Keys(w.changed))
}

// Left tells an agent that starts over of the worktree that it has left in an earlier run.
func (w *Workspace) Left() []string {
	if past := w.row.Place.CutOff; past != nil && past.Worktree != "" && w.past == nil && w.tree.at.Disk.Exists(past.Worktree) {
		return []string{prompts.LeftWorktree(past.Worktree)}
	}
	return nil
}

func unfitWorktree(cause error) error {
	if cause == errLost {
		return cause
	}
	return fmt.Errorf("isolation \"worktree\" needs a git worktree, so the agent did not run: %w", cause)
}
