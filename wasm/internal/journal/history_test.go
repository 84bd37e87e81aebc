package journal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// keys gives the entries in order, with "_" for one that belongs to no call, and checks that their positions rise.
func keys(t *testing.T, h *History) (list string) {
	t.Helper()
	for i, entry := range h.Entries {
		if list += (entry.Key + "_")[:1]; i > 0 && entry.Position <= h.Entries[i-1].Position {
			t.Errorf("%s has the position %d, after %d", entry.Key, entry.Position, h.Entries[i-1].Position)
		}
	}
	return list
}

func TestWhatAHistoryHolds(t *testing.T) {
	for _, c := range []struct {
		chain, entries, sessions string
		hasResults               bool
	}{
		{"", "", "[]", false},
		{"timer t", "t", "[]", false},
		{"load a; start a; edit a; message a; held b; timer t; result a failed", "ta", "[]", true},
		{"start a; start b; start c; result b", "b", "[ses_a ses_c]", true},
		{"start a | start b", "", "[ses_b]", false},
		{"result a; result b | result c; result a from=0", "cab", "[]", true},
	} {
		h := historyOf(t, c.chain)
		if got := keys(t, h); got != c.entries || fmt.Sprint(h.Sessions) != c.sessions || h.Resumable() != c.hasResults || h.Damage != nil {
			t.Errorf("%s: entries %q, sessions %v, results %v, damage %v", c.chain, got, h.Sessions, h.Resumable(), h.Damage)
		}
	}
}

func TestOnlyTheLinesBeforeADamagedOneAreUsed(t *testing.T) {
	for _, line := range []string{
		"garbage", "{}", `{"type":"result"`, "unknown b", "result b key=", "result b occurrence=0", "result b began=", "result b began=-1",
		"result b began=2147483647", "result b index=", "result b status=", "result b result=", `result b wrote="yes"`,
		"timer b began=", "held b began=", "merge b index=", "merge b result=",
	} {
		h := historyOf(t, "result a;;"+line+"; result c")
		if got := keys(t, h); got != "a" || len(h.Damage) != 1 || !strings.Contains(h.Damage[0], "/run/journal.jsonl is damaged at line 4") {
			t.Errorf("%s: entries %q, damage %q", line, got, h.Damage)
		}
	}
}

func TestATornLastLine(t *testing.T) {
	line := lineOf("result b")
	for length := range len(line) {
		dir, want := stored(t, "result a"), "a"
		if length == len(line)-1 {
			want = "ab" // only the line's end is missing
		}
		must(t, dir.Disk.Append(dir.File(store.JournalFile), line[:length], false))
		var h History
		must(t, h.Extend(dir, "wf_test", false))
		if got := keys(t, &h); got != want || h.Damage != nil {
			t.Errorf("%s: entries %q, damage %q", line[:length], got, h.Damage)
		}
	}
}

func TestAnEndlessLineIsDamage(t *testing.T) {
	dir := stored(t, "result a")
	endless := store.Dir{Path: dir.Path, Disk: func(op hostabi.FileOp) hostabi.FileResult {
		data := make([]byte, op.Length)
		copy(data, dir.Disk(op).Data)
		return hostabi.FileResult{Data: data}
	}}
	var h History
	must(t, h.Extend(endless, "wf_test", false))
	if got := keys(t, &h); got != "a" || !strings.Contains(fmt.Sprint(h.Damage), "damaged at line 3") {
		t.Errorf("entries %q, damage %q", got, h.Damage)
	}
}

func TestTheStateOfAJournal(t *testing.T) {
	for _, c := range []struct {
		name          string
		dir           store.Dir
		intact, empty bool
		damage, err   string
	}{
		{"new", stored(t, ""), true, true, "", ""},
		{"with a start", stored(t, "start a"), true, false, "", ""},
		{"with a result", stored(t, "result a"), true, false, "", ""},
		{"damaged", stored(t, "garbage"), false, false, "damaged at line 2", ""},
		{"missing", newDir(), false, false, "is missing", ""},
		{"newer", stored(t, "run a format=3"), false, false, "", "format version 3"},
		{"newer, and of another shape", stored(t, "run a format=3 began=[]"), false, false, "", "format version 3"},
		{"unreadable", failing(stored(t, ""), hostabi.FileRead), false, false, "", "EIO"},
		{"with an unreadable merge", failing(stored(t, "merge a"), hostabi.FileList), false, false, "", "EIO"},
	} {
		var h History
		err := h.Extend(c.dir, "wf_test", false)
		damage := strings.Join(h.Damage, "")
		if (err != nil) != (c.err != "") || !strings.Contains(fmt.Sprint(err), c.err) || (damage != "") != (c.damage != "") || !strings.Contains(damage, c.damage) {
			t.Errorf("%s: error %v, damage %q", c.name, err, damage)
		}
		if intact, empty := Intact(c.dir), Empty(c.dir); intact != c.intact || empty != c.empty {
			t.Errorf("%s: intact %v, empty %v", c.name, intact, empty)
		}
	}
}

func TestValue(t *testing.T) {
	const unread = "the journal of run wf_test could not be read: "
	const size = len(`"a done"`)
	for _, c := range []struct {
		name     string
		resident int    // bytes that earlier results take
		later    string // the journal when the value is asked for
		want     string
	}{
		{"it is held in memory", maxResident - 2*size, "", `"b done"`},
		{"or read again once there is no room", maxResident - size, "result a; result b", `"b done"`},
		{"where another call's result is refused", maxResident - size, "result a; result c", unread + "it has changed"},
		{"and so is the lack of one", maxResident, `result a; result b result= label="bb-done"`, unread + "it has changed"},
		{"and a file that is cut short", maxResident, "result a", unread + "unexpected end of JSON input"},
	} {
		dir, h := stored(t, "result a; result b"), History{resident: c.resident}
		must(t, h.Extend(dir, "wf_test", false))
		later, err := stored(t, c.later).Disk.Read(dir.File(store.JournalFile), 1<<20)
		must(t, err)
		must(t, dir.Disk.Write(dir.File(store.JournalFile), later))
		got, err := h.Entries[1].Value()
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}

func TestAResultThatIsReplacedMakesRoom(t *testing.T) {
	if h := historyOf(t, "result a | result a from=0 | result a from=0"); h.resident != len(`"a done"`) {
		t.Errorf("%d bytes are counted", h.resident)
	}
}

// withMerges reads a run whose merges, by index, are in these states.
func withMerges(t *testing.T, lines string, states ...store.MergeState) *History {
	dir := stored(t, lines)
	for index, state := range states {
		must(t, dir.Disk.Mkdir(dir.Merge(index).Path))
		must(t, dir.Disk.Write(dir.Merge(index).Plan(state), nil))
	}
	var h History
	must(t, h.Extend(dir, "wf_test", false))
	return &h
}

func TestAMergeIsDecidedByItsOwnRecord(t *testing.T) {
	for _, c := range []struct {
		lines           string
		state           store.MergeState
		entries, script string
		unsettled       bool
	}{
		{"start a; merge a edited", store.MergeLanded, "a", "a:reused", false},
		{"merge a edited; result a edited", store.MergeLanded, "a", "a:reused", false},
		{"merge a edited; result b", store.MergeLanded, "ba", "b:reused a:reused", false},
		{"merge a edited; result a failed; result b failed", store.MergeLanded, "_ba", "a:reused b:failed", false},
		{"start a; merge a", store.MergeNone, "", "a:unfinished", false},
		{"start a; merge a", store.MergePlanned, "", "a:unfinished", false},
		{"start a; merge a", store.MergeReversed, "", "a:unfinished", false},
		{"start a; merge a", store.MergeOpen, "", "a:unfinished", true},
		{"start a; merge a", store.MergeReversing, "", "a:unfinished", true},
		{"merge a; result a failed", store.MergeStuck, "a", "a:failed", true},
	} {
		t.Run(c.lines+" "+string(c.state), func(t *testing.T) {
			h, plan := withMerges(t, c.lines, c.state), ""
			if c.unsettled {
				plan = "/run/merges/0/" + string(c.state) + ".json"
			}
			if got := keys(t, h); got != c.entries || h.Damage != nil {
				t.Errorf("entries %q, damage %q", got, h.Damage)
			}
			r := h.Replay(Safe)
			if play(t, r, c.script); r.unsettledPlan(idOf("a")) != plan || r.HasLeftovers() != c.unsettled {
				t.Errorf("unsettled %q, leftovers %v", r.unsettledPlan(idOf("a")), r.HasLeftovers())
			}
		})
	}
}

func TestOpenMerges(t *testing.T) {
	h := withMerges(t, "merge e; merge d; merge c; merge b; merge a", store.MergeOpen, store.MergeStuck, store.MergeReversing, store.MergeLanded, store.MergeOpen)
	must(t, h.Extend(stored(t, ""), "wf_next", true))
	var got []string
	for _, merge := range h.OpenMerges() {
		got = append(got, merge.Path)
	}
	if fmt.Sprint(got) != "[/run/merges/0 /run/merges/2 /run/merges/4]" {
		t.Errorf("got %v", got)
	}
}
