package prune_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/engine/prune"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// rig has an old line of three runs, in two sessions. Their journals name the sessions "one", "two" and "main".
type rig struct {
	*hosttest.Host
	newest store.Dir
}

func newRig(t *testing.T) *rig {
	r := &rig{Host: hosttest.New(t, hostabi.Open{Options: `{"keepDays": 1}`})}
	from := ""
	for _, fields := range [][3]string{{"wf_a", "main", "one"}, {"wf_b", "other", "two"}, {"wf_c", "main", "main"}} {
		record := stopped(fields[0], fields[1], from)
		dir := r.StoreRun(*record, "", "key")
		r.Write(dir.File(store.JournalFile), `{"type":"start","sessionID":"`+fields[2]+`"}`)
		r.Write(dir.File(store.FeedFile), "\n")
		r.Write(r.At.Store.Root+"/threads/"+fields[0]+"-0.json", "{}")
		if from != "" && r.At.Store.SetSuccessor(r.newest, record) != nil {
			t.Fatal("no claim")
		}
		from, r.newest = fields[0], dir
	}
	return r
}

func stopped(id, session, from string) *store.Run {
	return &store.Run{RunView: hostabi.RunView{RunID: id, ParentSessionID: session, ResumedFrom: from, Status: hostabi.RunStopped, EndedAt: 1}}
}

// start gives the sessions that a start asks to have removed.
func (r *rig) start(replies map[string]hostabi.Reply) (asked string) {
	prune.AtStart(r.At, workspace.Open(r.At), func(string) bool { return false })
	r.Sleep(2000)
	for effects := r.Take("Remove"); len(effects) > 0; effects = r.Take("Remove") {
		asked += " " + effects[0].Remove.Session
		r.Reply(effects[0], replies[effects[0].Remove.Session])
	}
	return strings.TrimSpace(asked)
}

func (r *rig) listed() (ids string) {
	entries, _ := r.At.Store.List("")
	for entry := range entries {
		ids += strings.TrimPrefix(entry.ID, store.RunIDPrefix)
	}
	return ids
}

func (r *rig) files(path string) (files []string) {
	if found, _ := r.At.Disk.Stat(path); found.Kind == hostabi.KindFile {
		return []string{path}
	}
	names, _ := r.At.Disk.List(path)
	for _, name := range names {
		files = append(files, r.files(path+"/"+name)...)
	}
	return files
}

var reads = []hostabi.FileVerb{hostabi.FileRead, hostabi.FileList, hostabi.FileStat, hostabi.FileRealPath, hostabi.FileReadLink}

func TestAKillAtAnyWriteLeavesAllOfALineOrNone(t *testing.T) {
	for killAt, killed := 0, true; killed; killAt++ {
		r, writes := newRig(t), 0
		r.At.Process.Owner.PID++ // which is dead
		r.Fails = func(op hostabi.FileOp) bool {
			if slices.Contains(reads, op.Verb) {
				return false
			}
			writes++
			return writes > killAt
		}
		asked := r.start(nil)
		r.Fails, killed = nil, writes > killAt
		r.At.Process.Owner.PID--
		listed := r.listed()
		_, _, err := r.At.Store.Find("wf_c")
		if listed != "cba" && listed != "" || (err == nil) != (listed != "") || listed != "" && asked != "" {
			t.Fatalf("write %d: runs %q, sessions %q, %v", killAt, listed, asked, err)
		}
		if listed == "" {
			r.At.Options.KeepDays = 0 // any start finishes it
			if err := r.At.Store.SetSuccessor(r.newest, stopped("wf_d", "main", "wf_c")); !errors.Is(err, store.ErrPruned) {
				t.Fatalf("write %d: a resume got %v", killAt, err)
			}
		}
		r.Mentions(asked+r.start(nil), "one two", "!main")
		if left := r.files(r.At.Store.Root); len(left) > 0 {
			t.Fatalf("write %d: left %v", killAt, left)
		}
	}
}

func TestAResumeAtAnyMomentEitherKeepsTheLineOrIsRefused(t *testing.T) {
	outcomes := map[bool]int{}
	for resumeAt, reached := 1, true; reached; resumeAt++ {
		r, ops := newRig(t), 0
		var err error
		r.Fails = func(hostabi.FileOp) bool {
			ops++
			if ops == resumeAt {
				next := stopped("wf_d", "third", "wf_c")
				next.Status, next.Owner = hostabi.RunRunning, r.At.Process.Owner
				dir := r.StoreRun(*next, "")
				err = r.At.Store.SetSuccessor(r.newest, next)
				if err != nil {
					_ = r.At.Disk.Remove(dir.Path)
				}
			}
			return false
		}
		asked := r.start(nil)
		r.Fails, reached = nil, ops >= resumeAt
		if listed := r.listed(); reached && (err == nil && listed+asked != "dcba" || err != nil && (listed != "" || !errors.Is(err, store.ErrPruned))) {
			t.Fatalf("operation %d: runs %q, sessions %q, %v", resumeAt, listed, asked, err)
		}
		outcomes[err == nil]++
	}
	if outcomes[true] < 2 || outcomes[false] < 2 {
		t.Errorf("outcomes: %v", outcomes)
	}
}

func TestAFullDiskMakesRoomForThePlan(t *testing.T) {
	r := newRig(t)
	r.Fails = func(op hostabi.FileOp) bool { return len(op.Data) > 0 && r.Read(r.newest.File(store.FeedFile)) != "" }
	if asked := r.start(nil); asked != "one two" || r.listed() != "" {
		t.Errorf("sessions %q, runs %q", asked, r.listed())
	}
}

func TestASessionWaitsForItsOwnHost(t *testing.T) {
	r := newRig(t)
	missing, broken := hostabi.Reply{Missing: true}, hostabi.Reply{Error: "busy"}
	for _, start := range []struct {
		family  int
		replies map[string]hostabi.Reply
		want    string
	}{
		{2, map[string]hostabi.Reply{"one": broken, "two": missing}, "one two"},
		{2, map[string]hostabi.Reply{"two": missing}, "one two"},
		{2, nil, ""},
		{1, map[string]hostabi.Reply{"two": missing}, "two"},
		{1, nil, ""},
	} {
		r.At.Traits.Family = start.family
		if asked := r.start(start.replies); asked != start.want {
			t.Fatalf("%+v: asked for %q", start, asked)
		}
	}
	r.Sleep(91 * 24 * 3600_000)
	r.start(map[string]hostabi.Reply{"two": missing})
	if left := r.files(r.At.Store.Root); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestAStartWithNothingToDoListsOneFolder(t *testing.T) {
	r, ops := newRig(t), 0
	r.At.Options.KeepDays = 0
	r.Fails = func(hostabi.FileOp) bool { ops++; return false }
	if r.start(nil); ops != 1 {
		t.Errorf("%d operations", ops)
	}
}
