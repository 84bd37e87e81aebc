package worktree

import (
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/git"
)

// yieldMessage is the reflog entry for giving a branch up or taking it back, which is no move of the agent's.
const yieldMessage = "weft: branch"

// yielded is how a worktree held a branch, which git lets only one checkout have.
type yielded struct {
	head git.Head
	// marks are the files of a rebase or bisection that was stopped midway, as they were when they named the branch.
	marks map[string]string
	at    map[string]string // the commit of each such branch
}

// yieldBranch lets other checkouts have the worktree's branch. Its commit, index and files stay as they are.
// One that has been kept is on the branch that the user has given it.
func (w *Worktree) yieldBranch() {
	if w.yielded != nil || w.Kept {
		return
	}
	t, y := &trees{checkout: w.own}, &yielded{marks: map[string]string{}, at: map[string]string{}}
	hold := func(branch string) string {
		commit := commitOf(t, "refs/heads/"+branch)
		if commit != "" {
			y.at[branch] = commit
		}
		return commit
	}
	y.head.Branch, t.err = w.own.Branch()
	if y.head.Branch != "" {
		y.head.Commit = hold(y.head.Branch)
	}
	if y.head.Commit != "" {
		t.git(git.Command{Args: []string{"update-ref", "--no-deref", "-m", yieldMessage, "HEAD", y.head.Commit}})
	}
	// Each can still be continued or given up, and then ends on no branch.
	for _, name := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
		file := w.own.GitDir + "/" + name
		was, err := w.disk.Read(file, 1<<16)
		if err != nil {
			continue
		}
		if now := hold(strings.TrimPrefix(strings.TrimSpace(string(was)), "refs/heads/")); now != "" {
			if name != "BISECT_START" {
				now = "detached HEAD"
			}
			y.marks[file], t.err = string(was), w.disk.Replace(file, []byte(now+"\n"))
		}
	}
	if len(y.at) == 0 {
		return
	}
	w.yielded, w.Yielded = y, y.head
	if t.err != nil {
		w.tell("its worktree may still hold the branch %s: %v", y.names(), t.err)
	}
}

func (y *yielded) names() string { return strings.Join(slices.Sorted(maps.Keys(y.at)), " and ") }

func commitOf(t *trees, name string) string {
	return t.git(git.Command{Args: []string{"rev-parse", "--quiet", "--verify", name + "^{commit}"}, Soft: 1}).Line()
}

// RetakeBranch undoes yieldBranch for an agent that goes on, unless the branch has moved or another checkout has it.
func (w *Worktree) RetakeBranch() {
	defer w.own.Tasks.Lock(&w.turn)()
	w.retakeBranch()
}

func (w *Worktree) retakeBranch() {
	y, t := w.yielded, &trees{checkout: w.own}
	w.yielded, w.Yielded = nil, git.Head{}
	if y == nil {
		return
	}
	listed, err := w.main.Administer("list", "--porcelain")
	free := err == nil && (y.head.Commit == "" || commitOf(t, "HEAD") == y.head.Commit)
	for _, branch := range slices.Sorted(maps.Keys(y.at)) {
		free = free && commitOf(t, "refs/heads/"+branch) == y.at[branch] && !strings.Contains(listed.Text, "\nbranch refs/heads/"+branch+"\n")
	}
	if free && y.head.Commit != "" {
		t.git(git.Command{Args: []string{"symbolic-ref", "-m", yieldMessage, "HEAD", "refs/heads/" + y.head.Branch}})
	}
	for _, file := range slices.Sorted(maps.Keys(y.marks)) {
		free = free && w.disk.Replace(file, []byte(y.marks[file])) == nil
	}
	if !free || t.err != nil {
		w.tell("it went on without its branch %s, which had been moved or checked out elsewhere meanwhile", y.names())
	}
}
