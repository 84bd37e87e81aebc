package view

import (
	"cmp"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Fact is a short field of a record. Its value is Ours, the words of a view, and then Own, the call's own text.
type Fact struct{ Name, Ours, Own string }

// Facts lists those that have a value. cost writes dollars.
func Facts(r *store.Agent, cost func(float64) string) (facts []Fact) {
	add := func(name, ours, own string) {
		if ours+own != "" {
			facts = append(facts, Fact{name, ours, own})
		}
	}
	spent := func(s hostabi.Spend) string { return Tokens(s.Tokens) + TokensThenCost + cost(s.Cost) }
	add("phase", "", r.Phase)
	add("workflow", "", r.Workflow)
	add("thread", "", r.Thread)
	add("fork of", "", r.Fork)
	add("model", "", r.Model)
	add("session", "", r.SessionID)
	if r.Cached {
		add("cached from", cmp.Or(r.CachedFrom, "an earlier run"), "")
	}
	add("ran because", r.Rerun, "")
	add("possibly stale", r.Stale, "")
	if r.Earlier != (hostabi.Spend{}) {
		add("spent in earlier runs", spent(r.Earlier), "")
	}
	if u := r.Usage; u != (store.Usage{}) {
		add("usage", fmt.Sprintf("%s (input %d, output %d, reasoning %d, cache read %d, cache write %d)",
			spent(u.Spend()), u.Input, u.Output, u.Reasoning, u.CacheRead, u.CacheWrite), "")
	}
	add("duration", Elapsed(r.StartedAt, r.EndedAt, r.StartedAt)+around(", in which it ", Waited(r.WaitedMs), ""), "")
	add("changed", "", namesOf(r.Changed, 20))
	add("worktree kept", "", r.Worktree)
	if r.Kind == hostabi.ErrandWriteFile {
		add("copy of the file that it replaced", r.Replaced, "")
	} else {
		add("files that its merge replaced", r.Replaced, "")
	}
	for i, failure := range r.Failed {
		add(fmt.Sprintf("attempt %d failed", i+1), "", text.Middle(failure, errorLength))
	}
	for i, failure := range r.Repaired {
		add(fmt.Sprintf("repair %d followed", i+1), "", text.Middle(failure, errorLength))
	}
	for _, warning := range r.Warnings {
		add("warning", "", warning)
	}
	for _, m := range r.Messages {
		add("message", fmt.Sprintf("from %s, %s: ", m.From, m.Status), m.Text)
	}
	return facts
}

// Waited gives "waited 3m05s", from a second on.
func Waited(ms int64) string {
	if ms < 1000 {
		return ""
	}
	return "waited " + Duration(ms)
}
