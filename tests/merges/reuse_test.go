package merges

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
)

const (
	nested   = `mkdir -p src/deep out; echo kept >src/deep/kept; echo c >src/c; echo o >out/o; ` + committed + `echo unsaved >>b.txt; echo draft >draft; `
	twoInRow = `const o = { isolation: "worktree", merge: true }; await agent("one", o); return agent("two", o)`
	// survey prints what a worktree is to git, and its folders.
	survey = `git status --porcelain --ignored --branch; git ls-files -v; git reflog --format=%gs; git stash list; git for-each-ref refs/bisect refs/worktree
		git config --list | grep -v worktree; (cd "$(git rev-parse --git-dir)"; find . -type f | sort); find . -type d -exec ls -ld {} + | awk '{ print $1, $NF }' | sort`
	data = "~/.local/share/opencode-weft"
)

func (r *rig) must(c *harness.Child, command string) {
	if r.Helper(); c == nil {
		r.Fatalf("the agent did not start: %s", r.notice())
	}
	r.matches(r.shell(c, "set -e; "+command), "exit 0$")
}

// view is all that an agent can see of its worktree.
func (r *rig) view(c *harness.Child) string {
	files := r.filesIn(c.Directory)
	delete(files, ".git")
	return fmt.Sprintln(files) + r.shell(c, survey)
}

// written tells one writing of a file that no test changes from another.
func (r *rig) written(c *harness.Child) time.Time {
	info, err := os.Stat(c.Directory + "/src/deep/kept")
	r.check(err)
	return info.ModTime()
}

// noWorktreeIsLeft lets pass the draft of a note, which is all that a kill in a worktree's first instant leaves.
func (r *rig) noWorktreeIsLeft() {
	r.Helper()
	r.noWorktree()
	r.same("evidence and spare files", r.sh("find "+data+"/isolation -mindepth 2 ! -name note.json.tmp"), "")
}

func TestW47AReusedWorktreeIsLikeANewOne(t *testing.T) {
	const module = `git init -q ../lib; (cd ../lib; echo l >l; git add .; git commit -qm l); git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib; `
	for name, c := range map[string]struct {
		setup, agent, user string
		anew               bool
	}{
		"files": {
			agent: `echo x >>a.txt; rm b.txt; chmod +x src/c; echo x >my.env; mkdir -p empty/deep src/b.env; git init -q src/b.env; ln -s "$PROJECT" link.env`,
			user:  `echo user >>a.txt; rm draft; echo n >src/new`,
		},
		"an edit of the same size and time": {agent: `cp -p src/c ~/c; echo x >src/c; touch -r ~/c src/c`, user: `git checkout -q src/c`},
		"files and folders that trade places": {
			agent: `rm -r out src/c; echo x >out; mkdir src/c; echo x >src/c/my.env; echo x >src/c/x`, user: `rm -r out src/c; git checkout -q out src/c`,
		},
		"a link in a folder's place": {agent: `rm -r out; ln -s "$PROJECT/src" out`, user: `rm out; git checkout -q out; test -f src/c`},
		"git's own state": {
			setup: `git config extensions.worktreeConfig true`,
			agent: `git switch -qc topic; git commit -qam work; git update-ref refs/worktree/mine HEAD; git config --worktree a.b c; git stash -qu; git stash apply -q
				git update-index --assume-unchanged a.txt; git update-index --skip-worktree src/c; git bisect start; git worktree lock .`,
		},
		"a rebase that is stopped":    {agent: `git stash -q; git switch -qc topic; git commit -qm e --allow-empty; ! git rebase -q --exec false HEAD~`},
		"the agent's sparse patterns": {setup: `git config extensions.worktreeConfig true`, agent: `git sparse-checkout set src`},
		"the user's sparse patterns":  {setup: `git sparse-checkout set src`, agent: `git sparse-checkout disable; mkdir -p out; echo x >out/my.env`},
		"another commit":              {agent: "true", user: `git rm -rq out; git commit -qam more`},
		"a submodule":                 {setup: module, agent: `git -C lib config a.b c; git -C lib branch mine; mkdir lib/empty`},
		"furnished files": {
			setup: `echo node_modules/ >>.gitignore; mkdir -p node_modules/p; echo p >node_modules/p/i; echo s >'s [1].env'; echo '*.env' >.worktreeinclude`,
			agent: `cd node_modules; echo x >junk; rm p/i`, user: `echo q >node_modules/p/q`,
		},
		"a repository in a tracked folder": {agent: `git init -q src`, anew: true},
		"a folder's mode":                  {agent: `chmod 711 src`, anew: true},
		"new attributes":                   {agent: `echo '* text eol=crlf' >.gitattributes`, anew: true},
		"new settings":                     {agent: "true", user: `git config core.autocrlf true`, anew: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, nested+c.setup)
			r.launch(`const o = { isolation: "worktree", merge: true }; await agent("one", o); await agent("pause"); return agent("two", o)`)
			one := r.working("one")
			r.must(one, c.agent)
			first := r.written(one)
			r.finish(one)
			r.same("the worktrees that git and sessions know", r.sh("ls "+data+"/worktrees; git worktree list | sed 1d"), "")
			r.sh(c.user)
			r.finish(r.working("pause"))
			two := r.working("two")
			reused, view := r.written(two).Equal(first), r.view(two)
			r.matches(r.finish(two), "<result>done</result>", "!kept in")
			r.noWorktreeIsLeft()
			r.launch(merging)
			r.same("the worktree", view, r.view(r.working("x")))
			if reused == c.anew {
				t.Fatalf("reused: %v", reused)
			}
		})
	}
}

func TestW47AForkAndATrialReuseAWorktree(t *testing.T) {
	r := newRig(t, nested)
	r.launch(`const o = { isolation: "worktree" }, check = "grep -q one a.txt"
		await parallel([() => agent("turn", { ...o, thread: "t" }), () => agent("idle", o), () => agent("spare", o)])
		return agent("fork", { ...o, fork: "t", merge: true, verifyDiff: { check } })`)
	checkouts, checks := 0, 0
	r.beforeExec = func(request hostabi.Exec) *hostabi.ExecResult {
		if verbOf(request) == "read-tree" && slices.Contains(request.Argv, "-u") && !strings.HasSuffix(request.Dir, "/shelf") {
			checkouts++
		} else if slices.Contains(request.Argv, "grep -q one a.txt") {
			checks++
		}
		return nil
	}
	r.must(r.working("turn"), "echo one >>a.txt")
	r.finish(r.working("turn"))
	r.finish(r.working("idle"))
	r.finish(r.working("spare"))
	r.must(r.working("fork"), "grep -q one a.txt")
	r.sh("echo user >>b.txt")
	r.matches(r.finish(r.working("fork")), "<result>done</result>")
	r.same("new checkouts, and checks", fmt.Sprint(checkouts, checks), "0 2")
	r.same("a.txt", r.sh("tail -n 2 a.txt"), "20\none")
	r.noWorktreeIsLeft()
}

// ofWorktree matches a worktree's folder, and those of its evidence that recovery goes by.
var ofWorktree = regexp.MustCompile(`/worktrees/|/isolation/[^/]+(/(note|shelf|removing|index).*)?$`)

func TestW47AKillAtAnyMomentOfAReuseLeavesNothing(t *testing.T) {
	for step, killed := 0, true; killed; step++ {
		r := newRig(t, nested)
		r.launch(`const o = { isolation: "worktree" }; await agent("one", o); return agent("two", o)`)
		r.must(r.working("one"), "echo x >my.env")
		left := step
		strikes := func(what string) bool {
			if left--; left == -1 {
				t.Logf("step %d is %s", step, what)
				r.kill()
			}
			return left < 0
		}
		r.beforeFile = func(op hostabi.FileOp) *hostabi.FileResult {
			moves := op.Verb == hostabi.FileRename || op.Verb == hostabi.FileRemove || op.Verb == hostabi.FileRemoveDir
			if moves && ofWorktree.MatchString(op.Path) && strikes(string(op.Verb)+" "+op.Path) {
				return &hostabi.FileResult{Code: "EIO", Error: "killed"}
			}
			return nil
		}
		r.beforeExec = func(request hostabi.Exec) *hostabi.ExecResult {
			if verb := verbOf(request); (verb == "worktree" || verb == "clean" || verb == "read-tree") && strikes(verb) {
				return &hostabi.ExecResult{Code: -1}
			}
			return nil
		}
		r.finish(r.working("one"))
		if two := r.working("two"); two != nil && r.location.Process.Alive() {
			r.finish(two)
		}
		r.beforeFile, r.beforeExec, killed = nil, nil, !r.location.Process.Alive()
		if killed {
			r.start()
			r.matches(r.notice(), "!kept")
		} else if step < 15 {
			t.Fatalf("there were only %d steps", step)
		}
		r.noWorktreeIsLeft()
	}
}

// occupy starts a process that works in a folder until end is called.
func (r *rig) occupy(dir string) (pid int, end func()) {
	process := exec.Command("cat")
	process.Dir = dir
	input, err := process.StdinPipe()
	r.check(err)
	r.check(process.Start())
	end = func() { _, _ = input.Close(), process.Wait() }
	r.Cleanup(end)
	return process.Process.Pid, end
}

func TestW47AWorktreeInWhichAProcessWorksStays(t *testing.T) {
	for platform, needs := range map[string]string{"linux": "test -d /proc/self", "darwin": "command -v lsof"} {
		t.Run(platform, func(t *testing.T) {
			if exec.Command("sh", "-c", needs).Run() != nil {
				t.Skipf("%q fails here", needs)
			}
			r := newRig(t, nested)
			r.platform = platform
			r.launch(twoInRow)
			one := r.working("one")
			_, end := r.occupy(one.Directory + "/src")
			first := r.written(one)
			r.finish(one)
			r.world.Sleep(5 * time.Second)
			if two := r.working("two"); r.written(two).Equal(first) {
				t.Fatal("it was reused")
			}
			r.finish(r.working("two"))
			r.world.Sleep(5 * time.Second)
			r.matches(r.notice(), one.Directory+" could not be removed: a process still works there")
			r.written(one)
			end()
			r.kill()
			r.start()
			r.noWorktreeIsLeft()
		})
	}
}

func TestW47AServiceOfOpencodesDelaysAReuseAndNeverKeepsAWorktree(t *testing.T) {
	if _, err := os.Stat("/proc/self"); err != nil {
		t.Skip("there is no /proc")
	}
	r := newRig(t, nested)
	r.launch(twoInRow)
	one := r.working("one")
	_, end := r.occupy(one.Directory)
	first := r.written(one)
	r.finish(one)
	end()
	r.world.Sleep(time.Second)
	two := r.working("two")
	if !r.written(two).Equal(first) {
		t.Fatal("it was not reused once the process had ended")
	}
	pid, _ := r.occupy(two.Directory)
	r.beforeExec = func(request hostabi.Exec) *hostabi.ExecResult {
		if request.Argv[0] != "ps" {
			return nil
		}
		return &hostabi.ExecResult{Stdout: fmt.Appendf(nil, " %d  99999999\n99999999 %d\n", pid, r.location.Process.PID)}
	}
	r.finish(two)
	r.world.Sleep(5 * time.Second)
	r.matches(r.notice(), "<result>done</result>", "!could not be removed")
	r.noWorktreeIsLeft()
}
