package merges

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	seeds     = flag.Int("seeds", 40, "how many seeds the property test runs")
	firstSeed = flag.Int("seed", 1, "the first of them")
)

// TestW47NoByteIsLostAndAChangeLandsOnce takes a generated user, agent and mishap through a run, a restart and a resume.
func TestW47NoByteIsLostAndAChangeLandsOnce(t *testing.T) {
	var lock sync.Mutex
	total := map[string]int{}
	t.Run("seed", func(t *testing.T) {
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				s := newStory(t, uint64(seed))
				s.play()
				lock.Lock()
				defer lock.Unlock()
				for event := range s.events {
					total[event]++
				}
			})
		}
	})
	for _, event := range slices.Sorted(maps.Keys(total)) {
		t.Logf("%6d %s", total[event], event)
	}
	if landed := total["landed at last"]; !t.Failed() && *seeds >= 40 && landed < *seeds/2 {
		t.Errorf("only %d of %d changes landed", landed, *seeds)
	}
}

// story is one seed.
type story struct {
	*rig
	*rand.Rand
	users         map[string]entry // the user's files as they would be without any merge
	history       string
	committedMode map[string]fs.FileMode // to give a file this mode again looks like a checkout
	edits         []edit                 // of the agent's latest attempt
	attempts      int
	mishaps
	notices string
	mayFail bool // a conflict is a fair outcome
	inexact bool // a save met a file that was gone, so that no one result is the right one
	events  map[string]bool
}

func newStory(t *testing.T, seed uint64) *story {
	s := &story{Rand: rand.New(rand.NewPCG(seed, 0)), events: map[string]bool{}, committedMode: map[string]fs.FileMode{}}
	s.rig = newRig(t, "")
	s.makeUser()
	s.users, s.history = s.filesIn(s.root), s.rig.history()
	s.beforeFile, s.beforeExec = s.fileStep, s.execStep
	return s
}

func (s *story) chance(p float64) bool { return s.Float64() < p }

func pick[T any](s *story, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *story) play() {
	s.launch(merging)
	c := s.working("x")
	s.work(c)
	s.plan()
	c.Reply("done")
	s.settle()
	troubled := s.recover()
	s.notices = s.notice()
	first := s.verify("at the next start")
	s.events["first attempt "+first] = true
	switch {
	case landed(s.notices) && first != "landed" && first != "unclear", !troubled && !landed(s.notices) && first == "landed":
		s.Fatalf("the change is %s, but the run says: %s", first, s.notices)
	case !troubled && !s.mayFail && first != "landed":
		s.Fatalf("nothing stood in the way of the merge: %s", s.notices)
	}

	s.resume()
	again := s.working("x")
	if again != nil && (first == "landed" || first == "stuck") {
		s.Fatalf("the change is %s, and the resume runs its agent again", first)
	} else if again != nil {
		s.work(again)
		again.Reply("done")
		s.settle()
	}
	notice := s.notice()
	s.notices += notice
	last := s.verify("after the resume")
	if s.events[last+" at last"] = true; landed(notice) != (last == "landed") && last != "unclear" {
		s.Fatalf("the change is %s, but the resumed run says: %s", last, notice)
	}
}

// verify checks the user's files, and says whether the agent's change is landed, absent, stuck or unclear.
func (s *story) verify(when string) string {
	now := s.filesIn(s.root)
	s.same(when+": .git", s.rig.history(), s.history)
	merged := maps.Clone(s.users)
	for _, e := range s.edits {
		e.apply(merged)
	}
	var all strings.Builder
	for name, file := range now {
		if all.WriteString(file.text); strings.Contains(name, ".weft-merge") {
			s.Fatalf("%s: %s is left", when, name)
		} else if strings.Contains(name, ".weft-saved") {
			s.matches(s.notices, name)
			s.inexact, s.events["a save was rescued"] = true, true
		}
		for _, e := range s.edits {
			if strings.Count(file.text, e.mark+"\n")+strings.Count(file.text, e.mark+"\r\n") > 1 {
				s.Fatalf("%s: %s has %s twice", when, name, e.mark)
			}
		}
	}
	for _, file := range s.filesIn(s.home + "/.local/share/opencode-weft/" + session) {
		if s.deletes() {
			all.WriteString(file.text)
		}
	}
	for name, file := range s.users {
		for line := range strings.Lines(file.text) {
			if !strings.Contains(all.String(), line) {
				s.Fatalf("%s: %s has lost %q\n%s", when, name, line, s.notices)
			}
		}
	}
	switch {
	case strings.Contains(s.notices, "neither finished nor reversed"):
		if s.saves == 0 {
			s.Fatalf("%s: the merge is stuck although the user saved nothing: %s", when, s.notices)
		}
		return "stuck"
	case s.inexact:
		return "unclear"
	case differences(now, merged) == "":
		return "landed"
	case differences(now, s.users) == "":
		return "absent"
	}
	s.Fatalf("%s: the change is neither whole nor absent.\nAgainst the whole:\n%s\nAgainst none:\n%s\n%s", when, differences(now, merged), differences(now, s.users), s.notices)
	return ""
}

func (s *story) deletes() bool {
	return slices.ContainsFunc(s.edits, func(e edit) bool { return e.kind == "remove" })
}

func differences(got, want map[string]entry) (out string) {
	both := maps.Clone(got)
	maps.Copy(both, want)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		a, b := got[name], want[name]
		// A new file is as the agent's git left it, with the user's umask.
		if strings.HasPrefix(b.text, "AGENT") && a.text != "" {
			a = entry{strings.ReplaceAll(a.text, "\r", ""), b.mode}
		}
		if a != b {
			out += fmt.Sprintf("%s is %v %q, not %v %q\n", name, a.mode, a.text, b.mode, b.text)
		}
	}
	return out
}

func (s *story) put(name string, file entry) {
	s.check(os.WriteFile(s.root+"/"+name, []byte(file.text), 0o600))
	s.check(os.Chmod(s.root+"/"+name, file.mode))
}
