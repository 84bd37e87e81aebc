package prune

import (
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// delayMs lets opencode finish its start first.
const delayMs = 1000

// AtStart applies the option keepDays, and removes the child sessions of the runs that have been pruned.
// inHand reports whether this process runs a run, or is reporting it. With nothing to do, it lists one folder.
func AtStart(at *host.Location, repo *workspace.Repository, inHand func(runID string) bool) {
	j := newJob(at, repo, Request{Days: float64(at.Options.KeepDays)})
	j.inHand, j.plugin = inHand, true
	names, _ := at.Disk.List(at.Store.Pruned().Path) // the next start tries again
	pending := slices.ContainsFunc(names, func(name string) bool {
		due, _ := j.due(name)
		return due || strings.HasSuffix(name, store.PlanSuffix)
	})
	// opencode also starts in each agent's worktree.
	if !pending && j.Days == 0 || disk.Within(at.Disk.Follow(at.Store.Root), at.Disk.Follow(at.Directory)) {
		return
	}
	at.Loop.After(delayMs, func() {
		at.Process.Tasks.Go(func() {
			j.finishOthers()
			if j.Days > 0 && !at.Closing() {
				at.Process.Tasks.Await(repo.Recover) // or both would work on the same worktrees
				j.prune()
			}
			j.removeSessions()
		}, func() {})
	})
}
