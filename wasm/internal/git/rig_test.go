package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
	"github.com/opencode-weft/weft/wasm/internal/task"
)

// committed is a repository with one commit. Its user has no name but on the command line.
const committed = `git init -q -b main; seq 1 20 >a.txt; seq 100 130 >b.txt; echo '*.env' >.gitignore; git add .; commit`

// rig is a Repo on real git, whose commands run when a test waits for them.
type rig struct {
	*testing.T
	*Repo
	home, root string
	environ    []string
	pending    []func()
	ran        []string // the verbs
}

func newRig(t *testing.T, setup string) *rig {
	t.Parallel()
	home, _ := filepath.EvalSymlinks(t.TempDir())
	r := &rig{T: t, home: home, root: home + "/my project"}
	r.environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + home}
	r.shIn(home, `mkdir "my project"`)
	r.sh(setup)
	r.locate("", home+"/scratch")
	return r
}

func (r *rig) locate(subfolder, scratch string, private ...string) {
	tasks := &task.Runner{}
	exec := func(request hostabi.Exec) (hostabi.ExecResult, error) {
		tasks.Await(func(resume func()) { r.pending = append(r.pending, resume) })
		args := request.Argv[1:]
		for args[0] == "-c" {
			args = args[2:]
		}
		r.ran = append(r.ran, args[0])
		return machine.Exec(request, r.environ)
	}
	r.Repo = New(System{Disk: machine.File, Tasks: tasks, Exec: exec}, filepath.Join(r.root, subfolder), scratch, private...)
}

func (r *rig) step() {
	next := r.pending[0]
	r.pending = r.pending[1:]
	next()
}

// await runs a task, and commands until there are none.
func (r *rig) await(work func()) {
	r.Helper()
	ended := false
	r.Tasks.Go(work, func() { ended = true })
	for len(r.pending) > 0 {
		r.step()
	}
	if !ended {
		r.Fatal("the task did not end")
	}
}

func (r *rig) snapshot() string {
	r.Helper()
	var state State
	var err error
	if r.await(func() { state, err = r.Snapshot() }); err != nil {
		r.Fatal(err)
	}
	return state.Fingerprint()
}

func (r *rig) sh(script string) string { r.Helper(); return r.shIn(r.root, script) }

func (r *rig) shIn(dir, script string) string {
	r.Helper()
	const prelude = `set -e; commit() { git -c user.name=u -c user.email=u@example.com commit -q -m first; }; `
	result, err := machine.Exec(hostabi.Exec{Argv: []string{prelude + script}, Shell: true, Dir: dir, TimeoutMs: 60_000, MaxOutput: 1 << 20}, r.environ[:4])
	if err != nil || result.Code != 0 {
		r.Fatalf("%s: %v, exit code %d\n%s%s", script, err, result.Code, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(string(result.Stdout))
}

func (r *rig) diff(base string, limit int) (diff string, cut []Cut) {
	r.Helper()
	var err error
	if r.await(func() { diff, cut, err = r.Diff(base, limit, func(string) bool { return false }) }); err != nil {
		r.Fatal(err)
	}
	return diff, cut
}

// history describes everything of the user's in .git.
func (r *rig) history() string {
	return r.sh(`find .git -name objects -prune -o -name worktrees -prune -o -type f -exec cksum {} + | sort`)
}

func (r *rig) same(what, got, want string) {
	r.Helper()
	if got != want {
		r.Fatalf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}
