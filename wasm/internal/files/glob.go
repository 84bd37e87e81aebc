package files

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
)

const (
	maxPatternLen = 4096
	// maxChoices bounds the patterns that braces expand to, each of which is tried on every file.
	maxChoices = 256
	// maxWalked bounds the entries that are looked at where git cannot list them.
	maxWalked = 200_000
)

// ErrTooMany is wrapped by the error for a pattern that matches more than hostabi.MaxItems files.
var ErrTooMany = errors.New("it matches more than the limit")

// Pattern is a glob: the folder that it begins with, and the rest.
type Pattern struct {
	Base string
	rest string
}

// ParsePattern refuses one that is malformed, or would take too long to match.
func ParsePattern(pattern string) (Pattern, error) {
	base, rest := doublestar.SplitPattern(pattern)
	choices := 1
	for _, group := range strings.Split(rest, "{")[1:] {
		choices = min(choices*(1+strings.Count(group, ",")), maxChoices+1)
	}
	switch {
	case len(pattern) > maxPatternLen:
		return Pattern{}, fmt.Errorf("the pattern is longer than the limit of %d bytes", maxPatternLen)
	case choices > maxChoices || strings.Count(rest, "{") > maxChoices:
		return Pattern{}, fmt.Errorf("the pattern's braces make more than the limit of %d choices", maxChoices)
	case !doublestar.ValidatePattern(rest):
		return Pattern{}, errors.New("the pattern is malformed: look for a [ or { that is not closed")
	}
	return Pattern{base, rest}, nil
}

// Search is where a pattern is matched.
type Search struct {
	Disk disk.Disk
	Dir  string // the pattern's Base, with its links resolved
	// List is git.Repo's Files.
	List func(dir string) ([]string, error)
	// Hides picks, by their whole paths, the files to leave out.
	Hides func(file string) bool
}

// Find gives the files that match, sorted and relative to Dir. It waits for git, so it runs in a task.
func (s Search) Find(p Pattern) (found []string, err error) {
	if dir, err := s.Disk.Stat(s.Dir); errors.Is(err, fs.ErrNotExist) || err == nil && dir.Kind != hostabi.KindDir {
		return nil, nil
	}
	listed, err := s.List(s.Dir)
	if errors.Is(err, git.ErrNoRepo) {
		listed, err = s.walk(p)
	}
	if err != nil {
		return nil, err
	}
	listed = slices.DeleteFunc(listed, func(file string) bool { return !doublestar.MatchUnvalidated(p.rest, file) })
	slices.Sort(listed)
	for _, file := range slices.Compact(listed) {
		whole := disk.Join(s.Dir, file)
		if entry, err := s.Disk.Stat(whole); err != nil || entry.Kind == hostabi.KindDir || s.Hides(whole) {
			continue
		}
		if len(found) == hostabi.MaxItems {
			return nil, fmt.Errorf("%w of %d files; use a narrower pattern", ErrTooMany, hostabi.MaxItems)
		}
		found = append(found, file)
	}
	return found, nil
}

// walk lists the files that are no deeper than the pattern can reach. It follows no link.
func (s Search) walk(p Pattern) (listed []string, err error) {
	walked := 0
	for folders := []string{""}; len(folders) > 0; folders = folders[1:] {
		names, err := s.Disk.List(disk.Join(s.Dir, folders[0]))
		if err != nil {
			return nil, err
		}
		walked += len(names)
		if walked > maxWalked {
			return nil, fmt.Errorf("%s is in no git repository, and holds more than the limit of %d entries; begin the pattern with a folder", s.Dir, maxWalked)
		}
		deeper := strings.Contains(p.rest, "**") || strings.Count(folders[0], "/") < strings.Count(p.rest, "/")
		for _, name := range names {
			file := folders[0] + name
			if entry, _ := s.Disk.Stat(disk.Join(s.Dir, file)); entry.Kind != hostabi.KindDir {
				listed = append(listed, file)
			} else if deeper && name != ".git" {
				folders = append(folders, file+"/")
			}
		}
	}
	return listed, nil
}
