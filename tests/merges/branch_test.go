package merges

import "testing"

const onTopic = `git switch -qc topic; echo t >t; git add t; git commit -qm t; echo u >u; `

func TestW49AKeptWorktreeGivesUpItsBranch(t *testing.T) {
	for name, c := range map[string]struct{ agent, goOn string }{
		"a branch":    {"", "true"},
		"a rebase":    {"! git rebase -q --exec false HEAD~", "git rebase --continue"},
		"a bisection": {"git bisect start", "git bisect reset"},
	} {
		for _, killed := range []bool{false, true} {
			t.Run(name+map[bool]string{true: ", after a kill"}[killed], func(t *testing.T) {
				t.Parallel()
				r := newRig(t, committed)
				r.launch(`return agent("x", { isolation: "worktree" })`)
				x := r.working("x")
				r.must(x, onTopic+c.agent)
				if killed {
					r.kill()
					r.start()
				} else {
					x.Reply("done")
					r.settle()
				}
				r.matches(r.notice(), "kept", "!git command's|on no branch|may still hold")
				r.sh("git switch -q topic")
				r.same("the worktree", r.sh("cd '"+x.Directory+"'; "+c.goOn+" >/dev/null; git status -sb; git log -1 --format=%s"), "## HEAD (no branch)\n?? u\nt")
			})
		}
	}
}

func TestW49AThreadHasItsBranchOnlyDuringATurn(t *testing.T) {
	for name, c := range map[string]struct{ user, branch, told string }{
		"nobody takes it":   {"git branch -m topic other; git branch -m other topic", "topic", "!went on without"},
		"the user takes it": {"git worktree add -q ../mine topic", "", "it went on without its branch topic"},
		"the user moves it": {"git branch -f topic main", "", "it went on without its branch topic"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, committed+"echo unsaved >>b.txt")
			r.launch(`const o = { thread: "t", isolation: "worktree" }; await agent("one", o); await agent("pause"); return agent("two", { ...o, merge: true })`)
			r.must(r.working("one"), onTopic)
			r.finish(r.working("one"))
			r.sh(c.user)
			r.finish(r.working("pause"))
			r.must(r.working("two"), `test "$(git branch --show-current)" = "`+c.branch+`"; git add u; git commit -qm u`)
			r.matches(r.finish(r.working("two")), "<result>done</result>", c.told, "!git command's|kept in")
			r.same("the user's tree", r.sh("git status -s"), "M b.txt\n?? t\n?? u")
		})
	}
}
