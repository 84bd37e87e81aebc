package notify

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// world has the runs a and b of the session s, and x of the session t.
type world struct {
	*hosttest.Host
	t        *testing.T
	notifier *Notifier
	request  *host.Request  // the latest
	sent     hostabi.Effect // likewise
	events   []string
}

func (w *world) do(verb, word string) {
	n, session := w.notifier, "s"
	if word == "x" {
		session = "t"
	}
	record := &store.Run{RunView: hostabi.RunView{RunID: "wf_" + word, ParentSessionID: session}}
	notice := store.Notice{Text: word, Summary: "summary"}
	switch verb {
	case "expect", "redeliver":
		err := w.At.Store.Mark(store.Marker{RunID: record.RunID, Session: session})
		if err != nil {
			w.t.Fatal(err)
		}
		if verb == "expect" {
			n.Expect(record)
		} else {
			n.Redeliver(record, notice)
		}
	case "report", "orphan":
		n.Report(record, notice, verb == "orphan")
	case "await":
		w.request = w.Request(session)
		n.Await(record.RunID, w.request, func(text string) string { return "<" + text + ">" })
	case "abort":
		w.At.Process.Abort(w.request.ID)
	case "timeout":
		w.request.Answer("running", nil)
	case "poll":
		n.Polling(word)
	case "read":
		n.Read(record)
	case "idle":
		n.Idle(w.Request(word))
	case "close", "exit":
		w.At.Close()
		n.Close(verb == "exit")
	case "reply":
		w.Reply(w.sent, hostabi.Reply{Error: word})
	case "sleep":
		ms, _ := strconv.ParseInt(word, 10, 64)
		w.Sleep(ms)
	default:
		w.t.Fatalf("no such verb: %s", verb)
	}
}

// settled shows the runs that keep their markers, with a star for those still expected.
func (w *world) settled() {
	marked, expected := []string{}, false
	for _, marker := range w.At.Store.Markers() {
		name := strings.TrimPrefix(marker.RunID, "wf_")
		if w.notifier.Expects(marker.RunID) {
			name, expected = name+"*", true
		}
		marked = append(marked, name)
	}
	if w.notifier.Busy() != expected {
		w.t.Errorf("busy is %v with %v", !expected, marked)
	}
	w.events = append(w.events, fmt.Sprint("settled ", marked))
}

func (w *world) takeEvents() string {
	for _, effect := range w.Take("Response") {
		w.events = append(w.events, strings.TrimSpace("respond "+effect.Response.Text))
	}
	for _, w.sent = range w.Take("Deliver") {
		d := w.sent.Deliver
		if d.Key != "wf_"+d.Text || d.Summary != "summary" {
			w.t.Errorf("%+v", d)
		}
		w.events = append(w.events, d.Text+" to "+d.Session)
	}
	events := strings.Join(w.events, "; ")
	w.events = nil
	return events
}

// Each step is a line "command, command -> event; event".
func TestNotifications(t *testing.T) {
	headless := hostabi.Open{OneShot: true}
	for _, c := range []struct {
		name  string
		open  hostabi.Open
		steps string
	}{
		{name: "the marker goes once it has arrived", steps: `
			expect a, expect x, report a -> a to s
			reply       -> settled [x*]
			redeliver b -> b to s
			reply       -> settled [x*]`},
		{name: "it is tried five times, and then kept for the next start", steps: `
			expect a, report a -> a to s
			reply busy, sleep 1999
			sleep 1 -> a to s
			reply busy, sleep 3999
			sleep 1 -> a to s
			reply busy, sleep 6000 -> a to s
			reply busy, sleep 8000 -> a to s
			reply busy, sleep 60000 -> settled [a]`},
		{name: "a tool call takes its place", steps: `
			expect a, await a, report a -> settled []; respond <a>`},
		{name: "unless that was cancelled, or has had its answer", steps: `
			expect a, await a, abort, report a   -> respond <a>; a to s
			expect b, await b, timeout, report b -> respond running; b to s`},
		{name: "a deleted session gets none", steps: `
			expect a, orphan a -> settled []`},
		{name: "a polling session gets it at the end of its turn", steps: `
			expect a, expect b, poll s, report a
			idle t   -> respond
			idle s   -> respond; a to s
			report b -> b to s
			sleep 120000`},
		{name: "or after two minutes", steps: `
			expect a, poll s, report a, sleep 119999
			sleep 1 -> a to s
			idle s  -> respond`},
		{name: "or never, if it reads the result", steps: `
			expect a, poll s, read a, report a
			read a -> settled []
			idle s, sleep 120000 -> respond`},
		{name: "a closing location tries once, for five seconds", steps: `
			expect a, expect b, poll s, report a, close -> a to s
			reply busy -> settled [a b*]
			report b, sleep 4999 -> b to s
			sleep 1 -> settled [a b]`},
		{name: "an exiting one leaves all for the next start", steps: `
			expect a, expect b, poll s, report a, exit -> settled [a b*]
			report b -> settled [a b]`},
		{name: "a headless session waits for a notification of its own", open: headless, steps: `
			expect a, expect b, idle t -> respond
			idle s, expect x, orphan x -> settled [a* b*]
			report a -> a to s
			reply    -> settled [b*]; respond`},
		{name: "or until none can come", open: headless, steps: `
			expect a, expect b, idle s, exit, report a -> settled [a b*]
			report b -> settled [a b]; respond`},
		{name: "on a host that can hold it", open: hostabi.Open{OneShot: true, HostVersion: "1.18.0"}, steps: `
			expect a, idle s -> respond`},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := &world{Host: hosttest.New(t, c.open), t: t}
			w.notifier = New(w.At, w.settled)
			for line := range strings.Lines(strings.TrimSpace(c.steps)) {
				commands, want, _ := strings.Cut(line, "->")
				for command := range strings.SplitSeq(commands, ",") {
					verb, word, _ := strings.Cut(strings.TrimSpace(command), " ")
					w.do(verb, word)
				}
				got := w.takeEvents()
				if got != strings.TrimSpace(want) {
					t.Fatalf("%s\n got: %s", strings.TrimSpace(line), got)
				}
			}
		})
	}
}
