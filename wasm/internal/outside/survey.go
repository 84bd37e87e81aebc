// Package outside finds what has changed on disk since the calls of a line of runs, by anything but those runs,
// and says what that means for each call. It also reads which paths a call names. docs/resume.md gives the rule.
//
// It owns no state beyond one survey, and writes only to its scratch folder.
package outside

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/task"
)

// Site is where a run is resumed.
type Site struct {
	Repo            *git.Repo
	Directory, Home string
	DataDir         string
	Scratch         string // a folder that the survey may fill, and removes
	// Glob gives the files that match a pattern, by the names that a script gets, and their real paths.
	Glob func(pattern string) (names map[string]string, err error)
}

// survey is the user's files at the start of a resume.
type survey struct {
	Site
	disk disk.Disk
	real string        // Directory without links
	main *git.Checkout // nil outside git
	now  git.State

	writes  map[string][]journal.Write // by path, in order
	digests map[string]string
	moved   map[moment]movement
	fates   map[int]fate          // of writes, by Seq
	rests   map[int]journal.Write // what may be left of the open ones that are gone
	named   map[int]bool          // the writes of which some call is sure
	globs   map[*journal.Trace]listing
	spent   map[*journal.Trace][]string // the files of a kept worktree's merge that is gone
	blends  int
}

// moment is a trace's Tree and Since.
type moment struct {
	tree  string
	since int
}

// movement is what git sees changed from outside since a moment.
type movement struct {
	paths   []string // sorted
	unnamed bool     // there is more, or git can no longer tell

	bases map[string]bool // the last elements of the paths
	odd   []string        // the paths that Words would divide
}

// Examine gives a history its Judge. It runs in a task.
func Examine(site Site, h *journal.History) {
	d := site.Repo.Disk
	s := &survey{
		Site: site, disk: d, real: d.Follow(site.Directory), writes: map[string][]journal.Write{}, digests: map[string]string{},
		moved: map[moment]movement{}, fates: map[int]fate{}, rests: map[int]journal.Write{}, named: map[int]bool{},
		globs: map[*journal.Trace]listing{}, spent: map[*journal.Trace][]string{},
	}
	defer func() { _ = d.Remove(site.Scratch) }() // a leftover is only litter
	s.takeApplied(h)
	traces := slices.Collect(maps.Values(h.Attempts))
	for _, entry := range h.Entries {
		if entry.Facts.Trace != nil {
			traces = append(traces, entry.Facts.Trace)
		}
	}
	for _, w := range h.Writes() {
		s.writes[w.Path] = append(s.writes[w.Path], w)
	}
	s.look(traces)
	s.compareTrees(h)
	s.settleAttempts(h)
	s.findFates(traces)
	s.followErrands(h)
	h.Judge = s.judge
}

// look takes a snapshot, and while git works on that, the digests. Without a snapshot only those tell of a change.
func (s *survey) look(traces []*journal.Trace) {
	var looking task.Mutex
	tasks := s.Repo.Tasks
	tasks.Go(func() {
		if slices.ContainsFunc(traces, func(t *journal.Trace) bool { return t.Tree != "" }) {
			s.snapshot()
		}
	}, tasks.Lock(&looking))
	tasks.Await(func(resume func()) { resume() })
	for _, t := range traces {
		for _, file := range slices.Sorted(maps.Keys(t.Reads)) {
			s.digest(file)
		}
	}
	tasks.Lock(&looking)()
}

func (s *survey) snapshot() {
	main, err := s.Repo.Main()
	if err == nil {
		s.now, err = s.Repo.Snapshot()
	}
	if err == nil {
		s.main = main
	}
}

// compareTrees goes back from the present one tree at a time, so that its work is linear in the changes.
func (s *survey) compareTrees(h *journal.History) {
	wanted := map[moment]bool{}
	for _, t := range h.Attempts {
		wanted[moment{t.Tree, t.Since}] = true
	}
	for _, entry := range h.Entries {
		if t := entry.Facts.Trace; t != nil && !(entry.Succeeded && t.Changes()) {
			wanted[moment{t.Tree, t.Since}] = true
		}
	}
	newer, changes := s.now.Tree, map[string]git.Change{}
	for _, m := range slices.SortedFunc(maps.Keys(wanted), func(a, b moment) int { return cmp.Or(b.since-a.since, strings.Compare(a.tree, b.tree)) }) {
		tree := git.TreeOf(m.tree)
		if tree == "" || s.main == nil {
			s.moved[m] = movement{unnamed: tree != ""}
			continue
		}
		more, err := s.main.Changes(tree, newer)
		if err != nil { // git has collected that tree
			s.moved[m] = movement{unnamed: true}
			continue
		}
		newer = tree
		for _, change := range more {
			if later, ok := changes[change.Path]; ok {
				change.New = later.New
			}
			changes[change.Path] = change
		}
		moved := s.unexplained(changes, m.since)
		// A repository inside the tree has no paths to compare.
		moved.unnamed = strings.TrimPrefix(m.tree, tree) != s.now.Nested && m.since >= h.LastWrite
		s.moved[m] = moved
	}
}

func (s *survey) unexplained(changes map[string]git.Change, since int) movement {
	m := movement{bases: map[string]bool{}}
	for _, change := range changes {
		file := disk.Join(s.main.Root, change.Path)
		if s.leads(file, change.Old.ID, change.New.ID, since) || s.leadsFiltered(file, change.New.ID, since) {
			continue
		}
		m.paths, m.bases[path.Base(file)] = append(m.paths, file), true
		if strings.ContainsFunc(change.Path, divides) {
			m.odd = append(m.odd, file)
		}
	}
	slices.Sort(m.paths)
	return m
}

func (m movement) has(file string) bool {
	_, found := slices.BinarySearch(m.paths, file)
	return found
}

// leads reports whether the writes after since, and nothing else, can have taken a path from one digest to another.
func (s *survey) leads(file, from, to string, since int) bool {
	if from == to {
		return true
	}
	reached := []string{from}
	for _, w := range s.writes[file] {
		if w.Seq > since && (w.Filtered != "" || slices.Contains(reached, w.Before)) {
			reached = append(reached, w.After, cmp.Or(w.Filtered, w.After))
		}
	}
	return slices.Contains(reached, to)
}

// leadsFiltered is leads for a file whose bytes are not git's blob, of which only the end can be compared.
func (s *survey) leadsFiltered(file, blob string, since int) bool {
	return slices.ContainsFunc(s.writes[file], func(w journal.Write) bool { return w.Seq > since && w.After != blob && w.After == s.digest(file) })
}

func (s *survey) digest(file string) string {
	digest, known := s.digests[file]
	if !known {
		digest = Digest(s.disk, file)
		s.digests[file] = digest
	}
	return digest
}
