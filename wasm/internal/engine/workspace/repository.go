// Package workspace is the files that agents work on: snapshots of the user's
// tree, worktrees, verifyDiff checks and merges.
//
// It owns what each agent has done to the tree, and every worktree until it is
// removed or kept. It must not know of sessions, or how an agent came by its answer.
package workspace

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/furnish"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/task"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// Repository is the git repository of one location, if it is in one.
type Repository struct {
	at         *host.Location
	tasks      *task.Runner
	git        *git.Repo
	merger     *merge.Merger
	site       *worktree.Site
	source     *furnish.Source
	recovering task.Mutex
	edits      []*edit    // under way or waiting, in order
	keeping    task.Mutex // a worktree is on its way to being kept
	landing    task.Mutex // from the check of a tree to its merge, so that no other run's merge comes between
}

// Open runs no git yet.
func Open(at *host.Location) *Repository {
	p := at.Process
	repo := git.New(systemOf(p), at.Directory, at.Store.Scratch(at.Epoch), at.Store.Root)
	return &Repository{
		at: at, tasks: p.Tasks, git: repo, merger: merge.New(repo, p.Holder(), at.Epoch),
		source: &furnish.Source{Repo: repo, Options: &at.Options, Boot: p.Boot, Directory: at.Directory, LooksAbove: at.Traits.LooksAbove},
		site: &worktree.Site{
			Repo: repo, Store: at.Store, Self: p.Holder(), Home: p.Boot.Home, Windows: p.Windows(), Darwin: p.Boot.Platform == "darwin", Directory: at.Directory,
		},
	}
}

// OpenReadOnly is Open for one that only looks at files, and adds nothing to the repository.
func OpenReadOnly(at *host.Location) *Repository {
	r := Open(at)
	r.git.ReadOnly = true
	return r
}

// systemOf is the machine as a task sees it.
func systemOf(p *host.Process) git.System {
	return git.System{
		Disk: p.Disk, Tasks: p.Tasks,
		Sleep: func(ms int64) { p.Tasks.Await(func(resume func()) { p.Loop.After(ms, resume) }) },
		Exec: func(command hostabi.Exec) (result hostabi.ExecResult, err error) {
			p.Tasks.Await(func(resume func()) {
				p.Exec(command, func(r hostabi.ExecResult, e error) { result, err = r, e; resume() })
			})
			return result, err
		},
	}
}

// Settle finishes or reverses a merge that was cut off, and gives what the user should know. It runs in a task.
func (r *Repository) Settle(folder store.Merge) (notes []string) {
	return r.merger.Settle(folder).Notes
}

// Close removes the temporary files.
func (r *Repository) Close() {
	_ = r.at.Disk.Remove(r.at.Store.Scratch(r.at.Epoch)) // it holds nothing of value
}
