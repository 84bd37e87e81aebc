package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Cut is a changed file that a diff does not show whole.
type Cut struct {
	Path           string
	Added, Deleted int // lines
	Generated      bool
	Begun          bool // the diff has its start
}

// Diff gives a patch of at most limit bytes from an earlier fingerprint to the working tree now, without the
// files whose absolute path hide accepts. If not all fits, source comes before generated files and small patches
// before large ones, and cut lists the rest in that order.
func (r *Repo) Diff(base string, limit int, hide func(file string) bool) (diff string, cut []Cut, err error) {
	tree, _, _ := strings.Cut(base, "+")
	if !objectID.MatchString(tree) {
		return "", nil, fmt.Errorf("%q does not name a snapshot", base)
	}
	now, err := r.Snapshot()
	if err != nil {
		return "", nil, err
	}
	main, err := r.Main()
	if err != nil {
		return "", nil, err
	}
	c := comparison{main: main, from: tree, to: now.Tree, limit: limit}
	c.changes, err = main.Changes(tree, now.Tree)
	if err != nil {
		return "", nil, err
	}
	for _, change := range c.changes {
		if hide(main.Root + "/" + change.Path) {
			c.hidden = append(c.hidden, ":(exclude,literal)"+change.Path)
		}
	}
	diff, whole, err := c.patch(limit, ".")
	if whole || err != nil {
		return diff, nil, err
	}
	files, err := c.files()
	if err == nil {
		err = c.fetch(files)
	}
	diff, cut = fit(files, limit)
	return diff, cut, err
}

// comparison is two trees, of which a diff is wanted.
type comparison struct {
	main     *Checkout
	from, to string
	limit    int
	changes  []Change
	hidden   []string // pathspecs
}

func (c *comparison) args(format []string, pathspecs ...string) []string {
	return slices.Concat([]string{"diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv", "--no-color"}, format, []string{c.from, c.to, "--"}, pathspecs, c.hidden)
}

// patch gives at most limit bytes, up to the end of a line.
func (c *comparison) patch(limit int, pathspecs ...string) (patch string, whole bool, err error) {
	out, err := c.main.Run(Command{Args: c.args([]string{"-p", "--src-prefix=a/", "--dst-prefix=b/"}, pathspecs...), Limit: limit + 1})
	patch = strings.ToValidUTF8(out.Text, "\uFFFD")
	if len(out.Text) <= limit && len(patch) <= limit {
		return patch, true, err
	}
	return firstLines(patch, limit), false, err
}

func firstLines(text string, limit int) string {
	return text[:strings.LastIndexByte(text[:min(limit, len(text))], '\n')+1]
}

// fit gives each file the room that those before it have left.
func fit(files []*filePatch, room int) (diff string, cut []Cut) {
	slices.SortStableFunc(files, func(a, b *filePatch) int {
		return cmp.Or(falseFirst(a.Generated, b.Generated), falseFirst(!a.whole, !b.whole), len(a.patch)-len(b.patch))
	})
	var shown []*filePatch
	for _, f := range files {
		if f.whole && len(f.patch) <= room {
			shown, room = append(shown, f), room-len(f.patch)
			continue
		}
		f.patch, f.whole = firstLines(f.patch, room), false
		_, hunks, _ := strings.Cut(f.patch, "\n@@ ")
		f.Begun = strings.Count(hunks, "\n") > 1
		if f.Begun {
			shown, room = append(shown, f), room-len(f.patch)
		}
		cut = append(cut, f.Cut)
	}
	slices.SortFunc(shown, func(a, b *filePatch) int {
		return cmp.Or(falseFirst(a.Generated, b.Generated), falseFirst(!a.whole, !b.whole), cmp.Compare(a.Path, b.Path))
	})
	var out strings.Builder
	for _, f := range shown {
		out.WriteString(f.patch)
	}
	return out.String(), cut
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
