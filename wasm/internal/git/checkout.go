package git

import (
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
)

// Checkout is a working tree: the user's, a worktree, or a repository inside either.
type Checkout struct {
	System
	Root, GitDir string
	CommonDir    string // what all of a repository's worktrees share
	Prefix       string // the folder that it was opened in, within Root
	// Index lists the files that snapshots hold even when they are ignored.
	Index string

	repo       *Repo
	exclude    []string // pathspecs
	unread     []string // likewise, of LeaveOut
	seeded     bool     // it has had a snapshot
	checked    [2]int64 // size and time of the index that suspects belongs to
	suspects   map[string]Entry
	linksTree  string // the tree that links belongs to
	links      []string
	submodules map[string]*Checkout
}

// Open finds the checkout that holds dir.
func (r *Repo) Open(dir string) (*Checkout, error) {
	c := &Checkout{System: r.System, repo: r, Root: dir}
	out, err := c.Git("rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix")
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out.Text, "\n")
	if len(lines) != 4 {
		return nil, fmt.Errorf("git cannot name the working tree of %q", dir)
	}
	return r.At(lines[0], lines[1], lines[2]), nil
}

// At gives a checkout whose folders are known.
func (r *Repo) At(root, gitDir, prefix string) *Checkout {
	c := &Checkout{
		System: r.System, repo: r, Root: root, GitDir: gitDir, CommonDir: gitDir, Prefix: prefix, Index: gitDir + "/index",
		submodules: map[string]*Checkout{},
	}
	if common, err := r.Disk.Read(gitDir+"/commondir", 1<<16); err == nil {
		c.CommonDir = disk.Resolve(gitDir, strings.TrimSpace(string(common)))
	}
	return c
}

// Head is where a checkout stands.
type Head struct {
	Commit string `json:"commit,omitempty"` // "" before the first commit
	Branch string `json:"branch,omitempty"` // "" when detached
}

// Head reads HEAD.
func (c *Checkout) Head() (Head, error) {
	commit, err := c.headCommit()
	if err != nil {
		return Head{}, err
	}
	branch, err := c.Branch()
	return Head{commit.Line(), branch}, err
}

func (c *Checkout) headCommit() (Output, error) {
	return c.Run(Command{Args: []string{"rev-parse", "--quiet", "--verify", "HEAD^{commit}"}, Soft: 1})
}

// BlobAt gives what a tree or commit holds at a path, or "".
func (c *Checkout) BlobAt(tree, path string) (string, error) {
	out, err := c.Run(Command{Args: []string{"rev-parse", "--quiet", "--verify", tree + ":" + path}, Soft: 1})
	return out.Line(), err
}

// Branch names the branch that is checked out, or gives "".
func (c *Checkout) Branch() (string, error) {
	out, err := c.Run(Command{Args: []string{"symbolic-ref", "--quiet", "HEAD"}, Soft: 1})
	return strings.TrimPrefix(out.Line(), "refs/heads/"), err
}

// Sparse reports whether the checkout leaves some files out.
func (c *Checkout) Sparse() bool {
	if !c.Disk.Exists(c.GitDir + "/info/sparse-checkout") {
		return false
	}
	out, _ := c.Run(Command{Args: []string{"config", "--bool", "core.sparseCheckout"}, Soft: 1}) // the next command reports a broken config
	return out.Line() == "true"
}

// Administer runs `git worktree`. The new worktree's reflog is what tells an agent's commits from others.
func (c *Checkout) Administer(args ...string) (Output, error) {
	defer c.Tasks.Lock(&c.repo.admin)()
	return c.Run(Command{Args: append([]string{"worktree"}, args...), Config: []string{"core.logAllRefUpdates=true"}})
}
