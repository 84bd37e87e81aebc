package worktree

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/git"
)

const (
	pathsPerCommand = 100 // Windows bounds a command line at 32,767 characters
	maxOwnCommits   = 10_000
)

// trees answers questions about the versions of files, with one git command for each tree.
// It keeps the first error, after which its answers mean nothing.
type trees struct {
	checkout *git.Checkout
	start    string
	atStart  map[string]git.Entry
	changed  map[string]map[string]git.Entry // for each tree, where it differs from start
	distance map[span]map[string]int
	err      error
}

func (w *Worktree) newTrees() *trees {
	return &trees{checkout: w.own, start: w.Start, atStart: map[string]git.Entry{}, changed: map[string]map[string]git.Entry{}, distance: map[span]map[string]int{}}
}

func (t *trees) git(cmd git.Command) (out git.Output) {
	if t.err == nil {
		out, t.err = t.checkout.Run(cmd)
	}
	return out
}

// differences gives the entries of a tree or commit that are not those of the start.
func (t *trees) differences(tree string) map[string]git.Entry {
	if t.changed[tree] == nil && t.err == nil {
		var changes []git.Change
		changes, t.err = t.checkout.Changes(t.start, tree)
		t.changed[tree] = map[string]git.Entry{}
		for _, change := range changes {
			t.atStart[change.Path], t.changed[tree][change.Path] = change.Old, change.New
		}
	}
	return t.changed[tree]
}

// at gives a tree's entry for a path that is among the differences of any tree.
func (t *trees) at(tree, path string) git.Entry {
	if entry, differs := t.differences(tree)[path]; differs {
		return entry
	}
	return t.atStart[path]
}

// between lists the paths at which two trees differ.
func (t *trees) between(a, b string) (paths []string) {
	for _, tree := range []string{a, b} {
		for path := range t.differences(tree) {
			if t.at(a, path) != t.at(b, path) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// added gives what a tree holds under names which the start lacks.
func (t *trees) added(tree string) map[git.Entry]bool {
	entries := map[git.Entry]bool{}
	for path, entry := range t.differences(tree) {
		if t.atStart[path].Absent() {
			entries[entry] = true
		}
	}
	return entries
}

// amended gives the start with other entries at some paths.
func (t *trees) amended(entries map[string]git.Entry) (tree string) {
	if t.err == nil {
		tree, t.err = t.checkout.Amend(t.start, entries)
	}
	return tree
}

// nearest picks the candidate whose version of a file needs the fewest lines changed to be that of
// the target, which may hold it under another name. Of equals, it picks the first.
func (t *trees) nearest(target, path string, candidates ...string) string {
	best, moved := candidates[0], t.at(target, path).Absent()
	for _, other := range candidates[1:] {
		if t.at(other, path) != t.at(best, path) && t.lines(span{other, target, moved})[path] < t.lines(span{best, target, moved})[path] {
			best = other
		}
	}
	return best
}

// span is the way from one tree to another.
type span struct {
	from, to string
	renames  bool // a moved file counts under its old name, with only the lines that changed
}

// lines counts the changed lines of each file.
func (t *trees) lines(s span) map[string]int {
	if t.distance[s] != nil {
		return t.distance[s]
	}
	renames := "--no-renames"
	if s.renames {
		renames = "--find-renames"
	}
	t.distance[s] = map[string]int{}
	records := t.git(git.Command{Args: []string{"diff-tree", "-r", "-z", "--numstat", renames, s.from, s.to}}).Fields()
	for i := 0; i < len(records); i++ {
		fields := strings.SplitN(records[i], "\t", 3)
		if len(fields) < 3 {
			continue
		}
		path := fields[2]
		if path == "" && i+2 < len(records) { // the old and the new name follow
			path, i = records[i+1], i+2
		}
		added, binary := strconv.Atoi(fields[0])
		removed, _ := strconv.Atoi(fields[1])
		t.distance[s][path] = added + removed
		if binary != nil {
			t.distance[s][path] = math.MaxInt32
		}
	}
	return t.distance[s]
}

// version is one content and mode of one file.
type version struct {
	path  string
	entry git.Entry
}

// history finds the versions of some files in any commit that is not the agent's, or in the user's stash.
func (t *trees) history(paths []string, own map[string]bool, tips ...string) map[version]bool {
	found := map[version]bool{}
	for some := range slices.Chunk(paths, pathsPerCommand) {
		args := slices.Concat([]string{
			"log", "-z", "--raw", "--no-abbrev", "--no-renames", "--root", "-m", "--full-history", "--format=%H", "--branches", "--tags", "--remotes", "--glob=refs/stas[h]",
		}, tips, []string{"--"})
		for _, path := range some {
			args = append(args, ":(literal)"+path)
		}
		fields, commit := t.git(git.Command{Args: args}).Fields(), ""
		for i := 0; i < len(fields); i++ {
			change, ok := git.ReadChange(fields[i], fields[min(i+1, len(fields)-1)])
			if !ok {
				commit = strings.TrimSpace(fields[i])
				continue
			}
			i++
			if !own[commit] {
				found[version{change.Path, change.New}] = true
			}
		}
	}
	return found
}

// ground gives the newest commit below head that is not the agent's, or fallback if there is none.
func (t *trees) ground(head string, own map[string]bool, fallback string) string {
	if !own[head] {
		return head
	}
	for _, commit := range strings.Fields(t.git(git.Command{Args: []string{"rev-list", "--first-parent", "-n", strconv.Itoa(min(len(own)+1, maxOwnCommits)), head, "--"}}).Text) {
		if !own[commit] {
			return commit
		}
	}
	return fallback
}

// commits resolves those of some words that name a commit.
func (t *trees) commits(words []string) (commits []string) {
	var names strings.Builder
	for _, word := range words {
		word = strings.TrimPrefix(word, "--source=")
		if word != "" && word[0] != '-' && !strings.ContainsAny(word, "\n:@") {
			names.WriteString(word + "^{commit}\n")
		}
	}
	if names.Len() == 0 {
		return nil
	}
	for line := range strings.Lines(t.git(git.Command{Args: []string{"cat-file", "--batch-check"}, Stdin: names.String()}).Text) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[1] == "commit" && !slices.Contains(commits, fields[0]) {
			commits = append(commits, fields[0])
		}
	}
	return commits
}
