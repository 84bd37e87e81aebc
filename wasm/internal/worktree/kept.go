package worktree

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// ErrNotKept says that a run has no record of a kept worktree at a path.
var ErrNotKept = errors.New("it has been merged or removed, or is being merged")

// keptIn holds the evidence folders of a run's kept worktrees.
func keptIn(run store.Dir) string { return run.File("worktrees") }

// objects is where a kept worktree has the git objects that explain it, which no ref holds.
func (w *Worktree) objects() string { return w.OwnGitDir + "/weft-objects" }

// Keep hands the worktree to the user, and leaves with its run what a later merge of it needs. k may be nil.
// cutOff says that its agent never got to the end.
func (w *Worktree) Keep(k *Work, cutOff bool) {
	run := w.site.Store.Dir(w.Session, w.RunID)
	w.yieldBranch()
	w.Kept, w.Left = true, ""
	if k != nil && cutOff {
		w.Left = k.Tree
	}
	_ = w.saveAsKept(k, run) // the worktree itself has the work
	_ = w.pack()             // without it, they last until git gc
	if !w.disk.Exists(run.Path) || cmp.Or(w.save(), w.disk.Mkdir(keptIn(run))) != nil || w.disk.Rename(w.evidence, keptIn(run)+"/"+path.Base(w.evidence)) != nil {
		w.Leave()
	}
}

// footings names the trees that Work reads, without what the worktree's commit has.
func (w *Worktree) footings() string {
	var e evidence
	lines, _ := w.lines(movesFile) // Work reports it
	e.readMoves(lines)
	revisions := w.Start + "\n"
	for _, m := range e.moves {
		revisions += m.before + "\n" + m.after + "\n"
	}
	if w.Landed != nil {
		revisions += w.Landed.Base + "\n" + w.Landed.Tree + "\n"
	}
	return revisions + "^" + w.Ground + "^{tree}\n"
}

func (w *Worktree) pack() error {
	if err := w.disk.Mkdir(w.objects()); err != nil {
		return err
	}
	_, err := w.own.Run(git.Command{Args: []string{"pack-objects", "--revs", "--quiet", w.objects() + "/pack"}, Stdin: w.footings()})
	return err
}

// unpack gives git back the objects that it has collected.
func (w *Worktree) unpack() error {
	if _, err := w.own.Run(git.Command{Args: []string{"rev-list", "--objects", "--quiet", "--stdin"}, Stdin: w.footings()}); err == nil {
		return nil
	}
	names, err := w.disk.List(w.objects())
	for _, name := range names {
		stem, isPack := strings.CutSuffix(name, ".pack")
		for _, file := range []string{name, stem + ".idx"} { // git finds a pack by its index
			to := w.own.CommonDir + "/objects/pack/" + file
			if draft := path.Dir(to) + "/tmp_" + file; isPack && err == nil && !w.disk.Exists(to) {
				err = cmp.Or(w.disk.Remove(draft), w.disk.Copy(w.objects()+"/"+file, draft, true), w.disk.Rename(draft, to))
			}
		}
	}
	return err
}

// Kept is what a run knows of a worktree that it has kept.
type Kept struct {
	Agent
	Path   string
	CutOff bool

	note note
	name string
}

// Kept lists them.
func (s *Site) Kept(run store.Dir) (kept []Kept) {
	names, _ := run.Disk.List(keptIn(run)) // most runs have no such folder
	for _, name := range names {
		var n note
		if data, err := run.Disk.Read(keptIn(run)+"/"+name+"/"+noteFile, maxEvidence); err == nil && store.Decode(data, &n) == nil && n.Format <= store.Format {
			kept = append(kept, Kept{n.Agent, n.Path, n.Left != "", n, name})
		}
	}
	return kept
}

// Reopen takes a kept worktree back from the user, for one caller in any process, who then has to Keep or Remove it.
func (s *Site) Reopen(kept Kept) (*Worktree, error) {
	main, err := s.Repo.Main()
	d := s.Store.Disk
	switch {
	case err != nil:
		return nil, err
	case main.Root != kept.note.Root:
		return nil, fmt.Errorf("it belongs to the checkout at %s", kept.note.Root)
	case !d.Exists(kept.Path) || !d.Exists(kept.note.OwnGitDir):
		return nil, ErrNotKept
	}
	w, from := s.worktree(kept.note), keptIn(s.Store.Dir(kept.Session, kept.RunID))+"/"+kept.name
	w.Holder, w.main, w.evidence, w.Directory = s.Self, main, s.Store.Isolation()+"/"+kept.name, disk.Join(w.Path, main.Prefix)
	w.own = s.Repo.At(w.Path, w.OwnGitDir, "")
	w.own.Index = w.file(indexFile)
	// With its old holder, it would look abandoned.
	err = cmp.Or(d.Replace(from+"/"+noteFile, store.Encode(w.note)), d.Mkdir(s.Store.Isolation()))
	if err == nil {
		err = d.Rename(from, w.evidence)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotKept
	} else if err != nil {
		return nil, err
	}
	_ = w.unpack() // Work names what is missing
	return w, nil
}

// CutOff reports whether a worktree that is abandoned was still its agent's.
func (w *Worktree) CutOff() bool { return !w.Kept }

// Merged notes that this work is in the user's tree.
func (w *Worktree) Merged(k *Work) { w.Landed = &Files{w.Began, k.Base, k.Tree} }

// DropLanded takes what has been merged out of a kept worktree's work.
func (w *Worktree) DropLanded(k *Work) (err error) {
	k.Base, err = w.Unmerged(k, w.Landed)
	if err != nil {
		return err
	}
	changes, err := w.own.Changes(k.Base, k.Tree)
	clear(k.edits)
	for _, change := range changes {
		k.edits[change.Path] = change.New
	}
	return err
}

// Untouched reports whether this work is what the worktree was kept with, when its agent was cut off.
func (w *Worktree) Untouched(k *Work) bool { return k.Tree == w.Left && k.Stranded == "" }

// SavePatch writes the work to a file that git apply takes.
func (w *Worktree) SavePatch(k *Work, file string) error {
	if err := w.disk.Mkdir(path.Dir(file)); err != nil {
		return err
	}
	_, err := w.own.Git("diff-tree", "-p", "--binary", "--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/", "--output="+file, k.Base, k.Tree)
	return err
}
