package workspace

import (
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// remove ends a worktree that holds nothing of value. While the run goes on, its files may serve the next one.
// It follows a result, which never waits for it.
func (t *Tree) remove(w *worktree.Worktree, whose string) {
	end := w.Retire
	if t.threads.closed {
		end = w.Discard
	}
	t.cleanUp(func() {
		if err := end(); err != nil {
			t.run.Warn(fmt.Sprintf("%s: its worktree %s could not be removed: %v", whose, w.Path, err))
		}
	})
}

// removeRetired leaves nothing of the worktrees that a run which has ended kept for reuse.
func (t *Tree) removeRetired() {
	for _, w := range t.repo.site.Retired(t.run.Record.RunID) {
		t.remove(w, fmt.Sprintf("Agent #%d", w.Index))
	}
}
