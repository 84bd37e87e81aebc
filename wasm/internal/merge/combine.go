package merge

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Combined is a merge of three trees.
type Combined struct {
	Tree      string   // with conflict markers, if there are Conflicts
	Conflicts []string // paths from the repository's root
	Renamed   bool     // a file clashes with a folder, and Tree has it under a name that git made up
}

// Combine merges in the object store alone.
func Combine(in *git.Checkout, base, ours, theirs string) (Combined, error) {
	if ours == base {
		return Combined{Tree: theirs}, nil
	}
	root, err := in.Commit(base, "")
	if err != nil {
		return Combined{}, err
	}
	var sides []string
	for _, tree := range []string{ours, theirs} {
		commit, err := in.Commit(tree, root)
		if err != nil {
			return Combined{}, err
		}
		sides = append(sides, commit)
	}
	out, err := in.Run(git.Command{Args: append([]string{"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"}, sides...), Soft: 1})
	switch fields := out.Fields(); {
	case err != nil:
		return Combined{}, err
	case out.Code == 0 && len(fields) > 0:
		return Combined{Tree: fields[0]}, nil
	case len(fields) > 1:
		listed := strings.Join(fields[1:], "\x00")
		names := strings.NewReplacer("~"+sides[0], "", "~"+sides[1], "").Replace(listed)
		return Combined{fields[0], slices.Compact(strings.Split(names, "\x00")), names != listed}, nil
	}
	return Combined{}, fmt.Errorf("git merge-tree found no clean merge: %s", text.Line(out.Stderr, 400))
}

// combine adds each part to the user's tree, and gives all that then differs.
func (p *preparation) combine() (changes []git.Change, err error) {
	p.merged, p.authors = p.ours, map[string]Part{}
	for i, part := range p.request.Parts {
		combined, err := Combine(p.main, part.Base, p.merged, part.Tree)
		if err != nil {
			return nil, err
		} else if len(combined.Conflicts) > 0 {
			return nil, conflict(combined.Conflicts)
		}
		changes, err = p.main.Changes(p.merged, combined.Tree)
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			p.Members[i].Paths, p.authors[c.Path] = append(p.Members[i].Paths, c.Path), part
		}
		slices.Sort(p.Members[i].Paths)
		p.merged, p.stages = combined.Tree, append(p.stages, changes)
	}
	if len(p.request.Parts) == 1 {
		return changes, nil
	}
	return p.main.Changes(p.ours, p.merged)
}

// admit refuses changes that cannot be written, and new files that would replace
// something which no snapshot holds, such as an ignored file.
func (t *transaction) admit(changes []git.Change) error {
	deleted := map[string][]string{} // by lower-case path, for file systems that ignore case
	for _, c := range changes {
		switch key := strings.ToLower(c.Path); {
		case c.Old.Mode == git.ModeSubmodule || c.New.Mode == git.ModeSubmodule:
			return fmt.Errorf("git cannot merge all of the worktree: the submodule or nested repository %s changed", c.Path)
		case !utf8.ValidString(c.Path):
			return fmt.Errorf("the name of the file %q is not UTF-8", c.Path)
		case c.New.Absent():
			deleted[key] = append(deleted[key], c.Path)
		}
	}
	var blocked conflict
	for _, c := range changes {
		if c.Old.Absent() && !t.free(c.Path, deleted) {
			blocked = append(blocked, c.Path)
		}
	}
	if len(blocked) > 0 {
		return blocked
	}
	return nil
}

// free reports whether a file can be made here once the deleted ones are gone.
func (t *transaction) free(file string, deleted map[string][]string) bool {
	for end := range len(file) {
		if file[end] == '/' && !t.isFolder(file[:end]) {
			return t.vanishes(file[:end], deleted)
		}
	}
	return t.vanishes(file, deleted)
}

func (t *transaction) isFolder(file string) bool {
	found, err := t.disk.Stat(t.at(file))
	return err == nil && found.Kind == hostabi.KindDir
}

func (t *transaction) vanishes(file string, deleted map[string][]string) bool {
	found, err := t.disk.Stat(t.at(file))
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	if found.Kind == hostabi.KindDir {
		names, err := t.disk.List(t.at(file))
		return err == nil && !slices.ContainsFunc(names, func(name string) bool { return !t.vanishes(file+"/"+name, deleted) })
	}
	alike := deleted[strings.ToLower(file)]
	if len(alike) == 0 || slices.Contains(alike, file) {
		return len(alike) > 0
	}
	// What was found is the deleted file itself only if its folder does not list this spelling.
	names, err := t.disk.List(t.at(path.Dir(file)))
	return err == nil && !slices.Contains(names, path.Base(file))
}

// spot finds the folder for a file's drafts. written is all that the merge writes.
func (t *transaction) spot(file string, written map[string]git.Entry) string {
	spot := "."
	for end := range len(file) {
		if file[end] != '/' {
			continue
		}
		if _, replaced := written[file[:end]]; replaced || !t.isFolder(file[:end]) {
			break
		}
		spot = file[:end]
	}
	return spot
}
