package worktree

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// snapshotSubject is that of the commit at which every worktree is added.
const snapshotSubject = "Weft: snapshot of the working tree"

// Remains is what a run has left of one worktree: a folder, a note, an entry in git's list, or some of those.
type Remains struct {
	Path   string
	GitDir string // of the repository that lists it, if that is known

	w        *Worktree
	recorded bool // w has its note and evidence
}

// Remains looks at the worktree of this name. kept are those that the runs of its line have kept.
func (s *Site) Remains(name string, kept []Kept) Remains {
	d := s.Store.Disk
	r := Remains{Path: s.Store.Root + "/" + store.WorktreesDir + "/" + name}
	r.w = &Worktree{note: note{Path: d.Follow(r.Path)}, site: s, disk: d}
	if link, err := d.Read(r.Path+"/.git", 1<<16); err == nil {
		r.w.OwnGitDir = disk.Resolve(r.w.Path, strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
	}
	if n, ok := s.noteOf(name); ok && d.Follow(s.worktree(n).Path) == r.w.Path {
		r.w, r.recorded = s.worktree(n), true
		r.w.evidence, r.w.abandoned = s.Store.Isolation()+"/"+name, true
	} else if at := slices.IndexFunc(kept, func(k Kept) bool { return d.Follow(k.Path) == r.w.Path }); at >= 0 && d.Exists(r.Path) {
		r.w, r.recorded = s.Look(kept[at]), true
	}
	w := r.w
	w.own = s.Repo.At(w.Path, w.OwnGitDir, "")
	if r.recorded {
		w.own.Index = w.file(indexFile)
	} else if w.own.CommonDir != w.OwnGitDir {
		w.Root, w.GitDir = path.Dir(w.own.CommonDir), w.own.CommonDir
	}
	w.main, r.GitDir = s.Repo.At(w.Root, w.GitDir, ""), w.GitDir
	return r
}

func (s *Site) noteOf(name string) (n note, ok bool) {
	data, err := s.Store.Disk.Read(s.Store.Isolation()+"/"+name+"/"+noteFile, maxEvidence)
	return n, err == nil && store.Decode(data, &n) == nil
}

// Held reports whether a living engine has the worktree whose evidence has this name. It runs no git.
func (s *Site) Held(name string) bool {
	n, ok := s.noteOf(name)
	return ok && (n.Format > store.Format || !s.Self.Outlived(n.Holder, s.Store.Disk))
}

// Occupied reports whether a process works in it.
func (r Remains) Occupied() bool { return r.w.isFolder(r.Path) && r.w.Occupied() }

// Unmerged says what would be lost with it, or gives "".
func (r Remains) Unmerged() string {
	w := r.w
	names, err := w.disk.List(r.Path)
	switch {
	case !w.isFolder(r.Path) || w.abandoned && w.Void() || err == nil && len(names) == 0:
		return ""
	case w.OwnGitDir == "" || !w.disk.Exists(w.OwnGitDir):
		return "may hold work, and its repository is not there to tell"
	case w.disk.Exists(w.OwnGitDir + "/locked"):
		return "is locked in git"
	}
	read := w.unrecordedEdits
	if r.recorded {
		read = w.recordedEdits
	}
	edits, more, err := read()
	if err != nil {
		return "may hold work, and could not be read: " + err.Error()
	}
	if files := w.unlike(edits); len(files) > 0 {
		return "has unmerged edits to " + text.List(files)
	} else if more != "" {
		return "holds more than a merge carries: " + more
	}
	return ""
}

func (w *Worktree) recordedEdits() (edits map[string]git.Entry, more string, err error) {
	k, err := w.Work()
	if err == nil {
		err = w.DropLanded(k)
	}
	if err != nil {
		return nil, "", err
	}
	more = cmp.Or(k.Stranded, strings.Join(k.Leftovers(), "; "))
	if w.abandoned && len(w.stashes(k.attribution)) > 0 { // no ref holds them yet
		more = "it left edits in a stash"
	}
	return k.edits, more, nil
}

// unrecordedEdits compares the files with the snapshot that they began as. Once git has
// forgotten that, it compares them with the last of their commits that a branch or tag holds.
func (w *Worktree) unrecordedEdits() (edits map[string]git.Entry, more string, err error) {
	visits, _ := w.own.Git("log", "--walk-reflogs", "--format=%H %s", "HEAD", "--") // the reflog may have expired
	lines := strings.Split(visits.Line(), "\n")
	base, subject, _ := strings.Cut(lines[len(lines)-1], " ")
	if subject != snapshotSubject {
		unheld, err := w.own.Git("rev-list", "-1", "HEAD", "--not", "--branches", "--tags", "--remotes", "--")
		if err != nil || unheld.Line() != "" {
			return nil, fmt.Sprintf("its commit %.10s is on no branch", unheld.Line()), err
		}
		base = "HEAD"
	}
	now, err := w.own.Snapshot()
	if err != nil {
		return nil, "", err
	}
	changes, err := w.own.Changes(base, now.Tree)
	edits = map[string]git.Entry{}
	for _, change := range changes {
		edits[change.Path] = change.New
	}
	return edits, w.stranded(now), err
}

// unlike lists the edits that the user's files lack. They may have come there by hand.
func (w *Worktree) unlike(edits map[string]git.Entry) (files []string) {
	var present []string
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		found, err := w.disk.Stat(w.Root + "/" + name)
		switch edit := edits[name]; {
		case edit.Absent() && err != nil && w.disk.Exists(w.Root):
		case found.Kind != hostabi.KindFile || edit.Absent() || edit.Mode == git.ModeLink:
			files = append(files, name)
		case !w.site.Windows && (edit.Mode == git.ModeExecutable) != (found.Access.Mode&0o100 != 0):
			files = append(files, name)
		default:
			present = append(present, name)
		}
	}
	for some := range slices.Chunk(present, pathsPerCommand) {
		hashed, _ := w.main.Git(append([]string{"hash-object", "--"}, some...)...) // what cannot be hashed is unlike
		ids := strings.Fields(hashed.Text)
		for i, name := range some {
			if len(ids) != len(some) || ids[i] != edits[name].ID {
				files = append(files, name)
			}
		}
	}
	slices.Sort(files)
	return files
}

// Listed gives the names of the data directory's worktrees that a repository lists, whether or not they are there.
func (s *Site) Listed(main *git.Checkout) (names []string) {
	d := s.Store.Disk
	entries, _ := d.List(main.CommonDir + "/worktrees") // most repositories have none
	for _, entry := range entries {
		own := main.CommonDir + "/worktrees/" + entry
		link, _ := d.Read(own+"/gitdir", 1<<16)
		if folder := path.Dir(disk.Resolve(own, strings.TrimSpace(string(link)))); path.Dir(folder) == d.Follow(s.Store.Root+"/"+store.WorktreesDir) {
			names = append(names, path.Base(folder))
		}
	}
	return names
}

// Erase deletes the worktree of this name with all that it holds, and has the repository in gitDir forget it.
func (s *Site) Erase(name, gitDir string) error {
	d := s.Store.Disk
	place := d.Follow(s.Store.Root+"/"+store.WorktreesDir) + "/" + name
	w := &Worktree{note: note{Path: place, GitDir: gitDir}, site: s, disk: d, evidence: s.Store.Isolation() + "/" + name}
	// Git would follow a link that stands in its place.
	if listed := gitDir != "" && d.Exists(gitDir); !listed || !w.isFolder(place) {
		if err := d.Remove(place); err != nil || !listed {
			return err
		}
	}
	w.main = s.Repo.At(gitDir, gitDir, "")
	return w.Remove()
}
