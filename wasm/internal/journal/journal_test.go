package journal

import (
	"encoding/json"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// idOf reads "a" as the first call with that key, and "a#2" as the second.
func idOf(call string) ID {
	key, number, _ := strings.Cut(call, "#")
	occurrence, _ := strconv.Atoi(number)
	return ID{key, max(occurrence, 1)}
}

// indexOf gives the call "a" the index 0, "b" 1, and so on.
func indexOf(call string) int { return int(call[0] - 'a') }

// lineOf reads a line such as "result b began=1 wrote": its type, its call, and fields, of which a bare one is true.
// Unless they say otherwise, the call began at 0 and completed with "<call> done". Other text stands for itself.
func lineOf(text string) []byte {
	words := strings.Fields(text)
	if len(words) < 2 {
		return []byte(strings.TrimSpace(text) + "\n")
	}
	call := words[1]
	fields := map[string]any{
		"type": words[0], "key": idOf(call).Key, "occurrence": idOf(call).Occurrence, "index": indexOf(call),
		"began": 0, "status": "completed", "result": call + " done", "sessionID": "ses_" + call,
	}
	for _, word := range words[2:] {
		switch name, value, given := strings.Cut(word, "="); {
		case word == "failed":
			fields["status"] = hostabi.AgentFailed
			delete(fields, "result")
		case !given:
			fields[name] = true
		case value == "":
			delete(fields, name)
		default:
			fields[name] = json.RawMessage(value)
		}
	}
	return store.Encode(fields)
}

func newDir() store.Dir { return store.Dir{Disk: machine.NewMemory("/run").File, Path: "/run"} }

// stored gives a run whose journal has these lines, which ";" separates, after its first.
func stored(t *testing.T, lines string) store.Dir {
	dir := newDir()
	_, err := Create(dir, "wf_test")
	must(t, err)
	return withLines(t, dir, lines)
}

func withLines(t *testing.T, dir store.Dir, lines string) store.Dir {
	for line := range strings.SplitSeq(lines, ";") {
		must(t, dir.Disk.Append(dir.File(store.JournalFile), lineOf(line), false))
	}
	return dir
}

// historyOf reads a chain of runs, which "|" separates. One that ends in "." has completed.
func historyOf(t *testing.T, chain string) *History {
	var history History
	for i, run := range strings.Split(chain, "|") {
		lines, completed := strings.CutSuffix(strings.TrimSpace(run), ".")
		must(t, history.Extend(stored(t, lines), "wf_"+strconv.Itoa(i), completed))
	}
	return &history
}

// failing gives the same run on a disk where one kind of operation fails.
func failing(dir store.Dir, verb hostabi.FileVerb) store.Dir {
	return store.Dir{Path: dir.Path, Disk: func(op hostabi.FileOp) hostabi.FileResult {
		if op.Verb == verb {
			return machine.Failure(op, syscall.EIO)
		}
		return dir.Disk(op)
	}}
}

func TestWriter(t *testing.T) {
	for _, c := range []struct {
		name, steps     string // a step is the type of a line to add, "flush" or "sync"
		written, synced int    // lines, after the first
		operations      int
	}{
		{"the first line is durable", "", 0, 0, 0},
		{"a line waits for a flush", "result", 0, 0, 0},
		{"a flush need not sync", "start flush", 1, 0, 1},
		{"a sync covers earlier lines", "start flush result sync", 2, 2, 2},
		{"even when no line is new", "start flush sync", 1, 1, 2},
		{"with nothing new there is nothing to do", "flush sync result sync flush sync", 1, 1, 1},
		{"a line is written once", "start flush flush edit flush", 2, 0, 2},
		{"timers alone wait", "timer flush timer flush", 0, 0, 0},
		{"for the next line", "timer flush start timer flush", 3, 0, 1},
		{"or for a sync", "timer sync", 1, 1, 1},
		{"or until there are many", strings.Repeat("timer ", 4000) + "flush", 4000, 0, 1},
	} {
		memory, operations := machine.NewMemory("/run"), 0
		dir := store.Dir{Path: "/run", Disk: func(op hostabi.FileOp) hostabi.FileResult {
			operations++
			return memory.File(op)
		}}
		w, err := Create(dir, "wf_test")
		must(t, err)
		operations = 0
		for step := range strings.FieldsSeq(c.steps) {
			if step == "flush" || step == "sync" {
				must(t, w.Flush(step == "sync"))
			} else {
				w.Add(Line{Type: step})
			}
		}
		if operations != c.operations {
			t.Errorf("%s: %d operations, want %d", c.name, operations, c.operations)
		}
		data, err := dir.Disk.Read("/run/journal.jsonl", 1<<20)
		must(t, err)
		written, synced := strings.Count(string(data), "\n")-1, strings.Count(string(memory.Durable("/run/journal.jsonl")), "\n")-1
		if written != c.written || synced != c.synced || !strings.HasPrefix(string(data), `{"type":"run","format":2,"runId":"wf_test"}`) {
			t.Errorf("%s: %d lines are written and %d synced, want %d and %d:\n%.200s", c.name, written, synced, c.written, c.synced, data)
		}
	}
}

func TestNothingIsWrittenAfterAFailure(t *testing.T) {
	appends := 0
	w, err := Create(store.Dir{Disk: func(op hostabi.FileOp) hostabi.FileResult {
		if appends++; appends == 2 {
			return machine.Failure(op, syscall.ENOSPC)
		}
		return hostabi.FileResult{}
	}}, "wf_test")
	must(t, err)
	for _, sync := range []bool{false, true, false} {
		w.Add(Line{Type: TypeStart})
		if err := w.Flush(sync); err == nil || !strings.Contains(err.Error(), "the journal could not be written: ENOSPC") {
			t.Errorf("the flush gives %v", err)
		}
	}
	if appends != 2 || len(w.buffer) > 0 {
		t.Errorf("%d appends, and %d bytes are kept for another", appends, len(w.buffer))
	}
}

// Journals store these sums, so they can never change.
func TestSum(t *testing.T) {
	const fnv = 0xe40c292c // of "a"
	for call, want := range map[string]uint32{"a": fnv * 3 % (1 << 32), "a#2": fnv * 5 % (1 << 32)} {
		if got := idOf(call).Sum(); got != want {
			t.Errorf("%s has the sum %#x, want %#x", call, got, want)
		}
	}
}
