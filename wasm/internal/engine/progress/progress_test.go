package progress

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

type world struct {
	*hosttest.Host
	t    *testing.T
	read int // of the file of the run a
}

func newWorld(t *testing.T, open hostabi.Open) *world {
	return &world{Host: hosttest.New(t, open), t: t}
}

func (w *world) feed(id string) *Feed {
	dir := w.At.Store.Dir("ses", id)
	w.Write(dir.File(store.FeedFile), "")
	return NewFeed(w.At.Process, dir, &hostabi.RunView{RunID: id})
}

// after lets time pass, and checks the new lines of the run a's file, and the events.
func (w *world) after(ms int64, wantLines, wantEvents string) {
	w.t.Helper()
	w.Sleep(ms)
	var lines, events []string
	file := w.Read(w.At.Store.Dir("ses", "a").File(store.FeedFile))
	for data := range strings.Lines(file[w.read:]) {
		var line hostabi.FeedLine
		w.decode(data, &line)
		if line.Agent != nil {
			line.Type = fmt.Sprint("#", line.Agent.Index, line.Agent.Activity)
		}
		lines = append(lines, line.Type)
	}
	w.read = len(file)
	for _, effect := range w.Take("Publish") {
		events = append(events, w.describe(effect.Publish))
	}
	if strings.Join(lines, " ") != wantLines || strings.Join(events, "; ") != wantEvents {
		w.t.Fatalf("the lines %q and events %q, want %q and %q", lines, events, wantLines, wantEvents)
	}
}

func (w *world) describe(event *hostabi.Publish) string {
	if event.Event != "delta" {
		return event.Event
	}
	var delta hostabi.Delta
	w.decode(event.Data, &delta)
	if delta.Epoch != w.At.Epoch || delta.Agents == nil {
		w.t.Errorf("the delta is %s", event.Data)
	}
	shown := fmt.Sprint(delta.Seq, ":")
	for _, run := range delta.Runs {
		shown += " " + run.RunID
	}
	for _, agent := range delta.Agents {
		shown += fmt.Sprint(" ", agent.RunID, "#", agent.Index, agent.Activity)
	}
	return shown
}

func (w *world) decode(data string, into any) {
	err := store.Decode([]byte(data), into)
	if err != nil {
		w.t.Fatal(err)
	}
}

func TestAPublisherCoalescesChanges(t *testing.T) {
	w := newWorld(t, hostabi.Open{})
	p, a, b := NewPublisher(w.At), w.feed("a"), w.feed("b")
	a.Warn("early")
	w.after(1000, "", "")
	a.Open(p)
	b.Open(p)
	w.after(0, "start run", "1: a b")

	a.AddAgent(&store.Agent{Index: 0})
	a.AddAgent(&store.Agent{Index: 1})
	a.Log("hello")
	w.after(249, "", "")
	w.after(1, "log #0 #1 run", "2: a a#0 a#1")

	a.Agent(1, false).Activity = "reads"
	w.after(250, "", "3: a a#1reads")
	a.Agent(1, false).Activity = "writes"
	w.after(1749, "", "4: a a#1writes")
	w.after(1, "#1writes run", "")

	a.Agent(0, false).Activity = "ends"
	a.Close()
	w.after(0, "#0ends end", "5: a a#0ends; finished")
	a.Touch()
	a.Advanced()
	b.Touch()
	w.after(5000, "", "6: b")
	if p.Deltas().Seq != 6 {
		t.Errorf("the last delta is %d", p.Deltas().Seq)
	}
}

func TestAHostWithoutAnRPCGetsOnlyTheFile(t *testing.T) {
	w := newWorld(t, hostabi.Open{HostVersion: "1.18.0"})
	f := w.feed("a")
	f.Open(NewPublisher(w.At))
	f.Close()
	w.after(0, "start end", "")
}

func TestAViewerIsShownChangesAsTheRunAdvances(t *testing.T) {
	w, shown := newWorld(t, hostabi.Open{}), ""
	f := w.feed("a")
	w.Advance = f.Advanced
	f.Open(Viewer(func(run hostabi.RunView) { shown += run.LastLog }))
	f.Log("one")
	w.after(249, "start", "")
	w.after(1, "log run", "")
	w.after(1000, "", "")
	f.AddAgent(&store.Agent{})
	f.Close()
	w.after(1000, "#0 end", "")
	if shown != "one" {
		t.Errorf("it was shown %q", shown)
	}
}

func TestAFeedThatCannotBeWrittenWarnsOnce(t *testing.T) {
	w := newWorld(t, hostabi.Open{})
	f := w.feed("a")
	w.Fails = func(hostabi.FileOp) bool { return true }
	f.Open(NewPublisher(w.At))
	f.Stored("feed", errors.New("otherwise"))
	f.Stored("result", nil)
	if got := f.run.Warnings; len(got) != 1 || !strings.HasPrefix(got[0], "The run's feed could not be stored: ") {
		t.Errorf("%q", got)
	}
}

func TestWhatAFeedKeepsIsBounded(t *testing.T) {
	f := newWorld(t, hostabi.Open{}).feed("a")
	f.EnterPhase(hostabi.MetaPhase{Title: " "})
	for i := range maxPhases + 2 {
		name := fmt.Sprint(i)
		f.Log(name)
		f.Warn(name)
		f.Warn("0")
		f.EnterPhase(hostabi.MetaPhase{Title: name, Detail: "first"})
		f.EnterPhase(hostabi.MetaPhase{Title: name, Detail: "second"})
	}
	logs, warnings, phases := f.Logs(), f.run.Warnings, f.run.Phases
	got := fmt.Sprintf("%d logs from %s; %q; %d phases from %s, %s", len(logs), logs[0].Text, warnings[99:], len(phases), phases[0].Title, phases[0].Detail)
	if want := `50 logs from 952; ["99" "902 more warnings not shown."]; 1000 phases from 0, first`; got != want {
		t.Errorf("%s\nwant %s", got, want)
	}
}

func TestAFeedGrowsWithTheWorkAndReadsBackWhole(t *testing.T) {
	size := func(phases int) int {
		w := newWorld(t, hostabi.Open{})
		f := w.feed("a")
		f.run.Status = hostabi.RunRunning
		f.Open(NewPublisher(w.At))
		read := &store.Feed{}
		for i := range phases {
			if i < 50 {
				f.Warn(fmt.Sprint("warning ", i/5))
			}
			phase := fmt.Sprint("phase ", i)
			if i%30 == 20 {
				phase = ""
			}
			f.AddAgent(&store.Agent{Index: i, Phase: phase, Status: hostabi.AgentRunning})
			f.Agent(i/2, true).Spend.Tokens++
			w.Sleep(publishEveryMs)
			err := read.Follow(f.dir, func(hostabi.FeedLine) {})
			if got, want := store.JSON(read.Run), store.JSON(f.run); err != nil || got != want {
				t.Fatalf("after %d phases the feed gives %v and\n%s, want\n%s", i, err, got, want)
			}
		}
		return len(w.Read(f.dir.File(store.FeedFile)))
	}
	if small, large := size(50), size(200); large > 4*small {
		t.Errorf("50 phases take %d bytes, and 200 take %d", small, large)
	}
}
