package journal

import (
	"fmt"
	"testing"

	"github.com/opencode-weft/weft/wasm/internal/store"
)

func TestAPinnedResultIsNeverRepeated(t *testing.T) {
	for _, mode := range Modes {
		for _, fields := range []string{`kind="ask"`, `kind="now"`, "once", "once steered"} {
			line := "result b " + fields
			for _, chain := range []string{line, line + " | result c wrote", line + " | result c wrote. | result d wrote."} {
				play(t, historyOf(t, chain).Replay(mode), "a:new WRITE b:reused")
			}
		}
	}
}

func TestARedCommand(t *testing.T) {
	for _, c := range []struct{ name, mode, chain, script string }{
		{"runs again if the run did not complete", Safe, "result a nonZero", "a:red"},
		{"and not if it did", Safe, "result a nonZero.", "a:reused"},
		{"nor if a write has followed", Safe, "result a nonZero; result b began=1 edited", "a:reused b:reused"},
		{"nor if it wrote itself", Safe, "result a nonZero wrote", "a:reused"},
		{"a write before it changes nothing", Safe, "result a edited; result b began=1 nonZero", "a:reused b:red"},
		{"keyed mode reuses it", Keyed, "result a nonZero", "a:reused"},
	} {
		t.Run(c.name, func(t *testing.T) { play(t, historyOf(t, c.chain).Replay(c.mode), c.script) })
	}
}

func TestOnce(t *testing.T) {
	for _, c := range []struct {
		name, chain string
		once        bool
		want        string
	}{
		{"it was cut off", "once a", true, "begun"},
		{"also if the script has dropped the option", "once a", false, "begun"},
		{"or has only now added it", "start a", true, "begun"},
		{"it failed", "once a; result a once failed", true, "begun"},
		{"a run in between has left it out", "once a | result b.", true, "begun"},
		{"it exited non-zero, even in a run that completed", "once a; result a once nonZero.", true, "begun, with its result"},
		{"it succeeded at the second attempt", "once a | once a; result a once", true, "reused"},
		{"it succeeded before the script had the option", "result a | result b wrote", true, "reused"},
		{"it was stopped in the queue", "result a once failed", true, "runs"},
		{"it was never called", "result b", true, "runs"},
	} {
		g, got := historyOf(t, c.chain).Replay(Safe).Claim(Call{ID: idOf("a"), Once: c.once}), "runs"
		switch {
		case g.Entry != nil:
			got = "reused"
		case g.NonZero != nil:
			got = "begun, with its result"
		case g.Begun:
			got = "begun"
		}
		if got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}

func TestUnclaimedCallsAreHandedOn(t *testing.T) {
	r := historyOf(t, `once a label="mail"; result a once label="mail"; once b label="push"; result c`).Replay(Safe)
	for _, step := range [][2]string{{"c", "[mail push]"}, {"a", "[push]"}, {"b", "[]"}} {
		r.Claim(Call{ID: idOf(step[0])})
		if got := fmt.Sprint(r.Unclaimed()); got != step[1] || r.HasLeftovers() != (got != "[]") {
			t.Errorf("after %s: %s, leftovers %v", step[0], got, r.HasLeftovers())
		}
	}
}

func TestAQuestionMakesARunResumable(t *testing.T) {
	for chain, want := range map[string]bool{"start a": false, "asked a": true, "once a": true} {
		if got := historyOf(t, chain).Resumable(); got != want {
			t.Errorf("%s: %v", chain, got)
		}
	}
}

// A script of format 1 calls agent("a", {retries: 1}), whose key was x, and then agent("a").
func TestFormat1IsLookedUpUnderItsOwnKeys(t *testing.T) {
	first, second := Call{ID: idOf("a"), Old: idOf("x")}, Call{ID: idOf("a#2"), Old: idOf("a")}
	for _, c := range []struct {
		name, old, resumed string
		calls              []Call
		want               string
	}{
		{"each gets its own", "result a; result x", "", []Call{first, second}, `["x done" "a done"]`},
		{"also after a resume that reached one", "result a; result x", `result a from=1 result="x" was={"key":"x","occurrence":1}`, []Call{first, second}, `["x" "a done"]`},
		{"an option that is added since costs nothing", "result a", "", []Call{first}, `["a done"]`},
	} {
		dir, history := newDir(), History{}
		must(t, dir.Disk.Append(dir.File(store.JournalFile), lineOf("run a format=1"), false))
		must(t, history.Extend(withLines(t, dir, c.old), "old", false))
		must(t, history.Extend(stored(t, c.resumed), "resumed", false))
		r, got := history.Replay(Safe), []string{}
		for _, call := range c.calls {
			value := "nothing"
			if entry := r.Claim(call).Entry; entry != nil {
				value, _ = entry.Value()
			}
			got = append(got, value)
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: %v, want %s", c.name, got, c.want)
		}
	}
}
