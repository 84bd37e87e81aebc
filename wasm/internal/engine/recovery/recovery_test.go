package recovery_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/engine/notify"
	"github.com/opencode-weft/weft/wasm/internal/engine/recovery"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const dayMs = 24 * 3600_000

// left is a run that was never reported. At first its process has died with one agent finished, and one in the session "child".
type left struct {
	*hosttest.Host
	record store.Run
	marker store.Marker
	inHand bool
	then   func(store.Dir) error // changes its files
}

func (l *left) endedDaysAgo(days int64) {
	l.record.Status, l.record.EndedAt = hostabi.RunCompleted, l.At.Loop.Now()-days*dayMs
	l.then = func(dir store.Dir) error { return dir.SaveNotice(store.Notice{Text: "as stored"}) }
}

func (l *left) resumed(dir store.Dir) error {
	next := store.Run{RunView: hostabi.RunView{RunID: "wf_b", ParentSessionID: "main", ResumedFrom: "wf_a"}}
	l.StoreRun(next, "")
	return l.At.Store.SetSuccessor(dir, &next)
}

// recoverRun says what a start does about the run.
func recoverRun(t *testing.T, change func(*left)) (*hosttest.Host, string) {
	h, dead := hosttest.New(t, hostabi.Open{}), store.Owner{PID: 8}
	l := &left{
		Host: h, then: func(store.Dir) error { return nil },
		record: store.Run{Owner: dead, RunView: hostabi.RunView{RunID: "wf_a", Status: hostabi.RunRunning}},
		marker: store.Marker{RunID: "wf_a", Session: "main", Directory: hosttest.Project, Host: 2, Owner: dead},
	}
	change(l)
	dir := h.StoreRun(l.record, "", "x")
	h.Write(dir.File(store.JournalFile), h.Read(dir.File(store.JournalFile))+`{"type":"start","index":1,"key":"y","occurrence":1,"sessionID":"child"}`+"\n")
	if err := errors.Join(h.At.Store.Mark(l.marker), l.then(dir)); err != nil {
		t.Fatal(err)
	}
	var halted, notices []string
	recovery.Recovery{
		Survey:  func(_ []changes.Run, done func()) { done() },
		Changed: func(store.Dir, *store.Run) view.Changed { return view.Changed{} },
		At:      h.At, Notifier: notify.New(h.At, func() {}), InHand: func(string) bool { return l.inHand },
		Halt: func(_ *host.Location, session string) { halted = append(halted, session) },
		Worktrees: func(done func()) {
			_ = dir.AddRecovered("a merge was finished") // the notification shows whether it was stored
			done()
		},
	}.Start()
	for _, effect := range h.Take("Deliver") {
		notices = append(notices, effect.Deliver.Text)
		h.Reply(effect, hostabi.Reply{})
	}
	record, _ := dir.Run()
	feed, _ := dir.Feed()
	closed := record != nil && record.EndedAt != 0 && feed != nil && feed.Ended
	return h, fmt.Sprintf("halted=%v closed=%v markers=%d notices=%v", halted, closed, len(h.At.Store.Markers()), notices)
}

func TestStart(t *testing.T) {
	const untouched = "halted=[] closed=false markers=1 notices=[]"
	for name, c := range map[string]struct {
		change func(*left)
		want   []string
	}{
		"a dead process's run": {func(*left) {}, []string{"halted=[child] closed=true markers=0", store.InterruptedReason, "resumeFromRunId", "a merge was finished"}},
		"a restarted engine's": {func(l *left) { l.marker.Owner, l.record.Owner = l.At.Process.Owner, l.At.Process.Owner }, []string{"halted=[child] closed=true markers=0"}},
		"a living process's":   {func(l *left) { l.marker.Owner, l.At.Process.Owner = l.At.Process.Owner, store.Owner{PID: 9} }, []string{untouched}},
		"one that is in hand":  {func(l *left) { l.inHand = true }, []string{untouched}},
		"another family's":     {func(l *left) { l.marker.Host = 1 }, []string{untouched}},
		"another directory's":  {func(l *left) { l.marker.Directory = "/other" }, []string{"halted=[child] closed=false markers=1 notices=[]"}},
		"a closing location's": {func(l *left) { l.At.Close() }, []string{"halted=[child] closed=false markers=1 notices=[]"}},
		"one resumed since":    {func(l *left) { l.then = l.resumed }, []string{"closed=true markers=0 notices=[]"}},
		"one that had ended":   {func(l *left) { l.endedDaysAgo(29) }, []string{"halted=[] closed=true markers=0 notices=[as stored]"}},
		"a stale notification": {func(l *left) { l.endedDaysAgo(31) }, []string{"markers=0 notices=[]"}},
		"a deleted run":        {func(l *left) { l.marker.RunID = "wf_gone" }, []string{"halted=[] closed=false markers=0 notices=[]"}},
		"a damaged record": {func(l *left) {
			l.then = func(dir store.Dir) error { return l.At.Disk.Write(dir.File(store.RunFile), []byte("{")) }
		}, []string{untouched}},
		"a kept worktree": {func(l *left) { l.Write(l.At.Store.Worktree("wf_a", 1)+"/file", "") }, []string{"These worktrees are kept"}},
	} {
		t.Run(name, func(t *testing.T) {
			h, got := recoverRun(t, c.change)
			h.Mentions(got, c.want...)
		})
	}
}
