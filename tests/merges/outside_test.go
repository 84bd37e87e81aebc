package merges

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
)

// parts are what agents do before they answer, by label. A step is "read PATH", "grep PATH", "write PATH TEXT", or a command.
type parts map[string][]string

// play lets every agent do its part until the run ends. It gives the labels of those that were paid for, and the notification.
func (r *rig) play(cast parts) (paid, notice string) {
	r.Helper()
	var labels []string
	for range 1000 {
		at := slices.IndexFunc(r.world.Children, (*harness.Child).Thinking)
		if at < 0 {
			r.world.Sleep(2 * time.Second)
			if notice = r.notice(); notice != "" {
				slices.Sort(labels)
				return strings.Join(labels, " "), notice
			}
			continue
		}
		c := r.world.Children[at]
		labels = append(labels, c.Label())
		r.perform(c, cast[c.Label()]...)
		c.Reply("done")
		r.settle()
	}
	r.Fatalf("the run does not end")
	return "", ""
}

func (r *rig) perform(c *harness.Child, steps ...string) {
	for _, step := range steps {
		switch verb, rest, _ := strings.Cut(step, " "); verb {
		case "read", "grep":
			r.use(c, verb, map[string]string{"path": strings.Replace(rest, "$OWN", c.Directory, 1)}, func() string { return "seen" })
		case "write":
			file, text, _ := strings.Cut(rest, " ")
			if c.Directory == "" {
				file = r.root + "/" + file
			}
			r.write(c, file, text+"\n")
		default:
			r.shell(c, step)
		}
	}
}

// again resumes the last run after the user's commands, and checks who was paid for.
func (r *rig) again(user string, cast parts, paid string, patterns ...string) {
	r.Helper()
	r.sh(user)
	r.resume()
	got, notice := r.play(cast)
	r.same("paid for after "+user+", with\n"+notice+"\n", got, paid)
	r.matches(notice, append(patterns, "<status>completed")...)
}

func (r *rig) first(script string, cast parts) {
	r.Helper()
	r.launch("const task = (label, prompt = label, options) => agent(prompt, { label, ...options })\n" + script)
	_, notice := r.play(cast)
	r.matches(notice, "<status>completed")
}

func (r *rig) record(index int) string {
	data, err := os.ReadFile(fmt.Sprintf("%s/.local/share/opencode-weft/%s/%s/agents/%d.json", r.home, session, r.runID, index))
	r.check(err)
	return string(data)
}

func TestAResumePaysOnlyForWhatReadAChangedFile(t *testing.T) {
	t.Parallel()
	r := newRig(t, committed+`mkdir lib; for f in a.js data.js lib/a.js 'my notes.md' Makefile x.env ../far.txt; do echo 1 >"$f"; done; ln -s lib link`)
	cast := parts{
		"relative": {"read ./lib/../a.js"}, "absolute": {"read " + r.root + "/a.js"}, "linked": {"read link/a.js"}, "data": {"read data.js"},
		"isolated": {"read $OWN/a.js"}, "command": {"cd lib && cat a.js"}, "ignored": {"read x.env"}, "far": {"read ../far.txt"}, "missing": {"read new.js"},
	}
	r.first(`await parallel([...["relative", "absolute", "linked", "data", "command", "ignored", "far", "missing"].map((name) => () => task(name)),
		() => task("isolated", "isolated", { isolation: "worktree" }), () => task("prompt", "Is (a.js:12) sound?"), () => task("spaces", 'Read "my notes.md".'),
		() => task("bare", "Read the Makefile."), () => task("other", "Read data.js and lib/a.js.bak")])
		await task("sum")`, cast)
	r.again("touch a.js; chmod +x data.js", cast, "", "!Changed files", "!stale")
	r.again("echo 2 >a.js", cast, "absolute isolated prompt relative", "4 × read a file that has changed", "ran again: a.js\\.", "Possibly stale: 1 reused result ")
	r.matches(r.record(0), `"rerun":"read a file that has changed: a.js"`, `"rerunFiles":\["a.js"\]`)
	r.matches(r.record(4), `"stale":"it searched or ran commands where files have changed: a.js"`)
	r.again("true", cast, "")
	r.again("echo 2 >lib/a.js", cast, "command linked")
	r.again("echo 2 >x.env; echo 2 >../far.txt; echo 1 >new.js", cast, "far ignored missing")
	r.again("echo 2 >'my notes.md'; rm Makefile", cast, "bare spaces")
	r.again("mkdir lib2; echo 3 >lib2/a.js; rm link; ln -s lib2 link", cast, "linked")
}

func TestASearchIsOnlyPossiblyStale(t *testing.T) {
	t.Parallel()
	r, cast := newRig(t, committed+"mkdir src doc; echo 1 >src/a; echo 1 >doc/a"), parts{"src": {"grep src"}, "doc": {"grep doc"}}
	r.first(`await parallel([() => task("src"), () => task("doc", "look"), () => task("diff", "diff", { contextDiff: true })])`, cast)
	r.again("echo 1 >src/b", cast, "diff", "Possibly stale: 1 ", "saw the tree before it changed")
	r.again("true", cast, "", "Possibly stale: 1 ")
	for _, mode := range []struct{ name, paid string }{{"keyed", ""}, {"strict", "src"}, {"strict", ""}} {
		r.tool(map[string]string{"resumeFromRunId": r.runID, "resumeMode": mode.name})
		paid, notice := r.play(cast)
		r.same(mode.name, paid, mode.paid)
		r.matches(notice, "!Possibly stale")
	}
}

func TestAChangeThatIsGoneIsMadeAgain(t *testing.T) {
	for _, how := range []struct{ name, call, step string }{
		{"edit tool", `task("x")`, "write new.txt made"},
		{"agent's command", `task("x")`, "echo made >>new.txt"},
		{"unnamed by its command", `task("x")`, `f=new; sh -c "echo made >>$f.txt"`},
		{"merge", `task("x", "x", { isolation: "worktree", merge: true })`, "echo made >>new.txt"},
		{"mergeWorktree", `mergeWorktree(await task("x", "x", { isolation: "worktree", detail: true }))`, "echo made >>new.txt"},
		{"shell", `shell("echo made >>new.txt")`, ""},
		{"writeFile", `writeFile("new.txt", "made\n")`, ""},
	} {
		t.Run(how.name, func(t *testing.T) {
			t.Parallel()
			r, cast := newRig(t, committed), parts{"x": {how.step}, "later": {"echo later >>b.txt"}, "before": {"read new.txt"}}
			r.first(`await task("before"); await `+how.call+`; await task("later"); await task("test")`, cast)
			r.again("true", cast, "")
			r.again("rm new.txt", cast, map[bool]string{true: "test", false: "test x"}[how.step == ""], "made a change that is gone", "ran again: new.txt", "Possibly stale: 1 ")
			r.same("the files", r.sh("cat new.txt; grep -c later b.txt"), "made\n1")
			r.again("true", cast, "")
			r.again("git add .; git commit -qm all; git gc -q --prune=now", cast, "")
		})
	}
}

func TestWhatTheUserHasBuiltOnIsReused(t *testing.T) {
	for _, autocrlf := range []string{"false", "true"} {
		t.Run("autocrlf="+autocrlf, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, committed+"git config core.autocrlf "+autocrlf+"; rm a.txt b.txt; git checkout -q .")
			cast := parts{"one": {"edit s/^5/five/ a.txt", "edit s/^105/five/ b.txt"}, "two": {"edit s/^15/fifteen/ a.txt"}}
			r.first(`await task("before", "see a.txt"); await task("one"); await task("two")`, cast)
			r.again("true", cast, "")
			r.again("edit s/^10/mine/ a.txt", cast, "before", "!gone")
			r.again("edit s/^five/FIVE/ a.txt", cast, "before", `#1 "one": it did not run again, and your version stays .*: a.txt`)
			r.again("edit s/^FIVE/five/ a.txt; edit s/^fifteen/15/ a.txt", cast, "before two")
			r.again("git checkout -q b.txt", cast, "one")
			r.matches(r.world.Children[len(r.world.Children)-1].Messages[0].Text, `still in these.*\["a.txt"\].*gone from these: \["b.txt"\]`)
			r.again("true", cast, "")
			r.again("edit s/^five/5/ a.txt", cast, "before one")
			r.same("a.txt", r.sh("grep '[a-z]' a.txt | tr -d '\r' | xargs"), "five mine fifteen")
		})
	}
}

func TestAStashThatTakesTheUsersOwnEditsAlongIsNoticed(t *testing.T) {
	t.Parallel()
	r, cast := newRig(t, committed+"edit s/^6/mine/ a.txt"), parts{"x": {"edit s/^5/five/ a.txt"}}
	r.first(`await task("x")`, cast)
	r.again("git stash -q; git stash pop -q", cast, "")
	r.again("git stash -q", cast, "x")
	r.same("a.txt", r.sh("grep '[a-z]' a.txt"), "five")
}

func TestAReaderThatLookedTwiceHasSeenWhatWasWrittenBetween(t *testing.T) {
	t.Parallel()
	r, cast := newRig(t, committed), parts{"reader": {"read a.txt"}, "writer": {"write a.txt made"}}
	r.launch(`await parallel(["reader", "writer"].map((label) => () => agent(label, { label })))`)
	r.world.Sleep(10 * time.Second) // for the second to start
	for _, label := range []string{"reader", "writer"} {
		r.perform(r.working(label), cast[label]...)
	}
	r.play(parts{"reader": cast["reader"]})
	r.again("true", cast, "")
	r.again("git checkout -q a.txt", cast, "reader writer")
}

func TestAnEditThatALaterOneReplacedIsNotGone(t *testing.T) {
	t.Parallel()
	r, cast := newRig(t, committed), parts{"add": {"edit s/^5/debug/ a.txt"}, "drop": {"edit s/^debug/5/ a.txt"}, "scratch": {"write tmp.js 1", "rm tmp.js"}}
	r.first(`await task("add"); await task("drop"); await task("scratch")`, cast)
	r.again("echo mine >>a.txt", cast, "")
}

func TestASaveDuringTheRunIsNotTheRunsOwn(t *testing.T) {
	t.Parallel()
	r := newRig(t, committed)
	r.launch(`await agent("x"); await shell("make -v || true"); await agent("y")`)
	x := r.working("x")
	r.perform(x, "read a.txt")
	r.sh("echo mine >>a.txt")
	r.world.Sleep(5 * time.Second)
	r.perform(x, "make -v")
	r.play(nil)
	r.again("true", nil, "x", "ran again: a.txt")
}

func TestErrandsFollowTheDisk(t *testing.T) {
	t.Parallel()
	r := newRig(t, committed)
	log := func(name string) string { return fmt.Sprintf(`await shell("echo %s >>$HOME/log"); `, name) }
	r.first(`const seen = [(await readFile("b.txt")).length, await glob("*.txt"), await readFile("out.txt")]; `+log("early")+
		`await writeFile("out.txt", "x"); `+log("last")+`await shell("echo once >>$HOME/log", { once: true }); return seen`, nil)
	ran := func(want string) { r.Helper(); r.same("commands", r.sh("cat ~/log | xargs; : >~/log"), want) }
	ran("early last once")
	r.again("true", nil, "", ` 0 ran`)
	r.again("git commit -q --allow-empty -m moved", nil, "", "ran again: HEAD", "Possibly stale: 1 ")
	ran("last")
	r.again("echo 1 >b.txt", nil, "", `<result>\[2,\["a.txt","b.txt"\],null\]`)
	ran("last")
	r.again("git mv a.txt c.txt", nil, "", `<result>\[2,\["b.txt","c.txt"\],null\]`, "ran again: a.txt, c.txt")
	r.again("true", nil, "", ` 0 ran`)
}

func TestOutsideGitDigestsTell(t *testing.T) {
	t.Parallel()
	r := newRig(t, "echo 1 >a.txt; echo 1 >b.txt")
	cast := parts{"a": {"read a.txt"}, "b": {"read b.txt"}, "tool": {"write c.txt made"}, "command": {"echo made >>d.txt"}}
	r.first(`await parallel([() => task("a"), () => task("b")]); await task("tool"); await task("command")`, cast)
	r.again("echo 2 >a.txt", cast, "a")
	r.again("rm c.txt", cast, "tool")
	r.again("rm d.txt", cast, "command")
	r.same("the files", r.sh("cat c.txt d.txt"), "made\nmade")
}

func TestAOnceCallWhoseChangeIsGoneIsNamed(t *testing.T) {
	t.Parallel()
	r, cast := newRig(t, committed), parts{"x": {"write new.txt made"}}
	r.first(`await task("x", "x", { once: true })`, cast)
	r.again("rm new.txt", cast, "", "marked once, so it did not run again, although its change is gone from new.txt")
}

func TestAResumeThatIsKilledRepeatsNoLaterWriter(t *testing.T) {
	t.Parallel()
	r, cast := newRig(t, committed), parts{"x": {"echo x >>a.txt"}, "later": {"echo later >>b.txt"}}
	r.first(`await task("x"); await task("test"); await task("later")`, cast)
	r.sh("git checkout -q a.txt")
	r.resume()
	x := r.working("x")
	r.perform(x, cast["x"]...)
	r.finish(x)
	r.kill()
	r.start()
	r.notice()
	r.again("true", cast, "test", "Possibly stale: 1 ")
	r.same("the files", r.sh("cat a.txt b.txt | grep '[a-z]'"), "x\nlater")
}

func TestAnAppliedWorktreeThatIsGoneIsMadeAgain(t *testing.T) {
	t.Parallel()
	r, cast := newRig(t, committed), parts{"x": {"echo made >new.txt"}}
	r.first(`await task("x", "x", { isolation: "worktree" })`, cast)
	r.location.Request(hostabi.Request{Session: session, Command: &hostabi.CommandCall{Name: "workflows", Text: "apply last x"}})
	r.world.Sleep(5 * time.Second)
	r.again("test -f new.txt", cast, "")
	r.again("rm new.txt", cast, "x")
}

func TestAWriterThatWasCutOffGoesOnUnlessItsEditsAreGone(t *testing.T) {
	for user, goesOn := range map[string]bool{"true": true, "git checkout -q a.txt": false} {
		t.Run(user, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, committed)
			r.launch(`await agent("see a.txt and b.txt", { label: "plan" }); await agent("x")`)
			r.perform(r.working("x"), "read a.txt", `f=a; echo x >>$f.txt`, "write b.txt x")
			r.kill()
			r.sh(user)
			r.start()
			r.resume()
			x := r.working("x")
			if r.same("plan's requests", fmt.Sprint(len(r.world.Children)), "3"); (x.Earlier != nil) != goesOn {
				t.Fatalf("it goes on: %v", !goesOn)
			} else if !goesOn {
				r.matches(x.Messages[0].Text, `still in these.*\["b.txt"\].*gone from these: \["a.txt"\]`)
			}
		})
	}
}

func TestAChangeIsFoundAfterGitHasCollectedTheTrees(t *testing.T) {
	t.Parallel()
	r, cast := newRig(t, committed+"echo mine >>a.txt"), parts{"reader": {"read a.txt"}, "searcher": {"grep ."}, "x": {"echo x >>b.txt"}}
	r.first(`await task("reader"); await task("searcher"); await task("x")`, cast)
	r.again("git gc -q --prune=now", cast, "")
	r.again("echo more >>a.txt; git checkout -q b.txt; git gc -q --prune=now", cast, "reader x", "Possibly stale: 1 ")
}

func TestCommandsSideBySideAnswerForTheFilesThatTheyName(t *testing.T) {
	t.Parallel()
	r := newRig(t, committed+`echo 'echo x >>"$1"' >~/add`)
	r.first(`await parallel(["a.txt", "b.txt", "c.txt"].map((file) => () => shell("sh ~/add " + file)))`, nil)
	r.again("git checkout -q b.txt", nil, "", " 1 ran ")
	r.same("the files", r.sh("cat a.txt b.txt c.txt | grep -c x"), "3")
}

func TestAnyToolsChangeIsRecorded(t *testing.T) {
	t.Parallel()
	r := newRig(t, committed)
	r.launch(`await agent("x"); await agent("y")`)
	r.use(r.working("x"), "mcp_format", map[string]string{"options": "none"}, func() string { return r.sh("echo x >>a.txt") })
	r.finish(r.working("x"))
	r.use(r.working("y"), "mcp_lint", map[string]string{"target": "b.txt"}, func() string { return "clean" })
	r.play(nil)
	r.again("echo mine >>b.txt", nil, "y")
	r.again("git checkout -q a.txt", nil, "x", "ran again: a.txt")
}
