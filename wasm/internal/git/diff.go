package git

import (
	"fmt"
	"strings"
)

// Diff gives a patch from an earlier fingerprint to the working tree now, without the files
// whose absolute path hide accepts. One of more than limit bytes is cut at the end of a line.
func (r *Repo) Diff(base string, limit int, hide func(file string) bool) (diff string, cut bool, err error) {
	tree, _, _ := strings.Cut(base, "+")
	if !objectID.MatchString(tree) {
		return "", false, fmt.Errorf("%q does not name a snapshot", base)
	}
	now, err := r.Snapshot()
	if err != nil {
		return "", false, err
	}
	main, err := r.Main()
	if err != nil {
		return "", false, err
	}
	changes, err := main.Changes(tree, now.Tree)
	if err != nil {
		return "", false, err
	}
	args := []string{"diff-tree", "-p", "-M", "--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/", tree, now.Tree, "--", "."}
	for _, change := range changes {
		if hide(main.Root + "/" + change.Path) {
			args = append(args, ":(exclude,literal)"+change.Path)
		}
	}
	out, err := main.Run(Command{Args: args, Limit: max(limit, 1)})
	cut = out.Cut && len(out.Text) >= limit
	if cut {
		out.Text = out.Text[:strings.LastIndexByte(out.Text, '\n')+1]
	}
	return strings.ToValidUTF8(out.Text, "\uFFFD"), cut, err
}
