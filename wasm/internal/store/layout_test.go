package store

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

func TestPaths(t *testing.T) {
	s := Store{Root: "/data"}
	dir := s.Dir("ses_a-1", "wf_1")
	for _, c := range [][2]string{
		{dir.File(JournalFile), "/data/ses_a-1/wf_1/journal.jsonl"},
		{dir.Kept(3), "/data/ses_a-1/wf_1/kept/3"},
		{dir.Merge(3).Plan(MergeOpen), "/data/ses_a-1/wf_1/merges/3/open.json"},
		{dir.Merge(3).Old(), "/data/ses_a-1/wf_1/merges/3/old"},
		{dir.Merge(3).New(), "/data/ses_a-1/wf_1/merges/3/new"},
		{s.Dir(DrySession, "wf_1").Path, "/data/dry-run/wf_1"},
		{s.SessionDir(`../a\b`), "/data/___a_b"},
		{s.Worktree("wf_1", 3), "/data/worktrees/wf_1-3"},
		{s.Isolation(), "/data/isolation"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestListingsLeaveOutWhatIsNotTheirs(t *testing.T) {
	s, _ := storeOf(t, files{
		"worktrees/wf_1-0/a": "", "worktrees/wf_1-2/a": "", "worktrees/wf_12-0/a": "",
		"s/wf_1/agents/10.json": "", "s/wf_1/agents/2.json": "", "s/wf_1/agents/0.json": "",
		"s/wf_1/agents/-1.json": "", "s/wf_1/agents/999999999.json": "", "s/wf_1/agents/3.json.tmp": "",
		"active/wf_1.json": `{"runId":"wf_1"}`, "active/wf_2.json": `{"runId":"wf_2"`, "active/wf_3.json": `{"runId":"wf_3","format":3}`,
		"active/wf_4.json.tmp": `{"runId":"wf_4"}`,
	})
	for _, c := range []struct{ got, want any }{
		{s.Worktrees("wf_1"), []string{"/data/worktrees/wf_1-0", "/data/worktrees/wf_1-2"}},
		{s.Dir("s", "wf_1").AgentIndexes(), []int{0, 2, 10}},
		{s.Markers(), []Marker{{RunID: "wf_1"}}},
	} {
		if fmt.Sprint(c.got) != fmt.Sprint(c.want) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}

func TestWhatOutlastsALossOfPower(t *testing.T) {
	next := &Run{RunView: hostabi.RunView{RunID: "wf_2", ParentSessionID: "s"}}
	for _, c := range []struct {
		write      func(Store, Dir) error
		file, want string
	}{
		{func(s Store, _ Dir) error { return s.Dir("t", "wf_2").Create([]byte("return 1"), "") }, "t/wf_2/script.js", "return 1"},
		{func(s Store, _ Dir) error { return s.Dir("t", "wf_2").Create(nil, "[1]") }, "t/wf_2/args.json", "[1]"},
		{func(_ Store, d Dir) error { return d.SaveRun(next) }, "s/wf_1/run.json", string(Encode(next))},
		{func(_ Store, d Dir) error { return d.SaveNotice(Notice{Text: "<a>"}) }, "s/wf_1/notification.json", `{"format":2,"summary":"","text":"<a>"}` + "\n"},
		{func(_ Store, d Dir) error { return d.AddRecovered("one\nline") }, "s/wf_1/recovered.txt", "one line\n"},
		{func(s Store, d Dir) error { return s.SetSuccessor(d, next) }, "s/wf_1/resumed-by.json", `{"format":2,"runId":"wf_2","sessionID":"s"}` + "\n"},
		{func(s Store, d Dir) error {
			return errors.Join(s.Disk.Write(d.File("resumed-by.json"), []byte("another's claim")), s.SyncSuccessor(d))
		}, "s/wf_1/resumed-by.json", "another's claim"},
		{func(s Store, _ Dir) error {
			return s.Mark(Marker{RunID: "wf_1", Session: "s", Owner: Owner{1, "monday"}})
		},
			"active/wf_1.json", `{"format":2,"runId":"wf_1","sessionID":"s","owner":{"pid":1,"started":"monday"}}` + "\n"},
	} {
		for seed := range uint64(10) {
			s, memory := storeOf(t, files{"s/wf_1/script.js": ""})
			must(t, c.write(s, s.Dir("s", "wf_1")))
			memory.LosePower(rand.New(rand.NewPCG(seed, 0)))
			if got, err := s.Disk.Read("/data/"+c.file, 1<<20); string(got) != c.want {
				t.Errorf("seed %d: %s holds %q, %v", seed, c.file, got, err)
			}
		}
	}
}

func TestCreate(t *testing.T) {
	s, _ := storeOf(t, nil)
	dir := s.Dir("s", "wf_1")
	must(t, dir.Create([]byte("return 1"), ""))
	if names, _ := s.Disk.List(dir.Path); fmt.Sprint(names) != "[agents script.js]" {
		t.Errorf("a run without args starts with %v", names)
	}
	if err := dir.Create([]byte("return 2"), ""); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second run of that ID gives %v", err)
	}
}

func TestWhatIsStoredIsReadBack(t *testing.T) {
	s, _ := storeOf(t, files{"s/wf_1/script.js": ""})
	dir := s.Dir("s", "wf_1")
	must(t, errors.Join(dir.SaveNotice(Notice{Summary: "short", Text: "long"}), dir.AddRecovered("one note"), dir.AddRecovered("another")))
	must(t, errors.Join(s.Mark(Marker{RunID: "wf_1"}), s.Mark(Marker{RunID: "wf_2", Host: 1}), s.Unmark("wf_1")))
	if notice, err := dir.Notice(); notice != (Notice{Format, "short", "long"}) {
		t.Errorf("the notice is %+v, %v", notice, err)
	}
	if notes := strings.Join(dir.Recovered(), "|"); notes != "one note|another" {
		t.Errorf("the notes are %s", notes)
	}
	if markers := s.Markers(); len(markers) != 1 || markers[0] != (Marker{Format: Format, RunID: "wf_2", Host: 1}) {
		t.Errorf("the markers are %+v", markers)
	}
}

func TestARunHasOneSuccessor(t *testing.T) {
	for _, c := range []struct {
		name, claim string
		taken       bool
		want        string // the successor afterwards, or a part of the error
	}{
		{"the first claim stands", "", false, "wf_new"},
		{"a second is refused", `{"runId":"wf_old","sessionID":"t"}`, true, "wf_old"},
		{"unless the first run was deleted", `{"runId":"wf_gone","sessionID":"t"}`, false, "wf_new"},
		{"or its claim is torn", `{"runId":"wf_o`, false, "wf_new"},
		{"a damaged run keeps its claim", `{"runId":"wf_bad","sessionID":"t"}`, true, "is damaged"},
		{"and so does a newer Weft", `{"format":3}`, true, "format version 3"},
	} {
		content := files{"s/wf_1/script.js": "", "t/wf_old/run.json": record("wf_old"), "t/wf_new/run.json": record("wf_new"), "t/wf_bad/run.json": "{"}
		if c.claim != "" {
			content["s/wf_1/resumed-by.json"] = c.claim
		}
		s, _ := storeOf(t, content)
		dir := s.Dir("s", "wf_1")
		refused := s.SetSuccessor(dir, &Run{RunView: hostabi.RunView{RunID: "wf_new", ParentSessionID: "t"}})
		_, next, err := s.Successor(dir)
		got := fmt.Sprint(err)
		if err == nil {
			got = next.RunID
		}
		if errors.Is(refused, fs.ErrExist) != c.taken || !c.taken && refused != nil || !strings.Contains(got, c.want) {
			t.Errorf("%s: the claim gives %v, and the successor is %s", c.name, refused, got)
		}
	}
}

func TestAnUnreadableClaimIsNotAMissingOne(t *testing.T) {
	s, _ := storeOf(t, files{"s/wf_1/script.js": ""})
	for _, unreadable := range []bool{false, true} {
		s := failing(s, func(hostabi.FileOp) bool { return unreadable })
		if _, _, err := s.Successor(s.Dir("s", "wf_1")); err == nil || errors.Is(err, ErrNotFound) == unreadable {
			t.Errorf("unreadable %v: got %v", unreadable, err)
		}
	}
}

func TestNoOrderIsTakenTwice(t *testing.T) {
	s, _ := storeOf(t, files{
		"inbox/wf_1": "", "inbox/wf_2": "",
		"s/wf_1/inbox/1.json": "\ufeff{}", "s/wf_1/inbox/2.json": "stuck", "s/wf_1/inbox/3.json": strings.Repeat("x", 1<<17), "s/wf_1/inbox/0.reply": "",
	})
	dir, stuck := s.Dir("s", "wf_1"), failing(s, func(op hostabi.FileOp) bool {
		return op.Verb == hostabi.FileRemove && strings.HasSuffix(op.Path, "2.json")
	})
	for i, c := range []struct {
		store Store
		want  string
	}{
		{stuck, "[{{} /data/s/wf_1/inbox/1.reply} { /data/s/wf_1/inbox/3.reply}]"},
		{s, "[{stuck /data/s/wf_1/inbox/2.reply}]"},
		{s, "[]"},
	} {
		if got := fmt.Sprint(c.store.TakeOrders(dir, "wf_1")); got != c.want || fmt.Sprint(s.RunsWithOrders()) != "[wf_2]" {
			t.Errorf("take %d gives %.200s, and leaves news for %v", i, got, s.RunsWithOrders())
		}
	}
}

func TestMergeState(t *testing.T) {
	for state, unsettled := range map[MergeState]bool{
		"": false, "planned": false, "open": true, "reversing": true, "landed": false, "reversed": false, "stuck": true,
	} {
		got, err := runDir(t, files{"merges/0/" + string(state) + ".json": "", "merges/0/notes.txt": ""}).Merge(0).State()
		if got != state || got.Unsettled() != unsettled || err != nil {
			t.Errorf("%q is read as %q, unsettled %v, %v", state, got, got.Unsettled(), err)
		}
	}
}
