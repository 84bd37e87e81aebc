// Package merge brings a change into the user's working tree as a transaction:
// once and whole, or not at all. docs/worktrees.md gives the promises.
//
// It owns the repository's merge lock and each merge's folder. It is given the
// change as two trees, and knows nothing of agents. Its calls are made inside a task.
package merge

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const pollMs = 200

// Merger merges into the repository of one location.
type Merger struct {
	repo  *git.Repo
	self  store.Holder
	name  string
	turns int
}

// New does no work. No other Merger, in any process, may have the same name.
func New(repo *git.Repo, self store.Holder, name string) *Merger {
	return &Merger{repo: repo, self: self, name: name}
}

// Part is one change.
type Part struct {
	Index      int      // of the call whose work it is
	Base, Tree string   // the change is the difference between these trees
	Source     string   // the checkout that holds Tree's files
	Began      git.Head // where the user stood when the work began
}

// Request is the changes that land together, in order.
type Request struct {
	Folder store.Merge
	Parts  []Part
	// Onto, if set, is the only tree of the user's into which they may be merged. Any other gives ErrMoved.
	Onto string
	// Proceed is asked at each step before the intent, and its error calls the merge
	// off. It is told what the merge waits for, or "".
	Proceed func(waitsFor string) error
	// Intend durably records that the merge is about to touch the user's files.
	Intend func() error
}

// Outcome is how a merge ended. Unless State is landed or unsettled, the user's files are as they were.
type Outcome struct {
	State       store.MergeState
	Conflicts   []string // paths from the repository's root
	Err         error    // any other reason why it did not land
	Notes       []string // what the user must be told about their files
	Replaced    bool     // the folder holds files that it overwrote or deleted
	Members     []Member // of a merge that has a plan
	Fingerprint string   // of the working tree once it has landed
}

// conflict is the error for files that both sides changed.
type conflict []string

func (c conflict) Error() string { return fmt.Sprintf("conflict in %q", []string(c)) }

// ErrMoved says that the user's tree is not the Request's Onto.
var ErrMoved = errors.New("the working tree has changed")

// errBusy sends a merge back to waiting.
var errBusy = errors.New("the repository is busy")

// Ground gives the user's tree and where they stand, once no merge or operation of theirs is halfway. proceed is as in Request.
func (m *Merger) Ground(proceed func(waitsFor string) error) (tree string, head git.Head, err error) {
	main, err := m.repo.Main()
	if err == nil {
		err = m.awaitUser(main, proceed)
	}
	if err == nil {
		err = m.Quiesce(proceed)
	}
	if err == nil {
		err = proceed("")
	}
	if err == nil {
		head, err = main.Head()
	}
	if err != nil {
		return "", head, err
	}
	state, err := m.repo.Snapshot()
	return state.Tree, head, err
}

// Merge applies changes three-way to the working tree as it is now.
func (m *Merger) Merge(request Request) Outcome {
	for {
		main, err := m.repo.Main()
		if err == nil {
			err = m.awaitUser(main, request.Proceed)
		}
		if err != nil {
			return Outcome{Err: err}
		}
		outcome := m.attempt(main, request)
		if files, ok := errors.AsType[conflict](outcome.Err); ok {
			outcome.Conflicts, outcome.Err = files, nil
		}
		if outcome.Err != errBusy {
			return outcome
		}
	}
}

func (m *Merger) attempt(main *git.Checkout, request Request) Outcome {
	defer m.repo.HoldTree()()
	unlock, err := m.lock(main, request.Folder.Path+"\n", request.Proceed)
	if err != nil {
		return Outcome{Err: err}
	}
	defer unlock()
	t := newTransaction(main, request.Folder, request.Parts[0].Began, fmt.Sprintf("%s-%d", m.name, m.turns))
	ready := func() error {
		if pendingOperation(main) != "" {
			return errBusy
		}
		return cmp.Or(request.Proceed(""), t.checkBranch())
	}
	for _, part := range request.Parts {
		t.Members = append(t.Members, Member{Index: part.Index, Began: part.Began, Tree: part.Tree})
	}
	var fingerprint string
	err = ready()
	if err == nil {
		fingerprint, err = t.prepare(request)
	}
	if err == nil && len(t.Files) == 0 {
		return Outcome{State: store.MergeLanded, Fingerprint: fingerprint}
	}
	// Writing the drafts can take long, so the user may have moved on.
	if err == nil {
		err = ready()
	}
	if err == nil {
		err = request.Intend()
	}
	if err == nil {
		err = t.enter(store.MergeOpen)
	}
	if err == nil {
		err = t.finish()
	}
	outcome := t.conclude(err)
	outcome.Fingerprint = fingerprint
	return outcome
}

// awaitUser waits while an operation of the user's is stopped midway. Its
// --abort would discard the merge, and its --continue could commit it.
func (m *Merger) awaitUser(main *git.Checkout, proceed func(string) error) error {
	for operation := pendingOperation(main); operation != ""; operation = pendingOperation(main) {
		if err := proceed("your unfinished git " + operation); err != nil {
			return err
		}
		m.repo.Sleep(pollMs)
	}
	return nil
}

func pendingOperation(main *git.Checkout) string {
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if main.Disk.Exists(main.GitDir + "/" + sign[0]) {
			return sign[1]
		}
	}
	return ""
}

func (t *transaction) checkBranch() error {
	if t.Began.Commit == "" && len(t.Members) < 2 {
		return nil
	}
	branch, err := t.main.Branch()
	if err == nil {
		err = Follows(t.main, branch, t.Began)
	}
	for _, member := range t.Members {
		if err == nil && member.Began != t.Began {
			err = Follows(t.main, branch, member.Began)
		}
	}
	return err
}

// Follows refuses a branch of the user's other than the one that work began on, unless it has that commit.
func Follows(main *git.Checkout, branch string, began git.Head) error {
	if began.Commit == "" || branch != "" && branch == began.Branch {
		return nil
	}
	// A branch without commits is an error to git.
	if has, _ := main.Test("merge-base", "--is-ancestor", began.Commit, "HEAD"); has {
		return nil
	}
	now := "a detached commit"
	if branch != "" {
		now = "the branch " + branch
	}
	return fmt.Errorf("you have switched to %s, which lacks the commit that the work began on (%.10s on %s)", now, began.Commit, cmp.Or(began.Branch, "no branch"))
}
