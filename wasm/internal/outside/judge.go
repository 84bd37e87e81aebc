package outside

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/journal"
)

// Why a result is reused although it may be stale.
const (
	doubtSearched = "it searched or ran commands where files have changed"
	doubtCommand  = "files have changed since, but a later call has acted on its result"
	doubtInputs   = "its change is still there, but files that it read have changed"
)

// judge is a journal.Judge.
func (s *survey) judge(c journal.Case) (f journal.Finding) {
	t := c.Trace
	written := s.divide(c, &f)
	f.Stands = len(f.Gone) == 0 && (c.Edited || len(written) > 0)
	inputs, moved := s.changedInputs(c), s.moved[moment{t.Tree, t.Since}]
	scratchOnly := len(written) > 0 && !slices.ContainsFunc(written, s.inProject)
	find := func(reason, doubt string, files []string) {
		f.Reason, f.Doubt, f.Files = reason, doubt, s.names(files)
	}
	switch {
	case len(f.Gone) > 0:
		f.Reason, f.Files = journal.ReasonGone, f.Gone
	case len(s.spent[t]) > 0:
		find(journal.ReasonGone, "", s.spent[t])
	case f.Stands && !c.Unfinished && (!scratchOnly || c.Kind != ""):
		inputs = slices.DeleteFunc(inputs, func(file string) bool { return slices.Contains(written, s.disk.Follow(file)) })
		if len(inputs) > 0 {
			find("", doubtInputs, inputs)
		}
	case c.Kind == hostabi.ErrandShell:
		files := slices.Concat(inputs, moved.paths)
		if t.Head != "" && s.main != nil && !s.leads(journal.HeadPath, t.Head, s.now.Head, t.Since) {
			files = append(files, journal.HeadPath)
		}
		if changed := len(files) > 0 || moved.unnamed; changed && c.Last {
			find(journal.ReasonTree, "", files)
		} else if changed {
			find("", doubtCommand, files)
		}
	case len(inputs) > 0:
		find(journal.ReasonRead, "", inputs)
	case len(s.globs[t].changed) > 0:
		find(journal.ReasonTree, "", s.globs[t].changed)
		if names := s.globs[t].names; names != nil && !c.AfterWrite {
			f.Listing = &journal.Listing{Names: names, Since: t.Since}
		}
	case t.Diff && (len(moved.paths) > 0 || moved.unnamed):
		find(journal.ReasonTree, "", moved.paths)
	case len(t.Searched) > 0:
		beside := slices.DeleteFunc(slices.Clone(moved.paths), func(file string) bool {
			return !slices.ContainsFunc(t.Searched, func(dir string) bool { return disk.Within(dir, file) })
		})
		if len(beside) > 0 || moved.unnamed {
			find("", doubtSearched, beside)
		}
	}
	return f
}

// divide sorts a call's changes by their fate, and gives their paths.
func (s *survey) divide(c journal.Case, f *journal.Finding) (written []string) {
	fates, first, last := map[string]fate{}, map[string]string{}, map[string]string{}
	for _, w := range c.Trace.Writes {
		if w.Guessed && s.named[w.Seq] {
			continue
		}
		if _, seen := fates[w.Path]; !seen {
			first[w.Path] = w.Before
		}
		fates[w.Path], last[w.Path] = max(fates[w.Path], s.fates[w.Seq]), w.After
		if s.fates[w.Seq] != gone {
			f.Kept = append(f.Kept, w)
		} else if rest := s.rests[w.Seq]; rest.Before != rest.After {
			f.Kept = append(f.Kept, rest)
		}
	}
	var lists [gone + 1][]string
	for _, file := range slices.Sorted(maps.Keys(fates)) {
		if first[file] == last[file] && fates[file] != gone { // it has put the file back itself
			continue
		}
		// A call that ran again may have put it back.
		if c.AfterWrite && s.digest(file) != first[file] && Digest(s.disk, file) == first[file] {
			fates[file] = gone
			f.Kept = slices.DeleteFunc(f.Kept, func(w journal.Write) bool { return w.Path == file })
		}
		written = append(written, file)
		lists[fates[file]] = append(lists[fates[file]], file)
		if wasOpen(c.Trace, file) && (c.Unfinished || fates[file] != remains) {
			f.Unsure = append(f.Unsure, s.name(file))
		}
	}
	f.Remain, f.Contested, f.Gone = s.names(lists[remains]), s.names(lists[contested]), s.names(lists[gone])
	return written
}

// changedInputs lists the changed paths that a call has named.
func (s *survey) changedInputs(c journal.Case) (files []string) {
	t := c.Trace
	moved := s.moved[moment{t.Tree, t.Since}]
	for _, file := range slices.Sorted(maps.Keys(t.Reads)) {
		now := s.digest(file)
		outdated := func(digest string) bool { return now != digest && !s.leads(s.disk.Follow(file), digest, now, t.Since) }
		again, reread := t.Reread[file]
		if c.Unfinished && c.AfterWrite && Digest(s.disk, file) != now {
			files = append(files, file)
		} else if outdated(t.Reads[file]) || t.Isolated && moved.has(file) || !t.Isolated && reread && outdated(again) {
			files = append(files, file)
		}
	}
	if len(moved.paths) > 0 {
		files = append(files, slices.DeleteFunc(s.mentioned(c.Prompt, moved), func(file string) bool { _, read := t.Reads[file]; return read })...)
	}
	// A command that was cut off may have changed these itself.
	return slices.DeleteFunc(files, func(file string) bool {
		return c.Unfinished && wasOpen(t, s.disk.Follow(file))
	})
}

func wasOpen(t *journal.Trace, file string) bool {
	return slices.ContainsFunc(t.Writes, func(w journal.Write) bool { return w.Open && w.Path == file })
}

// mentioned gives the paths of a movement that stand in a prompt.
func (s *survey) mentioned(prompt string, moved movement) (found []string) {
	for word := range Words(prompt) {
		if !moved.bases[path.Base(word)] {
			continue
		}
		for _, dir := range []string{s.real, s.main.Root} {
			file := Resolve(dir, s.Home, word)
			if disk.Within(s.Directory, file) {
				file = disk.Join(s.real, file[len(s.Directory):])
			}
			if moved.has(file) {
				found = append(found, file)
			}
		}
	}
	odd := moved.odd
	if strings.ContainsFunc(s.real+s.Directory, divides) && strings.Contains(prompt, path.Base(s.Directory)) {
		odd = moved.paths
	}
	for _, file := range odd {
		if name := s.name(file); stands(prompt, name) || stands(prompt, file) || stands(prompt, disk.Join(s.Directory, name)) {
			found = append(found, file)
		}
	}
	return found
}

func (s *survey) inProject(file string) bool {
	return disk.Within(s.real, file) || s.main != nil && disk.Within(s.main.Root, file)
}

// name spells a path as the resumed run's directory sees it.
func (s *survey) name(file string) string {
	for _, dir := range []string{s.Directory, s.real} {
		if name, err := filepath.Rel(dir, file); err == nil && (disk.Within(dir, file) || dir == s.real && s.inProject(file)) {
			return filepath.ToSlash(name)
		}
	}
	return file
}

func (s *survey) names(files []string) (names []string) {
	for _, file := range files {
		names = append(names, s.name(file))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
