package host_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

func TestOpen(t *testing.T) {
	for _, c := range []struct {
		open hostabi.Open
		want string
	}{
		{hostabi.Open{}, "/project headless=false rpc=true problems=0"},
		{hostabi.Open{Project: "/", OneShot: true}, "/project headless=true rpc=true problems=0"},
		{hostabi.Open{Project: "/repo", HostVersion: "1.18.0"}, "/repo headless=false rpc=false problems=0"},
		{hostabi.Open{OneShot: true, Options: `{"headless": false}`}, "/project headless=false rpc=true problems=0"},
		{hostabi.Open{Options: `{"headless": true, "maxAgents": "many"}`}, "/project headless=true rpc=true problems=1"},
	} {
		at := hosttest.New(t, c.open).At
		got := fmt.Sprintf("%s headless=%v rpc=%v problems=%d", at.Project, at.Headless, at.Traits.RPC, len(at.Problems))
		if got != c.want {
			t.Errorf("%+v: %s, want %s", c.open, got, c.want)
		}
	}
}

func TestEffectsNameTheirLocationEvenAsItCloses(t *testing.T) {
	h := hosttest.New(t, hostabi.Open{})
	other := h.At.Process.Open(2, &hostabi.Open{Directory: "/other"})
	other.Close()
	other.Show("ses", "hello")
	id := h.At.Call(hostabi.Effect{Describe: &hostabi.Describe{}}, func(hostabi.Reply) {})
	shown, asked := h.One("Show"), h.One("Describe")
	if shown.Location != 2 || *shown.Show != (hostabi.Show{Session: "ses", Text: "hello"}) || asked.Location != 1 || asked.ID != id {
		t.Errorf("%s and %s", store.JSON(shown), store.JSON(asked))
	}
	if !other.Closing() || h.At.Closing() || other.Epoch == h.At.Epoch {
		t.Errorf("the locations are not separate: %+v and %+v", h.At, other)
	}
}

func TestAnHeirPutsNoQuestionThatHasBeenWithdrawn(t *testing.T) {
	h := hosttest.New(t, hostabi.Open{})
	h.At.Leave()
	var replies []hostabi.Reply
	ask := func(question string) int {
		return h.At.Call(hostabi.Effect{Form: &hostabi.Form{Question: question}}, func(reply hostabi.Reply) { replies = append(replies, reply) })
	}
	ask("open")
	over := ask("over")
	h.At.Emit(hostabi.Effect{Withdraw: &hostabi.Withdraw{Ask: over}})
	h.At.HandTo(h.At.Process.Open(2, &hostabi.Open{Directory: "/project"}))
	if put := h.One("Form"); put.Form.Question != "open" || len(replies) != 1 || replies[0].ID != over || replies[0].Error == "" {
		t.Errorf("it put %s, and replied %s", store.JSON(put), store.JSON(replies))
	}
}

func TestHandleAdvancesAfterTheEventsAndAfterEachTimer(t *testing.T) {
	at := hosttest.New(t, hostabi.Open{}).At
	var got []string
	say := func(what string) func() { return func() { got = append(got, what) } }
	at.Loop.After(2, say("second"))
	at.Loop.After(1, say("first"))
	at.Loop.After(3, say("not due"))
	id := at.Call(hostabi.Effect{Describe: &hostabi.Describe{}}, func(hostabi.Reply) { say("reply")() })
	events := []hostabi.Event{{Request: &hostabi.Request{}}, {Reply: &hostabi.Reply{ID: id}}, {Activity: &hostabi.Activity{}}}
	at.Process.Handle(hostabi.Batch{Now: at.Process.Clock() + 2, Events: events}, func(hostabi.Event) { say("routed")() }, say("advance"))
	if want := []string{"routed", "reply", "routed", "advance", "first", "advance", "second", "advance"}; !slices.Equal(got, want) {
		t.Errorf("%v, want %v", got, want)
	}
}

func TestIDsRiseWhateverTheClockDoes(t *testing.T) {
	p := hosttest.New(t, hostabi.Open{}).At.Process
	last := p.NewID()
	for _, step := range []int64{0, 0, -5000, 1 << 42} {
		p.Handle(hostabi.Batch{Now: p.Clock() + step}, nil, func() {})
		id := p.NewID()
		if id <= last || len(id) != len(last) {
			t.Errorf("%s follows %s", id, last)
		}
		last = id
	}
}

func TestEnginesOfOneProcessDifferByTheirSeed(t *testing.T) {
	one, other := hosttest.New(t, hostabi.Open{}).At.Process, hosttest.New(t, hostabi.Open{}).At.Process
	other.Boot.Seed = "other"
	if one.NewID() == other.NewID() || one.Holder() == other.Holder() || one.Holder().Owner != other.Holder().Owner {
		t.Errorf("the holders are %+v and %+v", one.Holder(), other.Holder())
	}
}

func TestExec(t *testing.T) {
	h := hosttest.New(t, hostabi.Open{})
	var got []error
	done := func(_ hostabi.ExecResult, err error) { got = append(got, err) }
	h.At.Process.Exec(hostabi.Exec{}, done)
	h.Settle()
	h.Exec = func(hostabi.Exec) (hostabi.ExecResult, error) { return hostabi.ExecResult{}, nil }
	cancel := h.At.Process.Exec(hostabi.Exec{}, done)
	cancel()
	h.Settle()
	if fmt.Sprint(got) != "[ENOENT <nil>]" {
		t.Errorf("a missing program and a cancelled one gave %v", got)
	}
}

func TestARequestIsAnsweredOnce(t *testing.T) {
	h := hosttest.New(t, hostabi.Open{})
	for _, c := range []struct {
		err  error
		want hostabi.Response
	}{{nil, hostabi.Response{ID: 1, Text: "text"}}, {errors.New("no"), hostabi.Response{ID: 2, Error: "no"}}} {
		r := h.Request("ses")
		r.Answer("text", c.err)
		r.Answer("again", nil)
		h.At.Process.Respond(r.ID, hostabi.Response{})
		h.At.Process.Abort(r.ID)
		got := *h.One("Response").Response
		if got != c.want || r.Pending() || r.Aborted() {
			t.Errorf("%+v from %+v, want %+v", got, r, c.want)
		}
	}
}

func TestAnAbortActsOnceAndLeavesTheRequestOpen(t *testing.T) {
	h := hosttest.New(t, hostabi.Open{})
	r, acts := h.Request("ses"), ""
	r.OnAbort(func() { acts += "replaced" })
	r.OnAbort(func() { acts += "latest" })
	h.At.Process.Abort(r.ID)
	h.At.Process.Abort(r.ID)
	if acts != "latest" || !r.Aborted() || !r.Pending() {
		t.Errorf("%q was done to %+v", acts, r)
	}
	h.At.Process.Respond(r.ID, hostabi.Response{})
	h.One("Response")
}
