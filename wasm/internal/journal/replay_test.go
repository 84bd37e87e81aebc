package journal

import (
	"cmp"
	"strings"
	"testing"
)

var reasons = map[string]string{
	ReasonNew: "new", ReasonUnfinished: "unfinished", ReasonFailed: "failed", ReasonSteered: "steered", ReasonWrite: "unseen", ReasonPrefix: "prefix",
	ReasonNonZero: "red",
}

// play makes a script's calls, one after another, and checks what becomes of each:
//
//	a:reused, a:stale   the call a gets its old result, in the second case across a write
//	a:new, a:unseen...  it runs, for that one of the reasons
//	t:fires, t:waits    the timer t is answered from the journal, or is not
//	WRITE               a live agent writes
func play(t *testing.T, r *Replay, script string) {
	t.Helper()
	for step := range strings.FieldsSeq(script) {
		call, want, _ := strings.Cut(step, ":")
		var entry *Entry
		var got string
		switch {
		case step == "WRITE":
			r.Wrote()
		case want == "fires" || want == "waits":
			entry = r.ClaimTimer(idOf(call))
			got = map[bool]string{true: "fires", false: "waits"}[entry != nil]
		default:
			grant := r.Claim(Call{ID: idOf(call), Index: indexOf(call)})
			entry, got = grant.Entry, grant.Reason
			if got = reasons[got]; entry != nil {
				got = cmp.Or(got, map[bool]string{true: "stale", false: "reused"}[entry.Stale])
			}
		}
		if got != want {
			t.Errorf("%s is %s, in %q", step, got, script)
		}
		if entry != nil {
			if r.Delivered(entry); entry.ID != idOf(call) {
				t.Errorf("%s gets the entry of %v", step, entry.ID)
			}
		}
	}
}

func TestResumeRule(t *testing.T) {
	for _, c := range []struct{ name, mode, chain, script string }{
		{"an unchanged script pays nothing", Safe, "result a wrote; result b began=1 edited; result c began=2", "a:reused b:reused c:reused"},
		{"a failure costs only itself", Safe, "result a failed; result b began=1", "a:failed b:reused"},
		{"so does steering", Safe, "result a steered; result b began=1", "a:steered b:reused"},
		{"a call that was cut off", Safe, "start a; start b; result b", "a:unfinished b:reused c:new"},
		{"occurrences count apart", Safe, "result a failed; result a#2 began=1", "a:failed a#2:reused a#3:new"},
		{"a result serves once", Safe, "result a", "a:reused a:new"},
		{"a timer is no result", Safe, "timer a", "a:new"},
		{"nor a result a timer", Safe, "result a", "a:waits"},

		{"a call made before an old write arrived did not see it", Safe, "result a wrote; result b", "a:reused b:unseen"},
		{"an edit is a write", Safe, "result a edited; result b", "a:reused b:unseen"},
		{"a write that is not delivered yet is no barrier", Safe, "result a wrote; result b", "b:reused a:reused"},
		{"nor is a read", Safe, "result a; result b", "a:reused b:reused"},
		{"an editor is reused past an old write", Safe, "result a wrote; result b edited", "a:reused b:reused"},
		{"a writer that did not edit is not", Safe, "result a edited; result b wrote", "a:reused b:unseen"},
		{"the barrier never moves back", Safe, "result a edited; result b edited; result c began=1", "b:reused a:reused c:unseen"},
		{"nothing is reused after a live write", Safe, "result a; result b began=1; result c began=2 edited", "a:reused WRITE b:unseen c:unseen"},
		{"a timer fires again", Safe, "timer t; timer u began=1", "t:fires u:fires v:waits"},
		{"but not after a live write", Safe, "timer t", "WRITE t:waits"},

		{"a prefix ends at a new call", Prefix, "result a; result c began=1; timer t began=2", "a:reused b:new c:prefix t:waits"},
		{"and at a failure", Prefix, "result a failed; result b", "a:failed b:prefix"},
		{"and at a call that has moved", Prefix, "result a index=1; result b", "a:prefix b:prefix"},
		{"it goes by start order, whoever wrote", Prefix, "result b; result a wrote; timer t", "a:reused b:reused t:fires"},

		{"a key is enough", Keyed, "result a index=5; result c; timer t", "a:reused b:new WRITE c:stale t:fires"},
		{"but not for what failed or was steered", Keyed, "result a failed; result b steered", "a:failed b:steered"},
		{"a stale result stays so", Keyed, "result a stale", "a:stale"},
		{"and safe mode refuses it", Safe, "result a stale edited", "a:unseen"},
		{"as prefix mode does", Prefix, "result a stale", "a:unseen"},

		{"the newest attempt counts", Safe, "result a failed; result b | result a; result b steered", "a:reused b:steered"},
		{"a killed resume loses nothing", Safe, "result a wrote; result b began=1 | result a wrote from=0", "a:reused b:reused"},
		{"nor does one that reached nothing", Safe, "result a; result b began=1 | | ", "a:reused b:reused"},
		{"nor one that returned early", Safe, "result a; result b began=1 | result a from=0.", "a:reused b:reused"},
		{"a timer is handed on too", Safe, "timer t | result a.", "t:fires"},
		{"what is handed on keeps its own writes", Safe, "result a wrote; result b; result c began=1 | result d", "d:reused a:reused b:unseen c:reused"},
		{"a live write spoils what is handed on", Safe, "result a; result b edited | result c wrote", "a:unseen b:unseen"},
		{"so does a reused write that it did not see", Safe, "result a wrote; result b; result c edited | result a wrote from=0", "b:unseen c:reused"},
		{"but not a reused read", Safe, "result a; result b | result a from=0", "a:reused b:reused"},
		{"the latest reused write counts", Safe, "result a edited; result b edited; result c began=1 | result b edited from=1; result a edited from=0", "c:unseen"},
		{"a result granted before the write is kept", Safe, "result b | held b; result a wrote", "b:reused a:reused"},
		{"for a call at that place only", Safe, "result c; result b began=1 | held b; result a wrote", "a:reused b:unseen"},
		{"a completed run drops what can serve no more", Safe, "result a failed; result b steered; result c wrote; result d | result c wrote from=2.", "a:new b:new d:new"},
		{"unless its journal is damaged", Safe, "result a failed | garbage.", "a:failed"},
		{"an earlier run's start is remembered", Safe, "start a | result b", "a:unfinished"},
	} {
		t.Run(c.name, func(t *testing.T) { play(t, historyOf(t, c.chain).Replay(c.mode), c.script) })
	}
}

func TestOvertakes(t *testing.T) {
	const same, other, known, novel = 7, 8, false, true
	for _, c := range []struct {
		name, chain string
		waiting     uint32
		novel, want bool
	}{
		{"the same calls were unfinished, and the run completed", "timer t waiting=7.", same, novel, true},
		{"or it finished later work", "timer t waiting=7; result a failed; result b began=2", same, novel, true},
		{"a run that failed on a time limit gets a second chance", "timer t waiting=7", same, known, false},
		{"work that began before the timer is not later work", "timer t waiting=7; result a", same, known, false},
		{"nor is work that failed", "timer t waiting=7; result a began=1 failed", same, known, false},
		{"nor is another timer", "timer t waiting=7; timer u began=1", same, known, false},
		{"other calls get their whole allowance", "timer t waiting=7.", other, known, false},
		{"finished work followed directly", "timer t waiting=7; result a began=1", other, known, true},
		{"or through another timer", "timer t waiting=7; timer u began=1; result a began=2", other, known, true},
		{"but not through a failure", "timer t waiting=7; result a began=1 failed; result b began=2", other, known, false},
		{"nor while a live call is new", "timer t waiting=7; result a began=1", other, novel, false},
	} {
		r := historyOf(t, c.chain).Replay(Safe)
		if got := r.Overtakes(r.ClaimTimer(idOf("t")), c.waiting, c.novel); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestTouched(t *testing.T) {
	for chain, want := range map[string]bool{
		"start a":                 false,
		"edit b":                  false,
		"edit a":                  true,
		"edit a; result a failed": true,
		"edit a | result b":       true,
		"edit a; result a":        false,
		"edit a | result a":       false,
	} {
		if got := historyOf(t, chain).Replay(Safe).Claim(Call{ID: idOf("a")}).Touched; got != want {
			t.Errorf("%s: got %v", chain, got)
		}
	}
}

func TestHasLeftovers(t *testing.T) {
	for _, c := range []struct {
		chain, script string
		want          bool
	}{
		{"result a; result b", "a:reused", true},
		{"result a; result b", "a:reused b:reused", false},
		{"result a; result b", "a:reused WRITE", false},
		{"result a failed; result b steered; timer t", "", false},
	} {
		r := historyOf(t, c.chain).Replay(Safe)
		if play(t, r, c.script); r.HasLeftovers() != c.want {
			t.Errorf("%s, then %s: want %v", c.chain, c.script, c.want)
		}
	}
}
