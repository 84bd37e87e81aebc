package worktree

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
)

// Translate makes the project's paths in a text for the agent mean its worktree. A path
// stays if only the project has it, as with an ignored file, which can then still be read.
func (w *Worktree) Translate(message string) string {
	roots := []string{w.Root}
	if spelled, ok := strings.CutSuffix(w.site.Directory+"/", "/"+w.main.Prefix); ok && w.disk.Follow(spelled) == w.Root {
		roots = append(roots, spelled)
	}
	for _, root := range roots {
		if rest, ok := strings.CutPrefix(root, w.site.Home+"/"); ok && w.site.Home != "" {
			roots = append(roots, "~/"+rest)
		}
		if w.site.Windows {
			roots = append(roots, strings.ReplaceAll(root, "/", `\`))
		}
	}
	slices.SortFunc(roots, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for i, root := range roots {
		roots[i] = regexp.QuoteMeta(root)
	}
	const name = `[\pL\pN_.@+~-]`
	mention := regexp.MustCompile(`(?:file://|\\[nt]|` + name + `*)(` + strings.Join(roots, "|") + `)((?:` + name + `|/)*)`)
	var out strings.Builder
	done := 0
	for _, at := range mention.FindAllStringSubmatchIndex(message, -1) {
		before, rest := message[at[0]:at[2]], strings.TrimRight(message[at[4]:at[5]], ".")
		whole := (before == "" || before == "file://" || before == "@" || before[0] == '\\') && (rest == "" || rest[0] == '/')
		if whole && !w.onlyInProject(rest) {
			out.WriteString(message[done:at[2]] + w.Path)
			done = at[3]
		}
	}
	return out.String() + message[done:]
}

func (w *Worktree) onlyInProject(rest string) bool {
	return disk.Within(w.disk.Follow(w.site.Store.Root), w.Root+rest) && disk.Within(w.Root, w.disk.Follow(w.site.Store.Root)) ||
		w.disk.Exists(w.Root+rest) && !w.disk.Exists(w.Path+rest)
}
