package worktree

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Account keeps and names what an agent that has ended leaves in git itself, and frees its branch.
// After an error, the worktree may be all that holds some of it.
func (w *Worktree) Account(k *Work) error {
	defer w.own.Tasks.Lock(&w.turn)()
	w.yieldBranch()
	a := k.attribution
	if refused := slices.Compact(slices.Sorted(slices.Values(a.refused))); len(refused) > 0 {
		w.tell("it was refused %s, which would have reached outside its worktree", text.List(refused))
	}
	if tips := tips(a); len(tips) > 0 {
		unheld := strings.Fields(a.git(git.Command{Args: slices.Concat([]string{"rev-list"}, tips, []string{"--not", "--branches", "--tags", "--remotes", "--"})}).Text)
		for _, tip := range tips {
			if slices.Contains(unheld, tip) {
				w.tell("its commit %.10s is on no branch, and is kept as %s", tip, w.hold(a.trees, "commit", tip))
			}
			if files := usersWorkIn(a, tip); len(files) > 0 {
				w.tell("its commit %.10s holds uncommitted work of yours, which is still uncommitted in your tree: %s", tip, text.List(files))
			}
		}
	}
	for _, stash := range w.stashes(a) {
		w.tell("it left edits in a stash, which are not merged, and are kept as %s", w.hold(a.trees, "stash", stash))
	}
	return a.err
}

// hold keeps a commit from git gc under a ref of its own, and gives the ref.
func (w *Worktree) hold(t *trees, kind, commit string) string {
	ref := fmt.Sprintf("refs/weft/%s/%s-%.10s", path.Base(w.evidence), kind, commit)
	t.git(git.Command{Args: []string{"update-ref", ref, commit}})
	return ref
}

// rewrote matches the reflog messages of commands that replace the commit before them with a better one.
var rewrote = regexp.MustCompile(`^commit \(amend\): |^(rebase|pull)[^:]* \((start|pick|reword|edit|squash|fixup|continue)\): `)

// tips are the agent's commits that no other of them holds or replaces.
func tips(a *attribution) []string {
	left := map[string]bool{}
	for i, v := range a.visits {
		if a.own[v.commit] && (i == len(a.visits)-1 || !rewrote.MatchString(a.visits[i+1].message)) {
			left[v.commit] = true
		}
		// A commit that the next one builds on needs no name of its own.
		if i > 0 && a.own[v.commit] && committed.MatchString(v.message) {
			delete(left, a.visits[i-1].commit)
		}
	}
	tips := slices.Sorted(maps.Keys(left))
	if len(tips) < 2 {
		return tips
	}
	return strings.Fields(a.git(git.Command{Args: append([]string{"merge-base", "--independent"}, tips...)}).Text)
}

// usersWorkIn lists the files in which a commit has what the user had not committed.
func usersWorkIn(a *attribution, commit string) (files []string) {
	ground := a.ground(commit, a.own, a.began)
	for _, path := range a.between(a.began, a.start) {
		if a.at(commit, path) != a.at(ground, path) && a.nearest(commit, path, a.began, a.start) == a.start {
			files = append(files, path)
		}
	}
	return files
}

// stashes lists the entries of the agent's own stash, unless they hold only the user's work.
func (w *Worktree) stashes(a *attribution) (commits []string) {
	if !a.stashedEdits {
		return nil
	}
	log, _ := w.lines("stash/logs/refs/stash") // an empty stash has no log
	for _, line := range log {
		if fields := strings.Fields(line); len(fields) > 1 {
			commits = append(commits, fields[1])
		}
	}
	return commits
}
