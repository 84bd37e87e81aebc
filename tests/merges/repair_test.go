package merges

import (
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/tests/harness"
)

func lastPrompt(c *harness.Child) (text string) {
	for _, message := range c.Messages {
		if !message.Assistant {
			text = message.Text
		}
	}
	return text
}

// conflicted has the agent x and the user change one line, and gives the agent when it has been sent back.
func (r *rig) conflicted(repairs int, more string) *harness.Child {
	r.fanOut(fmt.Sprint("repair: ", repairs), "x")
	c := r.working("x")
	r.shell(c, "edit s/^5$/agent/ a.txt; echo new >new.txt; "+more)
	r.sh("edit s/^5$/user/ a.txt; edit s/^120$/later/ b.txt")
	r.same("the notice", r.finish(c), "")
	r.matches(lastPrompt(c), "Both sides changed these files:\n```\na.txt\n```")
	return c
}

const resolve = `edit '/^[<=>]\{7\}/d' a.txt`

func TestW32AConflictIsResolvedInTheUpdatedWorktree(t *testing.T) {
	for name, earlier := range map[string]string{
		"plain edits":          "true",
		"after a commit":       "git add a.txt new.txt; git commit -qm work",
		"on its own branch":    "git switch -qc agent-1; git commit -qm work a.txt",
		"after git's stash":    "git stash -qu; git stash pop -q",
		"a heading of its own": `printf 'Heading\n=======\n' >>a.txt`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, tested)
			history := r.history()
			c := r.conflicted(1, earlier)
			r.matches(r.shell(c, "cat a.txt b.txt new.txt"), "<{7} \\w+\nuser\n={7}\nagent\n>{7}", "later.*unsaved\nnew")
			r.shell(c, `edit '1,10{/^[<=>]\{7\}/d;}' a.txt`)
			r.matches(r.finish(c), "<result>ok<")
			r.same("the files", r.sh("sed -n 4,7p a.txt | xargs; cat new.txt; grep -c 'later\\|unsaved' b.txt"), "4 user agent 6\nnew\n2")
			r.same("the checks", r.sh("cat ~/checks | xargs"), "own own")
			r.same("sessions, worktrees and history", fmt.Sprint(len(r.world.Children), r.worktrees(), r.history()), fmt.Sprint(2, 0, history))
		})
	}
}

func TestW32MarkersNeverReachTheUsersTree(t *testing.T) {
	for name, act := range map[string]string{
		"untouched":            "true",
		"half removed":         `edit '/^[<>]\{7\}/d' a.txt`,
		"committed":            "git commit -qam resolved",
		"moved":                "mv a.txt c.txt",
		"copied to a new file": "cp a.txt a.txt.orig; " + resolve,
		"with other line ends": `edit 's/$/\r/' a.txt`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, tested)
			c := r.conflicted(2, "")
			files := r.files()
			r.shell(c, act)
			r.same("the notice", r.finish(c), "")
			r.matches(lastPrompt(c), "still have conflict markers")
			r.matches(r.finish(c), "<result>conflict:done[ac].txt", "left conflict markers", "kept in the worktree")
			r.same("the files", r.files(), files)
		})
	}
}

func TestW32AConflictCanRecur(t *testing.T) {
	r := newRig(t, tested)
	c := r.conflicted(2, "")
	r.shell(c, resolve)
	r.sh("edit s/^user$/again/ a.txt; rm b.txt")
	r.same("the notice", r.finish(c), "")
	r.shell(c, `edit '/^[<=>]\{7\}/d; /^user$/d' a.txt`)
	r.matches(r.finish(c), "<result>ok<")
	r.same("the files", r.sh("sed -n 4,7p a.txt | xargs; ls | xargs"), "4 again agent 6\na.txt check new.txt")
}

func TestW32ARepairThatDiscardsTakesNothingOfTheUsers(t *testing.T) {
	r := newRig(t, tested)
	c := r.conflicted(1, "")
	r.shell(c, "git checkout -q -- .; edit s/^15$/agent/ a.txt")
	r.matches(r.finish(c), "<result>ok<")
	r.same("the files", r.sh("sed -n '5p;15p' a.txt | xargs; grep -c 'later\\|unsaved' b.txt"), "user agent\n2")
}

func TestW32AClashIsRepairedOnTheMergedTree(t *testing.T) {
	r := newRig(t, tested)
	r.fanOut("repair: 1", "left", "right")
	r.write(r.working("right"), "notes.env", "ignored")
	r.same("the notice", r.finishTogether("left", "right"), "")
	c := r.working("right")
	r.matches(lastPrompt(c), "project has changed", "merged with the project, this command exited with code 2", "CLASH")
	r.matches(r.shell(c, "cat left; mv right f-right"), "^left\nexit 0")
	r.matches(r.finish(c), "<result>ok ok<", "git ignores or that setup made, which are not merged: notes.env")
	r.same("the files", r.sh("cat left f-right | xargs; sh check"), "left right")
}

func TestW32WhatMarkersCannotShowIsNotSentBack(t *testing.T) {
	for name, c := range map[string]struct{ agent, user string }{
		"a file against a folder": {"echo file >d", "mkdir d; echo inner >d/f"},
		"an ignored file":         {"echo theirs >my.env; git add -f my.env", "echo mine >my.env"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, tested)
			r.fanOut("repair: 1", "x")
			r.shell(r.working("x"), c.agent)
			r.sh(c.user)
			files := r.files()
			r.matches(r.finish(r.working("x")), "<result>conflict")
			r.same("the files", r.files(), files)
		})
	}
}

func TestW32ATurnIsRepairedAndItsThreadGoesOn(t *testing.T) {
	r := newRig(t, tested)
	r.launch(`const o = { thread: "t", isolation: "worktree", merge: true, repair: 1, detail: true }
		const turns = [await agent("one", o), await agent("two", o), await agent("three", o)]
		return turns.map((turn) => turn.changed.join()).join(" ")`)
	turn := func(command string) string {
		c := r.world.Children[len(r.world.Children)-1]
		r.shell(c, command)
		return r.finish(c)
	}
	turn("echo one >>b.txt")
	r.sh("edit s/^5$/user/ a.txt")
	turn("edit s/^5$/agent/ a.txt")
	turn(resolve)
	r.matches(turn("edit s/^agent$/third/ a.txt; echo three >c.txt"), "<result>b.txt a.txt a.txt,c.txt<")
	r.same("the files", strings.Join(strings.Fields(r.sh("sed -n 5,6p a.txt; tail -n 2 b.txt; cat c.txt")), " "), "user third unsaved one three")
	r.same("the worktrees", fmt.Sprint(r.worktrees()), "0")
}

func TestW32ASetUpOutlastsAnUpdateAndIsNeverMerged(t *testing.T) {
	r := newRig(t, tested)
	r.fanOut(`repair: 2, setup: "echo made >made; echo '# set up' >>.gitignore"`, "x", "f-1")
	r.finishTogether("f-1")
	r.same("the checks of a tree that has not moved", r.sh("cat ~/checks"), "own f-1")
	c := r.working("x")
	for _, word := range []string{"one", "two"} {
		r.shell(c, "seq 1 20 >a.txt; edit 's/^5$/agent "+word+"/' a.txt")
		r.sh("edit '5s/.*/user " + word + "/' a.txt")
		r.finish(c)
		r.matches(r.shell(c, "cat made .gitignore f-1"), "^made\n.*# set up\nf-1\nexit 0")
	}
	r.shell(c, resolve)
	r.matches(r.finish(c), "<result>ok ok<")
	r.same("the files", r.sh("git status --short | xargs"), "M a.txt M b.txt ?? f-1")
}
