package prompts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Past so many bytes of names, files are counted by their folder.
const (
	maxNameBytes = 100_000
	maxFolders   = 50
)

// Diff is the change to the working tree since the run began.
type Diff struct {
	Text        string
	Cut         []git.Cut
	Hidden      int // changed files that the session may not read
	Unavailable string
}

func (d *Diff) String() string {
	switch {
	case d.Unavailable != "":
		return "The diff of the working tree since this workflow began is not available: " + d.Unavailable
	case d.Text == "" && d.Hidden == 0 && len(d.Cut) == 0:
		return "The working tree has not changed since this workflow began."
	}
	out := "The diff of the working tree since this workflow began, new files included:\n" + fence("diff", d.Text)
	if d.Hidden > 0 {
		out += fmt.Sprintf("\nChanged files left out because this session may not read them: %d.", d.Hidden)
	}
	if len(d.Cut) > 0 {
		out += "\nThe diff was too long and is truncated. These files have changed too, and it does not show them whole. Read those that matter:\n" + fence("", cutFiles(d.Cut))
	}
	return out
}

func cutFiles(files []git.Cut) string {
	var out strings.Builder
	unnamed := map[string]int{}
	for _, f := range files {
		if out.Len() > maxNameBytes {
			unnamed[cmp.Or(f.Path[:strings.IndexByte(f.Path, '/')+1], "./")]++
			continue
		}
		fmt.Fprintf(&out, "%s (+%d -%d", oneLine(f.Path), f.Added, f.Deleted)
		if f.Generated {
			out.WriteString(", generated")
		}
		if f.Begun {
			out.WriteString(", only its start is shown")
		}
		out.WriteString(")\n")
	}
	elsewhere := 0
	for i, folder := range slices.Sorted(maps.Keys(unnamed)) {
		if i < maxFolders {
			fmt.Fprintf(&out, "%s in %s\n", text.Count(unnamed[folder], "more file"), oneLine(folder))
		} else {
			elsewhere += unnamed[folder]
		}
	}
	if elsewhere > 0 {
		fmt.Fprintf(&out, "%s in other folders\n", text.Count(elsewhere, "more file"))
	}
	return out.String()
}

// oneLine quotes a path that could pass for two, or for another.
func oneLine(path string) string {
	if quoted := strconv.Quote(path); len(quoted) != len(path)+2 {
		return quoted
	}
	return path
}
