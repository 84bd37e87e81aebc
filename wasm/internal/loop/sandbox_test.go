package loop

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

var limits = hostabi.SandboxOpen{MemoryMB: 64, TimeoutMs: 500}

func encode(notes ...hostabi.Note) (data []byte) {
	for _, note := range notes {
		data, _ = note.MarshalMsg(data)
	}
	return data
}

// answer ends the latest effect.
func (r *recorder) answer(l *Loop, result *hostabi.SandboxResult) {
	reply := hostabi.Reply{ID: r.effects[len(r.effects)-1].ID, Sandbox: result}
	if result == nil {
		reply.Error = "no worker"
	}
	l.Reply(reply)
}

func TestATrapNamesItsLimit(t *testing.T) {
	two := encode(hostabi.Note{Took: true}, hostabi.Note{Cancel: 1})
	for _, c := range []struct {
		result *hostabi.SandboxResult
		notes  int
		err    string
	}{
		{&hostabi.SandboxResult{Notes: two}, 2, "<nil>"},
		{&hostabi.SandboxResult{Notes: two, TimedOut: true, Trap: "stack"}, 2, "more than 500 ms without an agent result (scriptTimeoutMs)"},
		{&hostabi.SandboxResult{Trap: "fatal error: Out of memory\nruntime stack:"}, 0, "its limit is 64 MiB (scriptMemoryMB)"},
		{&hostabi.SandboxResult{Trap: "runtime: cannot allocate memory"}, 0, "its limit is 64 MiB"},
		{&hostabi.SandboxResult{Trap: "Maximum call stack size exceeded"}, 0, "call stack limit"},
		{&hostabi.SandboxResult{Trap: "too much recursion"}, 0, "call stack limit"},
		{&hostabi.SandboxResult{Trap: "Unreachable\ncode"}, 0, "sandbox crashed: Unreachable code"},
		{&hostabi.SandboxResult{Notes: two[:len(two)-1]}, 1, "sent a damaged message"},
		{nil, 0, "could not run: no worker"},
	} {
		host := &recorder{}
		l, notes, err := New(host), -1, ""
		l.Sandbox(limits).Send(hostabi.SandboxRequest{}, func(got []hostabi.Note, failed error) { notes, err = len(got), fmt.Sprint(failed) })
		if host.answer(l, c.result); notes != c.notes || !strings.Contains(err, c.err) {
			t.Errorf("got %d notes and %q, want %d and %q", notes, err, c.notes, c.err)
		}
	}
}

func TestASandboxOpensAndClosesOnce(t *testing.T) {
	host := &recorder{}
	l, closed := New(host), 0
	send := func(s *Sandbox) {
		s.Send(hostabi.SandboxRequest{}, func(_ []hostabi.Note, err error) {
			if errors.Is(err, ErrClosed) {
				closed++
			}
		})
	}
	a, b, unused := l.Sandbox(limits), l.Sandbox(limits), l.Sandbox(limits)
	send(a)
	send(b)
	send(a)
	a.Close()
	a.Close()
	unused.Close()
	send(a)
	send(unused)

	var got []string
	for _, effect := range host.effects {
		call := effect.Sandbox
		got = append(got, fmt.Sprint(map[int]string{a.id: "a", b.id: "b"}[call.Sandbox], " ", call.Open, " ", call.Close))
		l.Reply(hostabi.Reply{ID: effect.ID, Sandbox: &hostabi.SandboxResult{}})
	}
	if want := "a &{64 500} false, b &{64 500} false, a <nil> false, a <nil> true"; strings.Join(got, ", ") != want {
		t.Errorf("the sandbox, its limits and whether it closes:\ngot  %s\nwant %s", strings.Join(got, ", "), want)
	}
	if closed != 4 {
		t.Errorf("%d requests end in ErrClosed, want the two that were under way and the two that came later", closed)
	}
}

func TestInspectAndCheckPickTheirNote(t *testing.T) {
	both := encode(hostabi.Note{Took: true}, hostabi.Note{Inspection: &hostabi.Inspection{NameEnd: 7}}, hostabi.Note{Checked: &hostabi.Checked{Value: "42"}})
	const none, crashed = "the script's sandbox gave no answer", "the script's sandbox crashed: x"
	for _, c := range []struct {
		result hostabi.SandboxResult
		want   [2]any
	}{
		{hostabi.SandboxResult{Notes: both}, [2]any{7, "42"}},
		{hostabi.SandboxResult{Notes: encode(hostabi.Note{Took: true})}, [2]any{none, none}},
		{hostabi.SandboxResult{Notes: both, Trap: "x"}, [2]any{crashed, crashed}},
	} {
		host := &recorder{}
		l := New(host)
		var got [2]any
		l.Sandbox(limits).Inspect(hostabi.Inspect{}, func(found *hostabi.Inspection, err error) {
			if got[0] = fmt.Sprint(err); found != nil {
				got[0] = found.NameEnd
			}
		})
		host.answer(l, &c.result)
		l.Sandbox(limits).Check(hostabi.SandboxRequest{}, func(checked *hostabi.Checked, err error) {
			if got[1] = fmt.Sprint(err); checked != nil {
				got[1] = checked.Value
			}
		})
		if host.answer(l, &c.result); got != c.want {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}
