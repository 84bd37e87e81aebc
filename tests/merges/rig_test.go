// Package merges tests worktrees and merges on real git and real files, through
// the whole engine. The agents are scripted.
package merges

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

const (
	session = "ses_main"
	// committed is a repository with one commit. Its user has no name but in the environment.
	committed = `git init -q -b main; seq 1 20 >a.txt; seq 100 130 >b.txt; echo '*.env' >.gitignore; git add .; git commit -qm first; `
	// prelude gives scripts an in-place edit that works with any sed.
	prelude = `edit() { sed "$1" "$2" >"$HOME/edited"; cat "$HOME/edited" >"$2"; }; `
	// merging has a first agent, so that there is always something to resume.
	merging = `await agent("plan"); return agent("x", { isolation: "worktree", merge: true })`
)

var (
	// realGit is $REAL to scripts, with which an agent gets round the shim.
	realGit, _  = exec.LookPath("git")
	notTheUsers = regexp.MustCompile(`(^|/)(objects|worktrees|lfs|refs/weft)/|refs/heads/agent`)
)

// rig is one user's machine.
type rig struct {
	testing.TB
	home, root string
	environ    []string
	world      *harness.World
	open       hostabi.Open
	platform   string
	location   *harness.Location
	runID      string
	read       int // notifications
	// beforeFile and beforeExec may act ahead of each of the engine's operations, or answer in its place.
	beforeFile func(hostabi.FileOp) *hostabi.FileResult
	beforeExec func(hostabi.Exec) *hostabi.ExecResult
}

func newRig(t testing.TB, setup string) *rig {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	r := &rig{TB: t, home: home, root: home + "/my project"}
	r.environ = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + home, "REAL=" + realGit, "PROJECT=" + r.root,
		"GIT_AUTHOR_NAME=u", "GIT_AUTHOR_EMAIL=u@example.com", "GIT_COMMITTER_NAME=u", "GIT_COMMITTER_EMAIL=u@example.com", "GIT_TEMPLATE_DIR=",
	}
	r.open = hostabi.Open{Directory: r.root, Project: r.root, Options: `{"prefixStaggerMs":0}`}
	r.world = harness.NewWorld(harness.Native{}, r.file, t.Fatalf)
	r.world.Exec = r.exec
	r.world.Model = func(c *harness.Child) {
		if c.Begin(); c.Label() == "plan" {
			c.Reply("planned")
		}
	}
	t.Cleanup(r.world.Close)
	r.check(os.Mkdir(r.root, 0o777))
	r.sh(setup)
	return r
}

func (r *rig) check(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) file(op hostabi.FileOp) hostabi.FileResult {
	if r.beforeFile != nil {
		if result := r.beforeFile(op); result != nil {
			return *result
		}
	}
	return machine.File(op)
}

func (r *rig) exec(request hostabi.Exec) (hostabi.ExecResult, error) {
	if r.beforeExec != nil {
		if result := r.beforeExec(request); result != nil {
			return *result, nil
		}
	}
	return machine.Exec(request, r.environ)
}

func verbOf(request hostabi.Exec) string {
	args := request.Argv[1:]
	for args[0] == "-c" && len(args) > 2 {
		args = args[2:]
	}
	return args[0]
}

// sh runs a script as the user.
func (r *rig) sh(script string) string {
	r.Helper()
	result, err := machine.Exec(hostabi.Exec{Argv: []string{"set -e; " + prelude + script}, Shell: true, Dir: r.root, TimeoutMs: 60_000, MaxOutput: 1 << 20}, r.environ)
	if err != nil || result.Code != 0 {
		r.Fatalf("%s: %v, exit code %d\n%s%s", script, err, result.Code, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(string(result.Stdout))
}

// settle lets all happen that needs no more than a merge's pauses.
func (r *rig) settle() { r.world.Sleep(100 * time.Millisecond) }

func (r *rig) start() {
	r.location = r.world.Boot(hostabi.Boot{Home: r.home, Platform: r.platform, Env: map[string]string{"PATH": os.Getenv("PATH")}}).Open(r.open)
	r.settle()
}

func (r *rig) kill() { r.location.Process.Kill() }

func (r *rig) tool(input map[string]string) *hostabi.Response {
	if r.location == nil {
		r.start()
	}
	call := r.location.Tool(session, "workflow", input)
	r.settle()
	var receipt struct{ RunID string }
	if call.Response != nil && json.Unmarshal([]byte(call.Response.Text), &receipt) == nil {
		r.runID = receipt.RunID
	}
	return call.Response
}

func (r *rig) launch(body string) {
	r.Helper()
	if response := r.tool(map[string]string{"script": "export const meta = { name: 'm', description: 'd' }\n" + body}); response == nil || response.Error != "" {
		r.Fatalf("the launch gave %+v", response)
	}
}

func (r *rig) resume() {
	r.Helper()
	if response := r.tool(map[string]string{"resumeFromRunId": r.runID}); response == nil || response.Error != "" {
		r.Fatalf("the resume gave %+v", response)
	}
}

// working gives the child with this label that waits for its model, or nil.
func (r *rig) working(label string) *harness.Child {
	for _, c := range r.world.Children {
		if c.Label() == label && c.Thinking() {
			return c
		}
	}
	return nil
}

// agent launches the merging script, and has its agent run a command.
func (r *rig) agent(command string) *harness.Child {
	r.Helper()
	r.launch(merging)
	c := r.working("x")
	if c == nil {
		r.Fatalf("the agent did not start: %s", r.notice())
	}
	if out := r.shell(c, "set -e; "+command); !strings.HasSuffix(out, "exit 0") {
		r.Fatalf("%s: %s", command, out)
	}
	return c
}

// shell gives what the agent's model is told.
func (r *rig) shell(c *harness.Child, command string) string {
	return r.use(c, "shell", map[string]string{"command": command}, func() string {
		result, err := machine.Exec(c.Command(prelude+command, os.Getenv("PATH")), r.environ)
		r.check(err)
		return fmt.Sprintf("%s%sexit %d", result.Stdout, result.Stderr, result.Code)
	})
}

func (r *rig) write(c *harness.Child, file, content string) string {
	return r.use(c, "write", map[string]string{"path": file}, func() string {
		if !filepath.IsAbs(file) {
			file = c.Directory + "/" + file
		}
		r.check(os.MkdirAll(filepath.Dir(file), 0o777))
		r.check(os.WriteFile(file, []byte(content), 0o666))
		return "written"
	})
}

func (r *rig) use(c *harness.Child, tool string, input map[string]string, act func() string) string {
	text, _ := json.Marshal(input)
	c.Use(tool, string(text), act)
	if r.settle(); len(c.Results) == 0 {
		return ""
	}
	return c.Results[len(c.Results)-1]
}

// finish ends an agent, and gives the notification that follows, if any.
func (r *rig) finish(c *harness.Child) string {
	c.Reply("done")
	r.settle()
	return r.notice()
}

// notice gives the notifications since the last time.
func (r *rig) notice() (text string) {
	for _, delivered := range r.world.Delivered[r.read:] {
		text += delivered.Text
	}
	r.read = len(r.world.Delivered)
	return text
}

func landed(notice string) bool { return strings.Contains(notice, "<result>done</result>") }

func (r *rig) matches(text string, patterns ...string) {
	r.Helper()
	for _, pattern := range patterns {
		unwanted, negated := strings.CutPrefix(pattern, "!")
		if regexp.MustCompile("(?s)"+unwanted).MatchString(text) == negated {
			r.Fatalf("%s does not hold for:\n%s", pattern, text)
		}
	}
}

func (r *rig) same(what, got, want string) {
	if r.Helper(); got != want {
		r.Fatalf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

// entry is a file's or link's bytes and mode.
type entry struct {
	text string
	mode fs.FileMode
}

// filesIn reads all below a folder but .git, ignored files too.
func (r *rig) filesIn(dir string) map[string]entry {
	files := map[string]entry{}
	r.check(filepath.Walk(dir, func(file string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(file, dir+"/")
		switch {
		case os.IsNotExist(err):
		case err != nil:
			return err
		case info.IsDir() && info.Name() == ".git" && file != dir:
			return filepath.SkipDir
		case info.Mode().IsRegular():
			data, err := os.ReadFile(file)
			files[name] = entry{string(data), info.Mode()}
			return err
		case !info.IsDir():
			target, err := os.Readlink(file)
			files[name] = entry{target, info.Mode()}
			return err
		}
		return nil
	}))
	return files
}

func (r *rig) files() string { return fmt.Sprint(r.filesIn(r.root)) }

// history describes what is the user's in .git: all but objects, worktrees, and the refs that agents and Weft made.
func (r *rig) history() string {
	var lines []string
	for name, file := range r.filesIn(r.root + "/.git") {
		if !notTheUsers.MatchString(name) {
			lines = append(lines, fmt.Sprintf("%s %08x", name, crc32.ChecksumIEEE([]byte(file.text))))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

func (r *rig) worktrees() int {
	names, _ := os.ReadDir(r.root + "/.git/worktrees")
	return len(names)
}
