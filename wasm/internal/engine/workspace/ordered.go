package workspace

import (
	"cmp"
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// order is the note of an undo under way, by which the next start finds one that was cut off.
type order struct {
	Format int          `json:"format"`
	Holder store.Holder `json:"holder"`
	Folder string       `json:"folder"`
}

// Git is the repository itself.
func (r *Repository) Git() *git.Repo { return r.git }

// Site has its worktrees.
func (r *Repository) Site() *worktree.Site { return r.site }

// Merge merges for the user, past any run's queue. It runs in a task.
func (r *Repository) Merge(request merge.Request) merge.Outcome { return r.merger.Merge(request) }

// Checkout is the user's. Outside git it is the location's folder, with its lock in the data directory. It runs in a task.
func (r *Repository) Checkout() *git.Checkout {
	main, err := r.git.Main()
	if err != nil {
		return r.git.At(r.at.Disk.Follow(r.at.Directory), r.at.Store.Ordered(), "")
	}
	return main
}

// Rewrite carries out an undo. It runs in a task.
func (r *Repository) Rewrite(rewrite merge.Rewrite) merge.Outcome {
	d, note := r.at.Disk, r.at.Store.Ordered()+"/"+r.at.Epoch+".json"
	err := cmp.Or(d.Mkdir(r.at.Store.Ordered()), d.Replace(note, store.Encode(order{store.Format, r.at.Process.Holder(), rewrite.Folder.Path})))
	if err != nil {
		return merge.Outcome{Err: fmt.Errorf("it could not be recorded: %w", err)}
	}
	outcome := r.merger.Rewrite(rewrite)
	if !outcome.State.Unsettled() || outcome.State == store.MergeStuck {
		_ = d.Remove(note) // settling it again does no harm
	}
	return outcome
}

// settleOrders finishes or reverses the undos of dead processes, in whatever project.
func (r *Repository) settleOrders() {
	d := r.at.Disk
	names, _ := d.List(r.at.Store.Ordered()) // the next start tries again
	for _, name := range names {
		var o order
		note := r.at.Store.Ordered() + "/" + name
		data, err := d.Read(note, 1<<16)
		if err != nil || store.Decode(data, &o) != nil || o.Format > store.Format || !r.at.Process.Holder().Outlived(o.Holder, d) {
			continue
		}
		if r.merger.Settle(store.Merge{Disk: d, Path: o.Folder}).Err == nil {
			_ = r.merger.Quiesce(func(string) error { return errStopped }) // this only clears dead claims away
			_ = d.Remove(note)
		}
	}
}

// Survey is Tree.Survey for runs that did not get to it, while git still has their first snapshots.
func (r *Repository) Survey(runs []changes.Run, done func()) {
	r.tasks.Go(func() {
		for _, run := range runs {
			if _, _, err := r.at.Store.Successor(run.Dir); err == nil {
				continue
			}
			if h, err := changes.Load(r.at.Store, run); err == nil && h.LacksSurvey() {
				_ = run.Dir.AddChange(changes.LateSurvey(r.git, run.Record.Base)) // without it, diff and undo look for themselves
			}
		}
	}, done)
}

// Changed sums up a run that has ended, for its notification. What cannot be read is left to diff to report.
func (r *Repository) Changed(dir store.Dir, record *store.Run) (changed view.Changed) {
	h, err := changes.Load(r.at.Store, changes.Run{Dir: dir, Record: record})
	if err != nil {
		return changed
	}
	changed.Files = h.Named(changes.Changed(h.Steps))
	if others, _ := h.Others(); len(h.Steps) > 0 || h.Commands() {
		changed.Others = h.Named(others)
	}
	for _, kept := range r.site.Standing(h.Dirs()...) {
		changed.Kept = append(changed.Kept, view.KeptWorktree{Path: kept.Path, RunID: kept.RunID, Index: kept.Index})
	}
	return changed
}
