package worktree

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const (
	// furnishingsFile lies in the worktree's git folder, so it lasts as long as the worktree, also a kept one.
	furnishingsFile = "weft-furnishings.json"
	furnishingFile  = "furnishing" // of the evidence: the worktree is not yet ready for its agent
	// maxUnread bounds the folders that snapshots do not read. Git holds each against every file.
	maxUnread = 16
)

// furnishings are what a worktree has beside git's files. None of it is ever the agent's work. Paths start at its root.
type furnishings struct {
	Given  []string `json:"given,omitempty"`  // copies of the user's files, and links to them
	Copied int64    `json:"copied,omitempty"` // when they last were as the user's, by the disk's clock
	Setup  string   `json:"setup,omitempty"`
	Made   []string `json:"made,omitempty"` // by that command

	Ready  int64               `json:"ready,omitempty"`  // when the agent got the worktree
	Files  map[string][2]int64 `json:"files,omitempty"`  // the size and time that those of them had then which are no folders
	Unread []string            `json:"unread,omitempty"` // some of the folders
	Nested string              `json:"nested,omitempty"` // the user's uncommitted work in the submodules, as in git.State
}

func (w *Worktree) furnishings() (f furnishings) {
	// Without the record, what git does not ignore only looks like work, and is kept.
	if data, err := w.disk.Read(w.OwnGitDir+"/"+furnishingsFile, maxEvidence); err == nil && store.Decode(data, &f) != nil {
		return furnishings{}
	}
	return f
}

func (w *Worktree) record(change func(f *furnishings)) error {
	f, file := w.furnishings(), w.OwnGitDir+"/"+furnishingsFile
	change(&f)
	if err := w.disk.Write(file+".tmp", store.Encode(f)); err != nil {
		return err
	}
	return w.disk.Rename(file+".tmp", file)
}

// recordedAt is the time of the last record, by the disk's clock.
func (w *Worktree) recordedAt() int64 {
	file, _ := w.disk.Stat(w.OwnGitDir + "/" + furnishingsFile) // with 0, every file looks changed
	return file.ModifiedMs
}

// Own is the worktree's checkout.
func (w *Worktree) Own() *git.Checkout { return w.own }

// Furnished lists the files and folders, from the worktree's root, that are copies of the user's or links to them.
// A worktree that is used again may keep them, whatever has become of them. It may not keep what a set-up command has made.
func (w *Worktree) Furnished() []string { return w.furnishings().Given }

// SetupCommand is the one that the worktree has had, if any.
func (w *Worktree) SetupCommand() string { return w.furnishings().Setup }

// Unfurnish forgets what an earlier use of the worktree had, but for what is Furnished.
func (w *Worktree) Unfurnish() error {
	w.own.LeaveOut(nil)
	if !w.disk.Exists(w.OwnGitDir + "/" + furnishingsFile) {
		return nil
	}
	return w.record(func(f *furnishings) { *f = furnishings{Given: f.Given, Copied: f.Copied} })
}

// BeginFurnishing makes the worktree Void until EndFurnishing. It gives hostabi.Mirror's Since.
func (w *Worktree) BeginFurnishing() (since int64, err error) {
	return w.furnishings().Copied, w.disk.Write(w.file(furnishingFile), nil)
}

// Give says that these paths, and no others, are Furnished and as the user has them.
func (w *Worktree) Give(paths []string) error {
	if err := w.record(func(f *furnishings) { f.Given = paths }); err != nil {
		return err
	}
	return w.record(func(f *furnishings) { f.Copied = w.recordedAt() })
}

// SetUp has run run a set-up command, and notes the files and folders that it has made.
func (w *Worktree) SetUp(command string, run func() error) error {
	before, err := w.untracked()
	if err != nil {
		return err
	}
	w.BeginCommand(command)
	err = run()
	w.EndCommands()
	if err != nil {
		return err
	}
	after, err := w.untracked()
	made := slices.DeleteFunc(after, func(file string) bool { _, was := slices.BinarySearch(before, file); return was })
	// Its git commands are none of the agent's.
	return cmp.Or(err, w.disk.Remove(w.file(movesFile)), w.disk.Remove(w.file(traceFile)), w.record(func(f *furnishings) { f.Setup, f.Made = command, made }))
}

// untracked lists, in order, what is not of the tree that was checked out, ignored or not.
func (w *Worktree) untracked() (paths []string, err error) {
	out, err := w.own.Run(git.Command{Args: []string{"ls-files", "-z", "--others", "--directory", "--no-empty-directory"}, Index: w.own.Index})
	for _, file := range out.Fields() {
		paths = append(paths, strings.TrimSuffix(file, "/"))
	}
	slices.Sort(paths)
	return paths, err
}

// EndFurnishing hands the worktree over. If files that git tracks may have been touched, its agent's work starts from those.
func (w *Worktree) EndFurnishing(touched bool) error {
	f := w.furnishings()
	f.Files = map[string][2]int64{}
	byDepth := func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) }
	for _, file := range slices.SortedStableFunc(slices.Values(slices.Concat(f.Made, f.Given)), byDepth) {
		if stat, _ := w.disk.Stat(w.Path + "/" + file); stat.Kind == hostabi.KindFile {
			f.Files[file] = [2]int64{stat.Size, stat.ModifiedMs}
		} else if stat.Kind == hostabi.KindDir && len(f.Unread) < maxUnread {
			f.Unread = append(f.Unread, file)
		}
	}
	w.own.LeaveOut(f.Unread)
	if touched && w.Trial == 0 {
		now, err := w.own.Snapshot()
		if err := cmp.Or(err, w.startFrom(now.Tree, f)); err != nil {
			return err
		}
		f.Nested = now.Nested
	}
	err := w.record(func(old *furnishings) { *old = f })
	if err == nil && w.shimmed() {
		err = w.disk.Write(w.file("bin/git"), []byte(w.shim())) // its snapshots leave those folders out too
	}
	return cmp.Or(err, w.record(func(f *furnishings) { f.Ready = w.recordedAt() }), w.disk.Remove(w.file(furnishingFile)))
}

// startFrom moves the start to a tree. A file that an earlier turn has edited goes back to that turn's
// version, which was made after the same set-up.
func (w *Worktree) startFrom(tree string, f furnishings) error {
	checkedOut := cmp.Or(w.Inherited, w.Start)
	changes, err := w.own.Changes(checkedOut, tree)
	if err != nil || len(changes) == 0 {
		return err
	}
	inherited, err := w.own.Changes(w.Start, checkedOut)
	moved, restored, furnished := map[string]git.Entry{}, map[string]git.Entry{}, f.paths()
	for _, change := range changes {
		switch edited := slices.ContainsFunc(inherited, func(c git.Change) bool { return c.Path == change.Path }); {
		case furnished.hold(change.Path):
		case !edited:
			moved[change.Path] = change.New
		case change.Old.Absent():
			err = cmp.Or(err, w.disk.Remove(w.Path+"/"+change.Path))
		case change.Old.Mode != git.ModeLink: // a link has been turned away from the user's tree
			restored[change.Path] = change.Old
		}
	}
	err = cmp.Or(err, w.own.Export(restored, w.Path))
	if err == nil && w.Inherited != "" {
		w.Inherited, err = w.own.Amend(w.Inherited, moved)
	}
	if err != nil {
		return err
	}
	start, err := w.own.Amend(w.Start, moved)
	if err != nil {
		return err
	}
	w.Start = start
	return w.save()
}
