package merges

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
)

// command starts the weft command, away from the project.
func (r *rig) command(args ...string) *harness.Process {
	return r.world.Boot(hostabi.Boot{Home: r.home, Env: map[string]string{}, Terminal: &hostabi.Terminal{Args: args, Directory: "/"}})
}

// weft runs a verb on the last run, and gives its standard output and then its standard error.
func (r *rig) weft(code int, verb string, args ...string) (stdout, stderr string) {
	r.Helper()
	p := r.command(append([]string{verb, r.runID}, args...)...)
	if r.world.Sleep(time.Second); p.Exit == nil || p.Exit.Code != code {
		r.Fatalf("weft %s gave %+v, want %d:\n%s%s", verb, p.Exit, code, &p.Stdout, &p.Stderr)
	}
	return p.Stdout.String(), p.Stderr.String()
}

// said is both outputs of weft.
func (r *rig) said(code int, verb string, args ...string) string {
	r.Helper()
	stdout, stderr := r.weft(code, verb, args...)
	return stdout + stderr
}

// tree is files with the folders and their modes.
func (r *rig) tree() string {
	all := r.filesIn(r.root)
	r.check(filepath.Walk(r.root, func(file string, info fs.FileInfo, err error) error {
		if err == nil && info.Name() == ".git" {
			return filepath.SkipDir
		} else if err == nil && info.IsDir() {
			all[strings.TrimPrefix(file, r.root)+"/"] = entry{mode: info.Mode()}
		}
		return err
	}))
	return fmt.Sprint(all)
}

// call has an agent call a tool with this input, whose effect is a script's.
func (r *rig) call(c *harness.Child, tool string, input map[string]string, script string) {
	r.use(c, tool, input, func() string { return r.sh(script) })
}

// edit is the edit tool, with sed's meaning of the change.
func (r *rig) edit(c *harness.Child, file, from, to string) {
	r.call(c, "edit", map[string]string{"filePath": file, "oldString": from + "\n", "newString": to + "\n"}, fmt.Sprintf("edit 's/^%s$/%s/' '%s'", from, to, file))
}

// hold lets a tool call begin, and gives what completes it. It gives nil until the engine has admitted the call.
func (r *rig) hold(c *harness.Child, tool string, input map[string]string) *func(string) {
	text, _ := json.Marshal(input)
	var done func(string)
	c.StartTool(tool, string(text))
	c.Admit(tool, string(text), func(complete func(string)) { done = complete })
	r.settle()
	return &done
}

// patch saves the output of weft diff as ~/patch, and gives the notes.
func (r *rig) patch(args ...string) string {
	r.Helper()
	stdout, stderr := r.weft(0, "diff", args...)
	r.check(os.WriteFile(r.home+"/patch", []byte(stdout), 0o600))
	return stderr
}

func (r *rig) changedLines(args ...string) string {
	r.Helper()
	r.patch(args...)
	return r.sh(`grep '^[-+][^-+]' ~/patch | tr '\n' ' '`)
}

func TestW34UndoRestoresEveryByteAndThePatchApplies(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		r := newRig(t, strings.Replace(committed, "git init", "git init --object-format="+format, 1)+`
			printf 'one\r\ntwo\r\n' >crlf.txt; printf 'caf\351\n' >latin.txt; printf '\0\1\2' >bin; echo secret >key.env; chmod 600 key.env
			mkdir empty private swap; chmod 700 private; echo p >private/p; echo s >swap/s; echo f >flat; echo '#!/bin/sh' >run; chmod 750 run
			ln -s a.txt link; ln -s b.txt pointer; seq 1 9 >'odd "name"
2.txt'; git add crlf.txt run; echo unsaved >>b.txt`)
		before := r.tree()
		r.launch(`await agent("main"); await agent("x", { isolation: "worktree", merge: true })
			await writeFile("empty/deep/er/new.md", "new"); await writeFile("crlf.txt", "flat\n"); return "done"`)
		c := r.working("main")
		r.write(c, r.root+"/key.env", "leaked\n")
		r.edit(c, "link", "3", "three")
		r.call(c, "write", map[string]string{"path": "latin.txt", "content": "x"}, `printf 'th\351\n' >latin.txt`)
		r.call(c, "patch", map[string]string{"patchText": "*** Begin Patch\n*** Delete File: pointer\n*** Update File: run\n*** Move to: tools/run\n*** End Patch"},
			"rm pointer; mkdir tools; mv run tools/run")
		r.finish(c)
		c = r.working("x")
		r.shell(c, `printf '\0\3' >bin; rm -r private swap flat odd*; echo file >swap; mkdir flat; echo in >flat/in; chmod +x b.txt; ln -s flat dirlink; edit s/^10$/ten/ a.txt`)
		r.matches(r.finish(c), `<summary>[^<]* 17 files changed</summary>`, `17 files changed: a.txt, b.txt, bin, crlf.txt, dirlink, empty/deep/er/new.md, .*/workflows undo wf_`, "!Commands, or the user")
		after := r.sh("cat a.txt latin.txt crlf.txt key.env swap flat/in tools/run bin empty/deep/er/new.md; readlink dirlink; ls -R")

		r.sh("git gc -q --prune=now")
		r.same("the notes", r.patch(), "")
		history := r.history()
		r.matches(r.said(0, "undo"), "is undone. It took 17 files", "replaced or deleted are in")
		r.same("the tree", r.tree(), before)
		r.same(".git", r.history(), history)
		r.same("what it replaced", r.sh("cat ~/.local/share/opencode-weft/*/*/merges/undo-*/old/key.env"), "leaked")
		r.same("what others may read", r.sh("cd ~/.local/share/opencode-weft/ses*/*; find changes* -perm /077 ! -type l"), "")

		r.sh("git apply ~/patch")
		r.same("the patched tree", r.sh("cat a.txt latin.txt crlf.txt key.env swap flat/in tools/run bin empty/deep/er/new.md; readlink dirlink; ls -R"), after)
		patched := r.tree()
		r.matches(r.said(0, "undo"), "undone already")
		r.same("the tree after a second undo", r.tree(), patched)
		r.matches(r.patch(), "have been undone")
	}
}

func TestW34TheUsersChangesStayAndCommandsAreListed(t *testing.T) {
	r := newRig(t, committed+"edit s/^1$/before/ a.txt; mkdir sub")
	r.open.Directory += "/sub"
	r.launch(`await agent("one"); await shell("echo made >built"); await agent("x", { isolation: "worktree", merge: true }); return "done"`)
	c := r.working("one")
	r.edit(c, r.root+"/a.txt", "5", "five")
	r.sh("edit s/^8$/between/ a.txt")
	r.finish(c)
	c = r.working("x")
	r.shell(c, "edit s/^12$/twelve/ ../a.txt")
	r.matches(r.finish(c), `1 file changed: \.\./a.txt\.`, `changed 2 files meanwhile[^:]*: \.\./a.txt, built\.`)
	r.sh("edit s/^17$/after/ a.txt; chmod 600 a.txt; git commit -qam all")

	r.same("the run's lines", r.changedLines(), "-5 +five -12 +twelve")
	r.same("the first agent's", r.changedLines("--agent", "one"), "-5 +five")
	r.same("the second's", r.changedLines("--agent", "2"), "-12 +twelve")
	r.matches(r.patch(), "not shown:\n  ../a.txt\n  built")
	r.sh("edit 's/$/\r/' a.txt")
	r.matches(r.said(0, "undo"), "left as they are:\n  ../a.txt\n  built", "Other changes to these files are kept: ../a.txt")
	r.same("the files", r.sh(`grep -c "$(printf '\r')" a.txt; tr -d '\r' <a.txt | xargs; cat sub/built; ls -l a.txt | cut -c1-10`),
		"20\nbefore 2 3 4 5 6 7 between 9 10 11 12 13 14 15 16 after 18 19 20\nmade\n-rw-------")
}

func TestW34ATerminalGetsAPatchAsText(t *testing.T) {
	r := newRig(t, committed)
	r.finish(r.agent(`printf '\033[2J caf\351\r\n' >>a.txt; printf '\0\1' >bin`))
	p := r.world.Boot(hostabi.Boot{Home: r.home, Terminal: &hostabi.Terminal{Args: []string{"diff", r.runID}, Directory: "/", StdoutTTY: true}})
	r.settle()
	r.matches(p.Stdout.String(), "\x1b\\[32m\\+<U\\+001B>\\[2J caf<E9>\x1b\\[0m\n", "Binary file changed", "!literal")
}

func TestW34AConflictChangesNothing(t *testing.T) {
	for _, users := range []string{"edit s/five/mine/ a.txt", "rm a.txt", "echo mine >>new/file", "echo mine >b.txt", "mkdir b.txt; echo x >b.txt/x"} {
		r := newRig(t, committed)
		start := r.tree()
		r.finish(r.agent("edit s/^5$/five/ a.txt; rm b.txt; mkdir new; echo new >new/file"))
		r.sh("cp a.txt ~/a.txt; " + users)
		before := r.tree()
		r.matches(r.said(1, "undo", "--json"), `"status":"conflict"`, `"conflicts":\["(a.txt|b.txt|new/file)"\]`, "nothing was undone")
		r.same("the tree after "+users, r.tree(), before)
		r.sh("rm -rf b.txt new/file; git checkout -q a.txt")
		r.weft(0, "undo")
		r.same("the tree once that is out of the way", r.tree(), start)
	}
}

func TestW34UndoOutsideGitAndOutsideTheProject(t *testing.T) {
	r := newRig(t, "seq 1 20 >a.txt; echo notes >~/notes")
	r.launch(`await agent("one"); return "done"`)
	c := r.working("one")
	r.edit(c, "a.txt", "5", "five")
	r.call(c, "write", map[string]string{"path": "~/notes"}, "echo other >~/notes")
	r.shell(c, "true")
	r.matches(r.finish(c), "2 files changed: a.txt, ../notes")
	r.matches(r.patch(), "cannot name these files, which were changed too: ../notes", "cannot be listed in full: the folder is not in a git repository")
	r.sh("git apply --check -R ~/patch; echo mine >>a.txt")
	r.weft(0, "undo")
	r.same("the files", r.sh("sed -n '5p;$p' a.txt; cat ~/notes; ls -A"), "5\nmine\nnotes\na.txt")
}

func TestW34AgentsTakeTurnsAtOneFile(t *testing.T) {
	r := newRig(t, committed)
	before := r.tree()
	r.launch(`await parallel(["one", "two", "three"].map((name) => () => agent(name)))`)
	one, two, three := r.working("one"), r.working("two"), r.working("three")
	first, second := r.hold(one, "edit", map[string]string{"path": "a.txt"}), r.hold(two, "edit", map[string]string{"path": "./a.txt"})
	r.edit(three, "b.txt", "105", "other")
	if *second != nil {
		t.Fatal("the second call did not wait for the first")
	}
	r.sh("edit s/^5$/five/ a.txt; edit s/^1$/formatted/ a.txt")
	(*first)("ok")
	r.settle()
	r.sh("edit s/^6$/six/ a.txt")
	(*second)("ok")
	r.settle()

	// A call that waits for the user holds no other up for long.
	first, second = r.hold(one, "edit", map[string]string{"path": "b.txt"}), r.hold(two, "edit", map[string]string{"path": "b.txt"})
	r.world.Sleep(11 * time.Second)
	r.sh("edit s/^120$/both/ b.txt")
	(*second)("ok")
	(*first)("ok")
	r.settle()
	r.matches(r.said(1, "undo"), "is still running")
	r.matches(r.patch(), "so far")
	for _, c := range []*harness.Child{one, two, three} {
		r.finish(c)
	}
	r.same("the second's", r.changedLines("--agent", "two"), "-6 +six -120 +both")
	r.matches(r.patch("--agent", "two"), "at the same moment.*: b.txt")
	r.same("the third's", r.changedLines("--agent", "three"), "-105 +other")
	r.weft(0, "undo")
	r.same("the tree", r.tree(), before)
}

func TestW34ACallThatFailsOrIsCutOff(t *testing.T) {
	edit := map[string]string{"filePath": "a.txt", "oldString": "5\n6", "newString": "five\n6"}
	patch := map[string]string{"patchText": "*** Begin Patch\n*** Update File: a.txt\n*** Move to: to/c.txt\n@@\n 4\n-5\n+five\n*** Add File: d.txt\n+d\n*** End Patch\n"}
	for _, c := range []struct{ name, tool, meanwhile, want, said string }{
		{"written", "edit", "edit s/^5$/five/ a.txt", "5 20", "!may not be"},
		{"written, and the user's since", "edit", "edit s/^5$/five/ a.txt; echo mine >>a.txt", "5 mine", "Other changes"},
		{"not written", "edit", "true", "5 20", "no merge, edit or writeFile"},
		{"only the user's", "edit", "echo mine >>a.txt", "5 mine", "may not be the agent's"},
		{"the user's on that line", "edit", "edit s/^5$/mine/ a.txt", "mine 20", "may not be the agent's.*it is in /"},
		{"moved", "patch", "edit s/^5$/five/ a.txt; mkdir to; mv a.txt to/c.txt; echo d >d.txt", "5 20", "took 3 files"},
	} {
		for ending, end := range map[string]func(*rig, *harness.Child){
			"a kill": func(r *rig, _ *harness.Child) { r.kill() },
			"a stop": func(r *rig, _ *harness.Child) {
				r.location.Tool(session, "workflow_control", map[string]string{"action": "stop", "runId": r.runID})
			},
			"a failure": func(r *rig, c *harness.Child) {
				c.EndTool("rejected", false)
				r.settle()
				c.Fail(hostabi.Fault{Type: "provider.invalid-request", Status: 400})
			},
		} {
			t.Run(c.name+" at "+ending, func(t *testing.T) {
				r := newRig(t, committed)
				r.launch(`await agent("one")`)
				child := r.working("one")
				r.hold(child, c.tool, map[string]map[string]string{"edit": edit, "patch": patch}[c.tool])
				r.sh(c.meanwhile)
				end(r, child)
				r.settle()
				r.matches(r.said(0, "undo"), c.said)
				r.same("the files", r.sh("sed -n '5p;$p' a.txt | xargs; ls"), c.want+"\na.txt\nb.txt")
			})
		}
	}
}

func TestW34AStoppedAgentsCallDoesNotGetItsTurn(t *testing.T) {
	r := newRig(t, committed)
	r.launch(`await parallel(["one", "two"].map((name) => () => agent(name)))`)
	r.hold(r.working("one"), "edit", map[string]string{"path": "a.txt"})
	waiting := r.location.Request(hostabi.Request{Session: r.working("two").Session, Admit: &hostabi.ToolCall{Name: "edit", Input: `{"path":"a.txt"}`}})
	r.settle()
	r.location.Tool(session, "workflow_control", map[string]string{"action": "stop_agent", "runId": r.runID, "agent": "two"})
	if r.settle(); waiting.Response == nil || waiting.Response.Error == "" {
		t.Fatalf("the call, which nothing would record, got %+v", waiting.Response)
	}
}

func TestW34ASaveDuringAPermissionPromptIsTheUsers(t *testing.T) {
	r := newRig(t, committed)
	r.launch(`await agent("one")`)
	c := r.working("one")
	done := r.hold(c, "edit", map[string]string{"path": "a.txt"})
	tell := func(kind hostabi.ActivityKind) {
		r.location.Process.Send(hostabi.Event{Activity: &hostabi.Activity{Session: c.Session, Kind: kind, ID: "ask", Tool: "edit", Resources: []string{"a.txt"}}})
	}
	tell(hostabi.ActivityAsked)
	r.sh("echo mine >>a.txt")
	r.world.Sleep(2 * time.Second)
	r.sh("edit s/^5$/five/ a.txt")
	r.world.Sleep(400 * time.Millisecond) // the news of the answer is late
	tell(hostabi.ActivityAnswered)
	r.world.Sleep(2 * time.Second)
	(*done)("ok")
	r.settle()
	r.finish(c)
	r.same("the run's lines", r.changedLines(), "-5 +five")
	r.weft(0, "undo")
	r.same("the file", r.sh("sed -n '5p;$p' a.txt"), "5\nmine")
}

func TestW34UndoWaitsForNoRebaseAndTrustsNoDamagedCopy(t *testing.T) {
	r := newRig(t, committed)
	r.finish(r.agent("edit s/^5$/five/ a.txt; echo new >new"))
	after := r.tree()
	r.sh("touch .git/MERGE_HEAD")
	r.matches(r.said(1, "undo"), "nothing was undone: .*your unfinished git merge")
	r.sh("rm .git/MERGE_HEAD; echo junk >$(echo ~/.local/share/opencode-weft/*/*/merges/1/old/a.txt)")
	r.matches(r.said(1, "undo"), "nothing was undone: .*damaged")
	r.matches(r.said(1, "diff"), "damaged")
	r.same("the tree", r.tree(), after)
}

func TestW34TwoUndosAtOnceTakeAChangeBackOnce(t *testing.T) {
	r := newRig(t, committed)
	before := r.tree()
	r.finish(r.agent("edit s/^5$/five/ a.txt; echo new >new"))
	first, second := r.command("undo", r.runID), r.command("undo", r.runID)
	r.world.Sleep(5 * time.Second)
	r.same("the tree", r.tree(), before)
	if said := first.Stdout.String() + second.Stdout.String(); strings.Count(said, "is undone") != 1 || first.Exit == nil || second.Exit == nil {
		t.Fatalf("they said:\n%s%s%s", said, &first.Stderr, &second.Stderr)
	}
}
