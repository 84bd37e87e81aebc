package thread

import (
	"fmt"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
)

var (
	turn = &hostabi.AgentOptions{Thread: "t"}
	fork = &hostabi.AgentOptions{Fork: "t"}
)

func succeed(table Table, o *hostabi.AgentOptions, facts journal.Turn) *Point {
	p := &Point{Turn: facts}
	table.Add(o, facts.ID).Succeed(p)
	return p
}

func TestAnOldAnswerHoldsOnlyAfterTheTurnsThatItFollowed(t *testing.T) {
	first := func(id string) func(Table) { return func(table Table) { succeed(table, turn, journal.Turn{ID: id}) } }
	for name, c := range map[string]struct {
		past func(Table)
		old  *journal.Turn
		want string
	}{
		"a first turn":              {func(Table) {}, &journal.Turn{ID: "a"}, ""},
		"the same past":             {first("a"), &journal.Turn{After: "a"}, ""},
		"another answer before it":  {first("a2"), &journal.Turn{After: "a"}, ReasonOtherPast},
		"no turn before it":         {func(Table) {}, &journal.Turn{After: "a"}, ReasonOtherPast},
		"a live turn before it":     {func(table Table) { first("a")(table); table.Add(turn, "b") }, &journal.Turn{After: "a"}, ReasonOtherPast},
		"a failed turn before it":   {func(table Table) { first("a")(table); table.Add(turn, "b").Fail("no") }, &journal.Turn{After: "a"}, ""},
		"a live fork before it":     {func(table Table) { first("a")(table); table.Add(fork, "b") }, &journal.Turn{After: "a"}, ""},
		"format 1":                  {first(""), nil, ""},
		"format 1 after a new turn": {first("a"), nil, ReasonOtherPast},
		"unrecorded files":          {func(Table) {}, &journal.Turn{Files: &journal.Files{}}, ReasonNoFiles},
	} {
		table := Table{}
		c.past(table)
		if got := table.Objects(turn, &journal.Entry{Facts: journal.Facts{Turn: c.old}}); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestAPinnedTurnAfterALiveOneIsRetold(t *testing.T) {
	table := Table{}
	live := table.Add(turn, "a")
	pinned := succeed(table, turn, journal.Turn{ID: "b", After: "a", Mark: "old", Family: 2})
	var from *Point
	next := table.Add(turn, "c")
	next.Await(func(p *Point, _ error) { from = p })
	if from != nil || next.WaitsFor() != "b" {
		t.Fatalf("it goes on from %v while a turn runs, and waits for %q", from, next.WaitsFor())
	}
	live.Succeed(&Point{Turn: journal.Turn{ID: "a2", Mark: "new", Family: 2}})
	if marked, rest := from.History(2); marked.Mark != "new" || len(rest) != 1 || rest[0] != pinned || from.ID == "b" {
		t.Errorf("from %+v: marked %+v, and %d retold", from, marked, len(rest))
	}
	if marked, rest := from.History(1); marked != nil || len(rest) != 2 || rest[1] != pinned {
		t.Errorf("another family: marked %+v, and %d retold", marked, len(rest))
	}
}

func TestAForksMergeLandsTheTurnsBeforeItAlone(t *testing.T) {
	table := Table{}
	a := succeed(table, turn, journal.Turn{ID: "a", Files: &journal.Files{Tree: "A"}})
	if a.Landed() != nil {
		t.Fatal("nothing has been merged")
	}
	succeed(table, fork, journal.Turn{ID: "f", After: "a", Files: &journal.Files{Tree: "F", Landed: true}})
	b := succeed(table, turn, journal.Turn{ID: "b", After: "a", Files: &journal.Files{Tree: "B"}})
	if b.Landed() != a.Files {
		t.Errorf("landed: %+v", b.Landed())
	}
}

func TestWithoutASuccessEveryTurnGetsTheFirstCause(t *testing.T) {
	table := Table{}
	table.Add(turn, "#0").Fail("quota")
	table.Add(turn, "#1").Fail("no context")
	var got string
	table.Add(fork, "#2").Await(func(from *Point, err error) { got = fmt.Sprint(from, err) })
	if want := "<nil> no turn of its thread has succeeded, so it has nothing to go on from; #0 ended with: quota"; got != want {
		t.Error(got)
	}
}
