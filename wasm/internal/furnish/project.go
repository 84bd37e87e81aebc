package furnish

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/textfile"
)

// foreignWorktrees is where Claude Code keeps whole checkouts, inside .claude.
const foreignWorktrees = "worktrees"

var (
	// ofTheProject matches what opencode reads wherever it is, and the files that say what git ignores.
	ofTheProject = regexp.MustCompile(`(?i)(^|/)((agents|claude|context)(\.\w+)?\.md$|opencode\.jsonc?$|\.gitignore$|\.(opencode|claude|agents)(/|$))`)
	inForeign    = regexp.MustCompile(`(^|/)\.claude/` + foreignWorktrees + `(/|$)`)
	configNames  = []string{"opencode.json", "opencode.jsonc"}
)

// addProject adds what makes a worktree the same project for opencode and for git.
func (s *survey) addProject(c *git.Checkout, named named) error {
	s.copy = append(s.copy, slices.DeleteFunc(s.where(ofTheProject), inForeign.MatchString)...)
	for _, file := range named.files {
		s.copy = append(s.copy, s.at(file)...)
	}
	for _, file := range named.programs { // which may need the files beside them
		s.copy = append(s.copy, s.at(cmp.Or(holder(s.ignored, file), file))...)
	}
	// The last value is Weft's own, which keeps hooks away from its commands.
	out, err := c.Run(git.Command{Args: []string{"config", "-z", "--get-all", "core.hooksPath"}, Soft: 1})
	if values := out.Fields(); len(values) > 1 {
		hooks := path.Clean(values[len(values)-2])
		switch first, _, _ := strings.Cut(hooks, "/"); {
		case disk.IsAbs(hooks) || strings.HasPrefix(hooks, "~"):
		case first != ".." && first != ".git":
			s.copy = append(s.copy, s.at(hooks)...)
		case c.Disk.Exists(c.Root + "/" + hooks):
			s.outside = append(s.outside, "the git hooks in "+hooks)
		}
	}
	return err
}

// warnOfOutside names what the session has from outside the repository, and would not find from the worktree.
func (j *job) warnOfOutside(found *survey) {
	lacks := slices.Clone(found.outside)
	for _, dir := range textfile.Ancestors(j.root)[1:] {
		if !j.source.LooksAbove || disk.Within(dir, j.Worktree.Path) {
			break
		}
		names := append([]string{".opencode", ".claude/skills", ".agents/skills"}, configNames...)
		if home := j.disk.Follow(j.source.Boot.Home); dir == home {
			names = configNames // its folders are found from anywhere
		} else if disk.Within(home, dir) {
			names = append(names, "AGENTS.md")
		}
		for _, name := range names {
			if file := disk.Join(dir, name); j.disk.Exists(file) {
				lacks = append(lacks, file)
			}
		}
	}
	if len(lacks) > 0 {
		j.Warn("Agents in worktrees lack what the project has from outside the repository's files: " + text.List(lacks) + ". Move it in, or name it by an absolute path in the configuration.")
	}
}
