package worktree

import (
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Abandoned lists the worktrees of this location's checkout whose engine is gone. It runs no git.
func (s *Site) Abandoned() (found []*Worktree) {
	d := s.Store.Disk
	names, _ := d.List(s.Store.Isolation()) // the next start tries again
	for _, name := range names {
		var n note
		data, err := d.Read(s.Store.Isolation()+"/"+name+"/"+noteFile, maxEvidence)
		if err != nil || store.Decode(data, &n) != nil || n.Format > store.Format || !s.Self.Outlived(n.Holder, d) {
			continue
		}
		if here := d.Follow(s.Directory); disk.Within(n.Root, here) && !disk.Within(d.Follow(s.Store.Root), here) {
			w := s.worktree(n)
			w.abandoned = true
			w.main = s.Repo.At(n.Root, n.GitDir, "")
			w.own = s.Repo.At(w.Path, n.OwnGitDir, "")
			w.own.Index = w.file(indexFile)
			found = append(found, w)
		}
	}
	return found
}

// Void reports whether no agent ever had the worktree, or it was already on its way out.
func (w *Worktree) Void() bool {
	return w.Start == "" || w.Trial > 0 || w.disk.Exists(w.file(furnishingFile)) || w.disk.Exists(w.file(removingFile)) || !w.disk.Exists(w.Path)
}
