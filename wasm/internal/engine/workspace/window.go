package workspace

import (
	"cmp"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/outside"
)

// freshMs is how old a fingerprint may be when a command begins. What the user has saved since then passes for the command's.
const freshMs = 1000

// sight is the user's tree at a fingerprint.
type sight struct {
	fingerprint string // "" if it could not be taken
	head        string
	since       int // Tree.lastWrite, when it was asked for
	takenAt     int64
}

// window is a time in which commands of one call may change the user's files.
type window struct {
	sight
	targets map[string]string // the files that they name as their output, with their digests before
	named   map[string]bool   // those, and all others that they name
	checks  bool              // it is a verifyDiff check's, whose output is no work of the agent's
}

// Fresh is WithBase for a command.
func (t *Tree) Fresh(next func()) {
	t.WithBase(func() {
		if t.at.Loop.Awake()-t.takenAt > freshMs {
			t.snapshot(next)
		} else {
			next()
		}
	})
}

// Run says that a command of the script's is about to run in dir.
func (tr *Tracer) Run(line, dir string) {
	use := outside.ReadCommand(line, dir, tr.tree.at.Process.Boot.Home)
	use.Searched = nil
	tr.add(tr.look(use))
	tr.open(use)
}

// Ran notes what that command has changed, and how it has left the tree, once a fingerprint has been taken after its end.
func (tr *Tracer) Ran(done func()) {
	ended := tr.window
	tr.window = nil
	tr.Begin(journal.Trace{})
	tr.close(ended, done)
}

// open says that a command or a tool is about to run in the user's tree.
func (tr *Tracer) open(use outside.Use) {
	t, d := tr.tree, tr.tree.at.Disk
	if !use.MayWrite {
		return
	} else if tr.window == nil {
		tr.window = &window{sight: t.sight, targets: map[string]string{}, named: map[string]bool{}}
		t.windows = append(t.windows, tr.window)
	}
	w, named := tr.window, slices.Concat(use.Targets, use.Given, use.Words)
	var writes []journal.Write
	for i, file := range named[:min(len(named), maxTried)] {
		file = d.Follow(file)
		w.named[file] = true
		if _, known := w.targets[file]; known || i >= len(use.Targets) {
			continue
		}
		w.targets[file] = outside.Digest(d, file)
		if t.holds(file) {
			writes = append(writes, t.number(journal.Write{Path: file, Before: w.targets[file], Unsure: true, Open: true}))
		}
	}
	tr.add(journal.Trace{Writes: writes})
}

// holds reports whether a path without links is in the project.
func (t *Tree) holds(file string) bool { return disk.Within(t.at.Disk.Follow(t.at.Project), file) }

// measure takes a fingerprint, and notes what an agent's commands so far have changed.
func (tr *Tracer) measure(done func()) {
	t, ended := tr.tree, tr.window
	tr.window = nil
	t.tasks.Go(func() {
		defer t.tasks.Lock(&tr.measuring)() // the agent's result must not overtake the changes of its last step
		t.tasks.Await(t.snapshot)
		if tr.lasting {
			tr.open(outside.Use{MayWrite: true})
		}
		t.tasks.Await(func(resume func()) { tr.close(ended, resume) })
	}, done)
}

// close follows a fingerprint. w may be nil.
func (tr *Tracer) close(w *window, done func()) {
	t, now := tr.tree, tr.tree.sight
	if w == nil {
		done()
		return
	}
	var seen map[string]git.Change
	record := func() {
		t.windows = slices.DeleteFunc(t.windows, func(other *window) bool { return other == w })
		tr.add(journal.Trace{Writes: tr.writesOf(w, now, seen)})
		t.recording--
		done()
	}
	t.recording++
	if before, after := git.TreeOf(w.fingerprint), git.TreeOf(now.fingerprint); before == "" || after == "" || before == after {
		record()
	} else {
		t.tasks.Go(func() { seen = t.between(before, after) }, record)
	}
}

// between gives the changes from one tree to another by their paths. Commands that end together ask for the same.
func (t *Tree) between(before, after string) map[string]git.Change {
	defer t.tasks.Lock(&t.comparing)()
	if t.compared.trees == [2]string{before, after} {
		return t.compared.changes
	}
	main, err := t.repo.git.Main()
	var changes []git.Change
	if err == nil {
		changes, err = main.Changes(before, after)
	}
	if err != nil {
		t.run.Warn("What a command has changed could not be recorded, so a resume may not notice if that is gone: " + err.Error())
	}
	t.compared.trees, t.compared.changes = [2]string{before, after}, map[string]git.Change{}
	for _, change := range changes {
		if change.Old.Mode != git.ModeSubmodule && change.New.Mode != git.ModeSubmodule {
			t.compared.changes[disk.Join(main.Root, change.Path)] = change
		}
	}
	return t.compared.changes
}

// writesOf gives what has changed in a window's time, as far as that may be its doing.
func (tr *Tracer) writesOf(was *window, now sight, seen map[string]git.Change) (writes []journal.Write) {
	t := tr.tree
	if was.head != now.head {
		writes = append(writes, t.number(journal.Write{Path: journal.HeadPath, Before: was.head, After: now.head, Unsure: true}))
	}
	for _, file := range slices.Sorted(maps.Keys(was.targets)) {
		if _, known := seen[file]; !known { // in a repository, what git does not see is no work of the call's
			own := was.fingerprint == "" && t.holds(file)
			writes = append(writes, t.number(journal.Write{Path: file, Before: was.targets[file], After: outside.Digest(t.at.Disk, file), Unsure: !own}))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(seen)) {
		if w, own := tr.attribute(was, now, file, seen[file]); own {
			writes = append(writes, w)
		}
	}
	return writes
}

// attribute gives a window a change of its time, unless another call is known to have made it.
func (tr *Tracer) attribute(was *window, now sight, file string, change git.Change) (w journal.Write, own bool) {
	t, named, last := tr.tree, was.named[file], tr.tree.latest[file]
	claims := func(other *window) bool { return other.named[file] && other.takenAt <= was.takenAt }
	if t.repo.editing(file) || !named && slices.ContainsFunc(t.windows, claims) {
		return w, false
	}
	w = journal.Write{Path: file, Before: change.Old.ID, After: change.New.ID, Guessed: !named, Unsure: was.checks}
	recent := last.Seq > was.since
	if recent && last.Seq > now.since && last.Before == w.After { // it was written again after the fingerprint
		w = t.number(w)
		t.latest[file] = last
		return w, named
	}
	if !recent || cmp.Or(last.Filtered, last.After) != w.After {
		if found, err := merge.Identify(t.at.Disk, file); err == nil && w.After != "" && !found.Absent() && found.Blob() != w.After {
			w.Filtered, w.After = w.After, found.Blob()
		}
	}
	if recent && (last.After == w.After || last.Filtered == w.After && w.After != "") {
		shared := last.by != nil && last.by != tr && (last.Guessed || named) && !was.checks // both ran when it changed
		last.Guessed = !named
		return last.Write, shared
	} else if recent && w.Filtered == "" {
		w.Before, w.Old = last.After, last.New
	}
	w = t.number(w)
	if !w.Unsure {
		t.latest[file] = latest{w, tr}
	}
	return w, true
}
