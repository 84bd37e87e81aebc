package furnish

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// litter matches what no check needs.
var litter = regexp.MustCompile(`(^|/)(\.DS_Store|Thumbs\.db|\.idea|\.vscode|__pycache__|\.(pytest|mypy|ruff)_cache|\.claude/worktrees(/.*)?|` + git.DraftPrefix + `.*|.*(\.log|\.pyc|\.sw[a-p]|~))$`)

// Lacking lists what git ignores in the user's checkout and a worktree does not have, the topmost first.
func (s *Source) Lacking(w *worktree.Worktree) ([]string, error) {
	found, err := s.survey()
	if err != nil {
		return nil, err
	}
	d := s.Repo.Disk
	data := d.Follow(s.Options.DataDir)
	lacking := slices.DeleteFunc(slices.Clone(found.ignored), func(file string) bool {
		return litter.MatchString(file) || disk.Within(w.Root+"/"+file, data) || disk.Within(w.Root, data) && disk.Within(data, w.Root+"/"+file) || d.Exists(w.Path+"/"+file)
	})
	slices.SortStableFunc(lacking, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	return lacking, nil
}
