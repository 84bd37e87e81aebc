package store

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"syscall"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

// files is the content of a data directory, by path.
type files map[string]string

// processes are the start times of those that run, by pid.
var processes = map[int]string{1: "monday", 2: "tuesday", 3: "?"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func storeOf(t *testing.T, content files) (Store, *machine.Memory) {
	memory := machine.NewMemory("/data")
	s := Store{Root: "/data", Disk: func(op hostabi.FileOp) hostabi.FileResult {
		if op.Verb == hostabi.FileProcess {
			return hostabi.FileResult{Text: processes[op.PID]}
		}
		return memory.File(op)
	}}
	for name, text := range content {
		must(t, s.Disk.Mkdir(path.Dir("/data/"+name)))
		must(t, s.Disk.Write("/data/"+name, []byte(text)))
	}
	must(t, s.Disk.SyncDir("/data"))
	return s, memory
}

// runDir gives the run s/wf_1, with these files.
func runDir(t *testing.T, content files) Dir {
	inRun := files{"s/wf_1/script.js": ""}
	for name, text := range content {
		inRun["s/wf_1/"+name] = text
	}
	s, _ := storeOf(t, inRun)
	return s.Dir("s", "wf_1")
}

// failing gives the same store on a disk where the chosen operations fail.
func failing(s Store, chosen func(hostabi.FileOp) bool) Store {
	return Store{Root: s.Root, Disk: func(op hostabi.FileOp) hostabi.FileResult {
		if chosen(op) {
			return machine.Failure(op, syscall.EIO)
		}
		return s.Disk(op)
	}}
}

func record(id string) string { return `{"format":2,"runId":"` + id + `","status":"completed"}` }

func TestReadingARun(t *testing.T) {
	owned := func(status string, pid int, started string) string {
		return fmt.Sprintf(`{"status":%q,"owner":{"pid":%d,"started":%q}}`, status, pid, started)
	}
	for _, c := range []struct {
		name  string
		files files
		want  string // the start of its status and reason, or a part of the error
	}{
		{"a live owner", files{RunFile: owned("running", 1, "monday")}, "running: "},
		{"a dead owner", files{RunFile: owned("running", 9, "monday")}, "interrupted: the process that ran it ended"},
		{"of a paused run", files{RunFile: owned("paused", 9, "monday")}, "interrupted: the process"},
		{"of a run that has ended", files{RunFile: owned("failed", 9, "monday"), EndedFile: ""}, "failed: "},
		{"a pid that was reused", files{RunFile: owned("running", 2, "monday")}, "interrupted: the process"},
		{"no start time now", files{RunFile: owned("running", 3, "monday")}, "running: "},
		{"no start time then", files{RunFile: owned("running", 1, "?")}, "running: "},
		{"and no process", files{RunFile: owned("running", 9, "?")}, "interrupted: the process"},
		{"an end that could not be recorded", files{RunFile: owned("running", 1, "monday"), EndedFile: ""}, "interrupted: it has ended"},
		{"format 1, with a byte order mark", files{RunFile: "\ufeff" + `{"format":1,"status":"stopped"}`}, "stopped: "},
		{"a newer format", files{RunFile: `{"format":3}`}, "run.json has format version 3"},
		{"of another shape", files{RunFile: `{"status":[],"format":3}`}, "run.json has format version 3"},
		{"a torn record", files{RunFile: `{"format":2,`}, "run.json is damaged"},
		{"no record", nil, ErrNotFound.Error()},
	} {
		run, err := runDir(t, c.files).Run()
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(run.Status, ": ", run.Reason)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

var threeSessions = files{
	"a/wf_1/run.json": record("wf_1"), "a/wf_4/run.json": record("wf_4"), "a/wf_5/script.js": "", "a/notes/run.json": record("notes"),
	"b/wf_2/run.json": record("wf_2"), "b/wf_3/run.json": "damaged", "not.a.session/wf_6/run.json": record("wf_6"), "cache": "",
}

func TestFind(t *testing.T) {
	s, _ := storeOf(t, threeSessions)
	for id, want := range map[string]string{"wf_1": "/data/a/wf_1", "wf_2": "/data/b/wf_2", "wf_5": "", "wf_6": "", "notes": "", "../b/wf_2": "", "wf_1/": "", "": ""} {
		if dir, run, err := s.Find(id); dir.Path != want || errors.Is(err, ErrNotFound) != (want == "") || want != "" && run.RunID != id {
			t.Errorf("%q is in %q, with %v", id, dir.Path, err)
		}
	}
	unlisted := failing(s, func(op hostabi.FileOp) bool { return op.Verb == hostabi.FileList })
	for id, s := range map[string]Store{"wf_3": s, "wf_1": unlisted} {
		if _, _, err := s.Find(id); err == nil || errors.Is(err, ErrNotFound) {
			t.Errorf("%s cannot be read, and gives %v", id, err)
		}
	}
}

func TestListIsNewestFirst(t *testing.T) {
	s, _ := storeOf(t, threeSessions)
	for session, want := range map[string]string{"": "wf_4 wf_3! wf_2 wf_1", "a": "wf_4 wf_1", "unknown": ""} {
		runs, err := s.List(session)
		must(t, err)
		var got []string
		for entry := range runs {
			if entry.Err != nil {
				entry.ID += "!"
			}
			got = append(got, entry.ID)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("session %q has %v, want %s", session, got, want)
		}
	}
}

func TestListReadsOnlyAsFarAsItIsAsked(t *testing.T) {
	s, _ := storeOf(t, threeSessions)
	runs, err := failing(s, func(op hostabi.FileOp) bool {
		if op.Verb == hostabi.FileRead && op.Path < "/data/a/wf_4" {
			t.Errorf("%s is read", op.Path)
		}
		return op.Path == "/data/b"
	}).List("")
	if err == nil {
		t.Error("a session that cannot be listed is not reported")
	}
	first := ""
	for entry := range runs {
		first = entry.ID
		break
	}
	if first != "wf_4" {
		t.Errorf("the first is %q", first)
	}
}

func TestAnEndOutlastsAFullDisk(t *testing.T) {
	for full, want := range map[bool]hostabi.RunStatus{false: hostabi.RunCompleted, true: hostabi.RunInterrupted} {
		s, _ := storeOf(t, files{"s/wf_1/script.js": ""})
		dir, run := s.Dir("s", "wf_1"), &Run{Owner: Self(s.Disk, 1), RunView: hostabi.RunView{Status: hostabi.RunRunning}}
		must(t, dir.SaveRun(run))
		run.Status = hostabi.RunCompleted
		failed := failing(s, func(op hostabi.FileOp) bool { return full && len(op.Data) > 0 }).Dir("s", "wf_1").SaveEnd(run)
		read, err := dir.Run()
		must(t, err)
		if read.Status != want || (failed != nil) != full || s.Disk.Exists(dir.File(EndedFile)) != full {
			t.Errorf("full %v: the run is %s, after %v", full, read.Status, failed)
		}
	}
}

func TestAnAgentsRecordHoldsAnyResultThatAScriptCanGet(t *testing.T) {
	dir := runDir(t, files{"agents/other": ""})
	for depth, fits := range map[int]bool{1: true, hostabi.MaxJSONDepth: true, hostabi.MaxJSONDepth + 2: false} {
		result := strings.Repeat("[", depth) + `"<a> & b"` + strings.Repeat("]", depth)
		must(t, dir.SaveAgent(&Agent{Index: depth, Result: []byte(result)}))
		if agent, err := dir.Agent(depth); (err == nil) != fits || fits && string(agent.Result) != result {
			t.Errorf("%d deep: got %.40s, %v", depth, agent.Result, err)
		}
	}
}

func TestValue(t *testing.T) {
	dir := runDir(t, files{ArgsFile: "\ufeff {\"z\": 1, \"a\": 2}\r\n"})
	for name, want := range map[string]string{ArgsFile: `{"z": 1, "a": 2}`, ResultFile: ""} {
		if got, err := dir.Value(name); got != want || err != nil {
			t.Errorf("%s is %q, %v", name, got, err)
		}
	}
}

func TestOutlived(t *testing.T) {
	s, _ := storeOf(t, nil)
	self := Holder{Owner{1, "monday"}, "second"}
	for other, want := range map[Holder]bool{
		self:                           false,
		{Owner{1, "monday"}, "first"}:  true,
		{Owner{2, "tuesday"}, "first"}: false,
		{Owner{2, "sunday"}, "second"}: true,
		{Owner{9, "monday"}, "second"}: true,
	} {
		if got := self.Outlived(other, s.Disk); got != want {
			t.Errorf("%v is gone: %v", other, got)
		}
	}
}

func TestUsage(t *testing.T) {
	usage := UsageOf(hostabi.Usage{Input: 1, Output: 2, Reasoning: 4, CacheRead: 8, CacheWrite: 16, NanoUSD: 250_000_000})
	usage.Add(usage)
	const want = `{"input":2,"output":4,"reasoning":8,"cacheRead":16,"cacheWrite":32,"cost":0.5}` + "\n"
	if got := string(Encode(usage)); got != want || usage.Spend() != (hostabi.Spend{Tokens: 62, Cost: 0.5}) {
		t.Errorf("got %s and %+v", got, usage.Spend())
	}
}
