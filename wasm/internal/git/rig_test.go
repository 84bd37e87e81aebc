package git

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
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
	ran        []string          // the verbs
	before     func(verb string) // runs ahead of each command
	worktrees  int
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
	r.Repo = New(func(request hostabi.Exec, done func(hostabi.ExecResult, error)) {
		r.pending = append(r.pending, func() {
			args := request.Argv[1:]
			for args[0] == "-c" {
				args = args[2:]
			}
			if r.ran = append(r.ran, args[0]); r.before != nil {
				r.before(args[0])
			}
			done(machine.Exec(request, r.environ))
		})
	}, machine.File, filepath.Join(r.root, subfolder), scratch, private...)
}

func (r *rig) step() {
	next := r.pending[0]
	r.pending = r.pending[1:]
	next()
}

// await runs commands until there are none, and checks that the callback came once.
func await[T any](r *rig, start func(func(T, error))) (value T, err error) {
	r.Helper()
	calls := 0
	start(func(v T, e error) { value, err, calls = v, e, calls+1 })
	for len(r.pending) > 0 {
		r.step()
	}
	if calls != 1 {
		r.Fatalf("the callback came %d times", calls)
	}
	return value, err
}

func must[T any](r *rig, start func(func(T, error))) T {
	r.Helper()
	value, err := await(r, start)
	if err != nil {
		r.Fatal(err)
	}
	return value
}

func (r *rig) sh(script string) string { r.Helper(); return r.shIn(r.root, script) }

func (r *rig) shIn(dir, script string) string {
	r.Helper()
	const prelude = `set -e; commit() { git -c user.name=u -c user.email=u@example.com commit -q -m "${1:-first}"; }
		edit() { sed "$1" "$2" >"$HOME/edited"; cat "$HOME/edited" >"$2"; }; `
	result, err := machine.Exec(hostabi.Exec{Argv: []string{prelude + script}, Shell: true, Dir: dir, TimeoutMs: 60_000, MaxOutput: 1 << 20}, r.environ[:4])
	if err != nil || result.Code != 0 {
		r.Fatalf("%s: %v, exit code %d\n%s%s", script, err, result.Code, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(string(result.Stdout))
}

// agent makes a worktree and runs a script in it.
func (r *rig) agent(script string) *Worktree {
	r.Helper()
	r.worktrees++
	w := must(r, func(done func(*Worktree, error)) {
		r.AddWorktree(r.home+"/work trees/"+strconv.Itoa(r.worktrees), done)
	})
	r.shIn(w.Directory, script)
	return w
}

func (r *rig) remove(w *Worktree) {
	r.Helper()
	must(r, func(done func(bool, error)) { w.Remove(func(err error) { done(true, err) }) })
}

func (r *rig) diff(base string, limit int) (diff string, cut bool) {
	r.Helper()
	diff = must(r, func(done func(string, error)) {
		r.Diff(base, limit, func(string) bool { return false }, func(d string, c bool, err error) { cut = c; done(d, err) })
	})
	return diff, cut
}

// files describes every file of the working tree, ignored ones too.
func (r *rig) files() string {
	return r.sh(`find . -name .git -prune -o -type f -exec cksum {} + -o -type l -print | sort`)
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

func (r *rig) merges(w *Worktree, conflicts ...string) {
	r.Helper()
	if got := must(r, w.Merge); !slices.Equal(got, conflicts) {
		r.Fatalf("conflicts %q, want %q", got, conflicts)
	}
}
