package merge

import (
	"errors"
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

const (
	// filesPerStretch is how many files are handled before the engine's other work gets a turn.
	filesPerStretch = 500
	maxRemerges     = 3
)

// plan is a merge's record. It is stored before anything is written into the user's folders.
type plan struct {
	Format  int      `json:"format"`
	Root    string   `json:"root"`
	GitDir  string   `json:"gitDir"`
	Prefix  string   `json:"prefix,omitempty"` // the folder that opencode runs in, which stays even if empty
	Began   git.Head `json:"began"`
	Members []Member `json:"members,omitempty"`
	Tag     string   `json:"tag"`            // in the names of its drafts
	Hash    int      `json:"hash,omitempty"` // the length of the repository's object names
	Files   []*file  `json:"files"`          // deletions first, which make room for the rest

	Folders *Folders `json:"folders,omitempty"` // of a Rewrite
}

// Member is what a plan keeps of a Part.
type Member struct {
	Index int      `json:"index"`
	Began git.Head `json:"began"`
	Tree  string   `json:"tree"`
	Paths []string `json:"paths,omitempty"` // those of the plan's files that it changes
}

// file is one path that a merge changes.
type file struct {
	Path string  `json:"path"`
	Old  version `json:"old,omitempty"`
	New  version `json:"new,omitempty"`
	// Spot is where its drafts lie: the nearest folder that is there before the merge and after.
	Spot  string          `json:"spot"`
	Owner *hostabi.Access `json:"owner,omitempty"`

	number  int
	swapped bool
}

// transaction is a merge that has the lock.
type transaction struct {
	plan
	main   *git.Checkout
	disk   disk.Disk
	folder store.Merge
	state  store.MergeState
	live   bool // this engine began it, and so knows which files it has swapped
	notes  []string
	paced  int
}

func newTransaction(main *git.Checkout, folder store.Merge, began git.Head, tag string) *transaction {
	return &transaction{
		plan: plan{Format: store.Format, Root: main.Root, GitDir: main.GitDir, Prefix: main.Prefix, Began: began, Tag: tag},
		main: main, disk: main.Disk, folder: folder, live: true,
	}
}

func (t *transaction) pace() {
	t.paced++
	if t.paced%filesPerStretch == 0 {
		t.main.Sleep(1)
	}
}

// record stores the plan durably, in the state that it is in.
func (t *transaction) record() error {
	return t.disk.Replace(t.folder.Plan(t.state), store.Encode(t.plan))
}

func (t *transaction) enter(state store.MergeState) error {
	if err := t.disk.Rename(t.folder.Plan(t.state), t.folder.Plan(state)); err != nil {
		return err
	}
	t.state = state
	_ = t.disk.SyncDir(t.folder.Path) // the rename has decided it; after a loss of power, recovery decides again
	return nil
}

// finish swaps every file in, and lands.
func (t *transaction) finish() error {
	for _, f := range t.Files {
		t.pace()
		if f.swapped {
			continue
		}
		err := t.swapIn(f)
		for tries := 0; errors.Is(err, errSaved) && t.live && tries < maxRemerges; tries++ {
			err = t.remerge(f)
			if err == nil {
				err = t.swapIn(f)
			}
		}
		if errors.Is(err, errSaved) {
			return conflict{f.Path}
		} else if err != nil {
			return fmt.Errorf("%s could not be written: %w", f.Path, err)
		}
		f.swapped = true
	}
	if err := t.checkBranch(); err != nil {
		return err
	}
	t.syncFolders()
	return t.enter(store.MergeLanded)
}

func (t *transaction) syncFolders() {
	folders := map[string]bool{}
	for _, f := range t.Files {
		folders[t.at(f.Spot)], folders[path.Dir(t.at(f.Path))] = true, true
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		_ = t.disk.SyncDir(folder) // one that the merge removed is gone
	}
}

// reverse swaps back every file that holds the merge's content.
func (t *transaction) reverse() error {
	if t.state == store.MergeOpen {
		if err := t.enter(store.MergeReversing); err != nil {
			return err
		}
	}
	var stuck []string
	var failed error
	for _, f := range slices.Backward(t.Files) {
		t.pace()
		if t.live && !f.swapped && !t.disk.Exists(t.draft(f, asideOld)) {
			continue
		}
		switch err := t.swapOut(f); {
		case errors.Is(err, errSaved) && t.mayHoldChange(f):
			stuck = append(stuck, f.Path)
		case !errors.Is(err, errSaved) && err != nil && failed == nil:
			failed = fmt.Errorf("%s could not be put back: %w", f.Path, err)
		}
	}
	t.syncFolders()
	if failed != nil {
		return failed
	} else if len(stuck) == 0 {
		return t.enter(store.MergeReversed)
	}
	t.note("its merge could be neither finished nor reversed. These files were changed meanwhile and are left alone, but may hold a part of it: %s. As they were before, they are in %s",
		text.List(stuck), t.folder.Old())
	return t.enter(store.MergeStuck)
}

// conclude reverses a merge that has not landed, for this cause, and clears up.
func (t *transaction) conclude(cause error) Outcome {
	if t.state == store.MergeOpen || t.state == store.MergeReversing {
		if err := t.reverse(); err != nil {
			note := fmt.Sprintf("its merge stopped part-way and could not be reversed yet (%v). Weft tries again at its next start; the files as they were are in %s", err, t.folder.Old())
			return Outcome{State: t.state, Err: errors.Join(err, cause), Notes: append(t.notes, note)}
		}
	}
	if t.state != store.MergeNone {
		t.tidy()
	}
	// Nothing reads these again, and a leftover is only litter.
	switch t.state {
	case store.MergeNone, store.MergePlanned:
		t.state = store.MergeNone
		_ = t.disk.Remove(t.folder.Path)
	case store.MergeReversed:
		_, _ = t.disk.Remove(t.folder.Old()), t.disk.Remove(t.folder.New())
	}
	replaced := t.state == store.MergeLanded && slices.ContainsFunc(t.Files, func(f *file) bool { return f.Old != absent })
	return Outcome{State: t.state, Err: cause, Notes: t.notes, Replaced: replaced, Members: t.Members}
}

func notesFile(folder store.Merge) string { return folder.Path + "/notes.txt" }

// note is also stored, since the process that settles a merge may not be the one that reports it.
func (t *transaction) note(format string, args ...any) {
	note := strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", " ")
	if slices.Contains(t.notes, note) {
		return
	}
	t.notes = append(t.notes, note)
	_ = t.disk.Append(notesFile(t.folder), []byte(note+"\n"), true) // on a full disk, the Outcome still has it
}
