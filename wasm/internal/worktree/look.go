package worktree

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Look gives a kept worktree for reading, and leaves it the user's.
func (s *Site) Look(kept Kept) *Worktree {
	w := s.worktree(kept.note)
	w.evidence = keptIn(s.Store.Dir(kept.Session, kept.RunID)) + "/" + kept.name
	w.main, w.own = s.Repo.At(w.Root, w.GitDir, ""), s.Repo.At(w.Path, w.OwnGitDir, "")
	w.own.Index = w.file(indexFile)
	_ = w.unpack() // Work names what is missing
	return w
}

// Standing lists the worktrees that these runs have kept, and that are still there.
func (s *Site) Standing(runs ...store.Dir) (kept []Kept) {
	for _, run := range runs {
		kept = append(kept, s.Kept(run)...)
	}
	return slices.DeleteFunc(kept, func(k Kept) bool { return !s.Store.Disk.Exists(k.Path) })
}

// Unland notes that none of a kept worktree's edits is in the user's tree any more.
func (s *Site) Unland(kept Kept) error {
	if kept.note.Landed == nil {
		return nil
	}
	kept.note.Landed = nil
	return s.Store.Disk.Replace(keptIn(s.Store.Dir(kept.Session, kept.RunID))+"/"+kept.name+"/"+noteFile, store.Encode(kept.note))
}

// saveAsKept leaves the work with its run as a patch, which outlasts the worktree.
func (w *Worktree) saveAsKept(k *Work, run store.Dir) error {
	if k == nil || k.Base == k.Tree || !w.disk.Exists(run.Path) {
		return nil
	}
	file := run.KeptPatch(w.Index)
	if err := w.SavePatch(k, file); err != nil {
		_ = w.disk.Remove(file) // a part of it must not pass for the whole
		return err
	}
	return w.disk.Run(hostabi.FileOp{Verb: hostabi.FileSetAccess, Path: file, Access: &hostabi.Access{Mode: 0o600, UID: -1, GID: -1}})
}
