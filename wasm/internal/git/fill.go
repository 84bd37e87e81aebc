package git

import (
	"cmp"
	"errors"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

// The calls in this file overwrite and delete a checkout's files, and are only for those that Weft has made.

// wary has git compare all that it knows of a file before it takes it for unchanged.
var wary = []string{"core.trustctime=true", "core.checkStat=default"}

// Fill makes the files that Index lists, and Index itself, those of a tree. It writes only what differs.
func (c *Checkout) Fill(tree string) error {
	out, err := c.Run(Command{Args: []string{"read-tree", "--reset", "-u", tree}, Index: c.Index, Config: wary})
	if _, reason, failed := strings.Cut("\n"+out.Stderr, "\nwarning: unable to "); failed {
		err = errors.New("git was unable to " + text.Line(reason, 300))
	}
	return cmp.Or(FilterFailure(out.Stderr), err)
}

// Resembles says that the checkout's snapshots will be near those of another, which makes the first one cheaper.
func (c *Checkout) Resembles(other *Checkout) { c.linksTree, c.links = other.linksTree, other.links }

// Stage gives the checkout's own index, which holds one tree, another.
func (c *Checkout) Stage(from, to string) error {
	if c.Sparse() {
		_, err := c.Git("read-tree", "--reset", to)
		return err
	}
	changes, err := c.Changes(from, to)
	entries := map[string]Entry{}
	for _, change := range changes {
		entries[change.Path] = change.New
	}
	return cmp.Or(err, c.setEntries(c.GitDir+"/index", entries, len(to)))
}

// AsFilled reports whether every file that Index lists is there, and reads back as it was written.
func (c *Checkout) AsFilled() bool {
	out, err := c.Run(Command{Args: []string{"diff-files", "--name-only", "--ignore-submodules=dirty"}, Index: c.Index, Config: wary})
	return err == nil && out.Text+out.Stderr == ""
}

var literalPattern = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `)

// Clean deletes all that Index does not list, ignored files and repositories too, but for some paths from the root.
// Git overlooks what is called .git in a folder that stays, and all inside a submodule.
func (c *Checkout) Clean(except ...string) error { return c.clean(c.Index, except) }

// Empty deletes all but .git.
func (c *Checkout) Empty() error {
	index, drop, _ := c.repo.newIndex() // git only has to find none
	defer drop()
	return c.clean(index, nil)
}

func (c *Checkout) clean(index string, except []string) error {
	args := []string{"clean", "--quiet", "-ffdx"}
	for _, path := range except {
		args = append(args, "--exclude=/"+literalPattern.Replace(path))
	}
	_, err := c.Run(Command{Args: args, Index: index})
	return err
}
