package sequencer

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// prelude gives scripts calls that log what they get. args counts the resumes.
const prelude = `export const meta = {name: "test", description: "test"}
const ask = name => agent(name).then(v => log("got " + name + (v ? "" : " null")), e => log(name + " threw " + e.message))
const load = name => workflow(name).then(() => log("got " + name))
const wait = ms => new Promise(done => setTimeout(done, ms)).then(() => log("got t" + ms))
const all = (...calls) => Promise.all(calls)
`

// scenario is a script and a transcript, with a line "command, command -> event; event" for each
// step. The commands are world.do's. Among the events, sync(…) and write(…) are appends to the journal.
type scenario struct{ name, script, steps string }

func play(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { newWorld(t, s.script).play(s.steps) })
	}
}

// world is a chain of runs of one script, and the Script of the latest.
type world struct {
	t       *testing.T
	host    *hosttest.Host
	source  string
	history journal.History
	runs    int

	sequencer *Sequencer
	sandbox   *loop.Sandbox
	dir       store.Dir
	calls     map[string]*fake
	requests  int64 // that carried results

	full, dry, lingers bool
	meanwhile          [][]string
	events             []string
}

func newWorld(t *testing.T, script string) *world {
	w := &world{t: t, host: hosttest.New(t, hostabi.Open{}), source: prelude + script}
	w.host.Fails, w.host.Advance = w.observe, w.advance
	return w
}

// play takes "*" for any events.
func (w *world) play(steps string) {
	w.t.Helper()
	for i, line := range strings.Split(strings.TrimSpace(steps), "\n") {
		commands, want, _ := strings.Cut(line, "->")
		w.events, want = nil, strings.TrimSpace(want)
		for command := range strings.SplitSeq(commands, ",") {
			w.do(strings.Fields(command))
		}
		w.host.Settle()
		if got := strings.Join(w.events, "; "); got != want && want != "*" {
			w.t.Fatalf("step %d: %s\n got: %s", i+1, strings.TrimSpace(line), got)
		}
	}
}

func (w *world) say(format string, args ...any) {
	w.events = append(w.events, fmt.Sprintf(format, args...))
}

func (w *world) do(words []string) {
	switch s := w.sequencer; words[0] {
	case "run":
		w.launch(nil)
	case "resume", "resume-damaged":
		err := w.history.Extend(w.dir, "old", false)
		if err != nil {
			w.t.Fatal(err)
		}
		for _, entry := range w.history.Entries {
			entry.Succeeded = entry.Succeeded || words[0] == "resume-damaged"
		}
		w.launch(w.history.Replay(cmp.Or(strings.Join(words[1:], ""), journal.Safe)))
	case "full":
		w.full = true
	case "dry":
		w.dry = true
	case "linger":
		w.lingers = true
	case "crash-sandbox":
		w.sandbox.Close()
	case "meanwhile": // once a replay waits for the sandbox
		w.meanwhile = append(w.meanwhile, words[1:])
	case "advance": // and leave the sandbox's answer for later
		w.advance()
	case "stop":
		w.end("stopped")
	case "sync":
		_ = s.Sync() // a failure shows as an event
	case "requests":
		w.say("%d requests", w.requests)
	case "state":
		var states []string
		for i, is := range []bool{s.Replaying(), s.Quiet(), s.Uncommitted(), s.Resumable(), s.Whole()} {
			if is {
				states = append(states, []string{"replaying", "quiet", "uncommitted", "resumable", "whole"}[i])
			}
		}
		w.say("%s", states)
	default:
		for _, name := range words[1:] {
			w.calls[name].do(words[0])
		}
	}
}

func (w *world) launch(replay *journal.Replay) {
	w.sequencer, w.calls, w.requests = nil, map[string]*fake{}, 0
	w.dir, w.sandbox = w.host.At.Store.Dir("session", "wf_"+strconv.Itoa(w.runs)), w.host.At.NewSandbox()
	w.host.Write(w.dir.File(store.JournalFile), "")
	writer, err := journal.Create(w.dir, "run")
	if err != nil {
		w.t.Fatal(err)
	}
	w.sandbox.Inspect(hostabi.Inspect{Source: hostabi.Source{Text: []byte(w.source)}}, func(found *hostabi.Inspection, err error) {
		if err != nil || len(found.Problems) > 0 {
			w.t.Fatalf("%+v, %v", found, err)
		}
	})
	w.sequencer = New(w, w.sandbox, writer, replay, !w.dry)
	w.sequencer.Start(&hostabi.Start{Args: strconv.Itoa(w.runs), MaxAgents: 1000})
	w.runs++
}

func (w *world) advance() {
	for again := w.sequencer != nil; again; again = w.sequencer.Uncommitted() {
		w.sequencer.Commit()
		w.sequencer.Deliver()
	}
	if commands := w.meanwhile; len(commands) > 0 && w.sequencer.Replaying() {
		w.meanwhile = nil
		for _, words := range commands {
			w.do(words)
		}
		w.advance()
	}
}

// observe shows each line by its key: "a<2" is reused from position 2, and "a!" wrote.
func (w *world) observe(op hostabi.FileOp) (fails bool) {
	if w.sequencer == nil || op.Verb != hostabi.FileAppend || w.full {
		return w.full
	}
	var lines []string
	for data := range bytes.Lines(op.Data) {
		var line journal.Line
		err := store.Decode(data, &line)
		if err != nil {
			w.t.Fatal(err)
		}
		shown := line.Key
		if line.Type != journal.TypeResult && line.Type != journal.TypeTimer {
			shown = line.Type + ":" + shown
		}
		if line.From != nil {
			shown += "<" + strconv.Itoa(*line.From)
		}
		if line.Wrote {
			shown += "!"
		}
		lines = append(lines, shown)
	}
	w.say("%s(%s)", map[bool]string{true: "sync", false: "write"}[op.Sync], strings.Join(lines, " "))
	return false
}

func (w *world) Note(note *hostabi.Note) {
	add := func(id int, class call.Class, name string) {
		w.calls[name] = &fake{world: w, class: class, name: name}
		w.sequencer.Add(id, w.calls[name])
	}
	switch {
	case note.Call != nil:
		add(note.Call.ID, call.Work, note.Call.Prompt)
	case note.Timer != nil:
		add(note.Timer.ID, call.Wait, fmt.Sprint("t", note.Timer.DelayMs))
	case note.Load != nil:
		add(note.Load.ID, call.Lookup, note.Load.Name)
	case note.Phase != nil: // the script gives a command
		w.do(strings.Fields(note.Phase.Text))
	case note.Log != nil:
		w.say("%s", note.Log.Text)
	case note.Failed != nil:
		w.t.Errorf("the script failed: %+v", note.Failed)
	case note.Returned != nil && !w.lingers:
		w.end("returned")
	}
}

func (w *world) Spent() int64 {
	w.requests++
	return w.requests
}

func (w *world) Fail(message string) { w.end("failed: " + message) }

func (w *world) Continued(call.Result) {}

func (w *world) JournalFailed(error) {
	w.say("journal failed")
	w.end("stopped")
}

// end leaves the sandbox open, so that it is the sequencer which keeps results from the script.
func (w *world) end(how string) {
	if w.sequencer.closed {
		return
	}
	w.say("%s", how)
	w.sequencer.Close()
	unfinished := w.sequencer.CancelWork()
	if unfinished > 0 {
		w.say("%d unfinished", unfinished)
	}
}

// fake is a call of any class. One named "refused…" refuses its place, and one named "paid…" cannot be cut short.
type fake struct {
	*world
	class call.Class
	name  string
	place call.Place
	done  func(call.Result)
}

func (f *fake) Key() (call.Class, string) { return f.class, f.name }

func (f *fake) Terms() journal.Terms { return journal.Terms{Once: f.name == "once"} }

func (f *fake) Admit(place call.Place) *hostabi.Throw {
	f.place = place
	if strings.HasPrefix(f.name, "refused") {
		return &hostabi.Throw{Name: "Error", Message: "no"}
	}
	return nil
}

func (f *fake) Start(done func(call.Result)) {
	f.done = done
	f.say("start %s", f.name)
}

func (f *fake) Reuse(value string) call.Result {
	if f.class == call.Wait {
		return call.Result{}
	}
	return call.Result{Outcome: call.Success(value)}
}

func (f *fake) Cancel() bool {
	f.say("cancel %s", f.name)
	return !strings.HasPrefix(f.name, "paid")
}

func sized(bytes int) call.Result {
	return call.Result{Outcome: call.Success(`"` + strings.Repeat("x", bytes-2) + `"`)}
}

func (f *fake) do(verb string) {
	result := call.Result{Outcome: call.Success(strconv.Quote(f.name))}
	switch verb {
	case "finish":
		f.done(result)
	case "finish-large":
		f.done(sized(maxBatchBytes / 2))
	case "finish-huge":
		f.done(sized(maxBatchBytes + 1))
	case "write":
		result.Wrote = true
		f.done(result)
	case "fail":
		f.done(call.Result{Outcome: call.Failure("bad")})
	case "throw":
		f.done(call.Result{Outcome: call.Outcome{Status: hostabi.AgentFailed, Throw: &hostabi.Throw{Name: "Error", Message: "bad"}}})
	case "fire":
		f.done(call.Result{})
	case "find":
		f.done(call.Result{Source: &hostabi.Source{Text: []byte(`export const meta = {name: "inner", description: "test"}`)}})
	case "session":
		f.place.Journal.Started("ses_"+f.name, func() { f.say("%s goes on", f.name) })
	case "touch":
		f.place.Journal.Note(journal.TypeEdit, "file")
	case "intend":
		f.say("intended: %v", f.place.Journal.Intend(result) == nil)
	case "place":
		f.say("#%d %s.%d touched=%v %q", f.place.Index, f.place.ID.Key, f.place.ID.Occurrence, f.place.Touched, f.place.Rerun)
	default:
		f.t.Fatalf("no such verb: %s", verb)
	}
}
