package furnish

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/textfile"
)

const (
	includeFile = ".worktreeinclude"
	packages    = "node_modules"
	maxListed   = 1 << 20 // bytes of that file, or of a configuration
)

// survey is what git ignores in one of the user's checkouts, and what worktrees get of that. Its lists are sorted.
type survey struct {
	ignored    []string // and nothing below one of them
	copy, link []string
	outside    []string // what the project needs from outside the repository, by a path that leads elsewhere from a worktree
}

// below gives what it ignores as seen from the checkout that holds this one at prefix.
func (s *survey) below(prefix string) *survey {
	if prefix == "" {
		return s
	}
	seen := &survey{}
	for _, file := range s.ignored {
		seen.ignored = append(seen.ignored, prefix+file)
	}
	return seen
}

// survey looks at the user's checkout. Concurrent calls share one look, which starts after the last of them.
func (s *Source) survey() (*survey, error) {
	before := s.surveys
	defer s.Repo.Tasks.Lock(&s.surveying)()
	if s.surveys == before {
		s.surveys++
		var main *git.Checkout
		main, s.lastErr = s.Repo.Main()
		if s.lastErr == nil {
			s.last, s.lastErr = s.look(main, s.readConfigs(main))
		}
	}
	return s.last, s.lastErr
}

func (s *Source) look(c *git.Checkout, named named) (*survey, error) {
	ignored, err := c.Ignored()
	found := &survey{ignored: plain(ignored), outside: named.outside}
	if err != nil {
		return nil, err
	}
	included, err := textfile.Read(c.Disk, c.Root+"/"+includeFile, maxListed)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s cannot be read: %w", includeFile, err)
	}
	found.copy, err = found.matching(c, s.Options.Worktree.Copy)
	if err != nil {
		return nil, err
	}
	// Each list stands alone, so that no "!" in one takes back what another names.
	for _, patterns := range [][]string{{string(included)}, named.patterns} {
		if slices.Equal(s.Options.Worktree.Copy, []string{packages}) {
			patterns = append([]string{packages}, patterns...) // so that git does not look inside
		}
		matches, err := found.matching(c, patterns)
		if err != nil {
			return nil, err
		}
		found.copy = append(found.copy, matches...)
	}
	found.link, err = found.matching(c, s.Options.Worktree.Link)
	if err == nil {
		err = found.addProject(c, named)
	}
	slices.Sort(found.copy)
	found.copy = slices.Compact(found.copy)
	return found, err
}

// matching gives the ignored paths that match lines of a .gitignore file.
func (s *survey) matching(c *git.Checkout, patterns []string) (paths []string, err error) {
	lines := strings.TrimRight(strings.Join(patterns, "\n"), "\n")
	switch {
	case len(s.ignored) == 0 || strings.TrimSpace(lines) == "":
		return nil, nil
	case lines == packages: // the default, for which git need not walk through every ignored folder
		return s.where(inPackages), nil
	}
	matches, err := c.Matching(lines)
	for _, file := range plain(matches) {
		paths = append(paths, s.at(file)...)
	}
	return paths, err
}

var inPackages = regexp.MustCompile(`(^|/)node_modules(/|$)`)

// where gives the ignored paths that a pattern matches.
func (s *survey) where(pattern *regexp.Regexp) []string {
	return slices.DeleteFunc(slices.Clone(s.ignored), func(file string) bool { return !pattern.MatchString(file) })
}

// at gives a path if git ignores it, and otherwise what git ignores below it.
func (s *survey) at(file string) []string {
	if holder(s.ignored, file) != "" {
		return []string{file}
	}
	return below(s.ignored, file)
}
