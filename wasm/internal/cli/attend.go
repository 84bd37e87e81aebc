package cli

import (
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/terminal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const (
	// An order that fails is sent again for as long as a reload of opencode's plugins may take.
	resendMs   = 500
	maxResends = 20
	// echoMs is how soon a second signal is only the first again, as npx passes on a Ctrl-C that the command has had too.
	echoMs = 300
)

// attendance is weft run, from the start of opencode to its end.
type attendance struct {
	*Command
	request *runRequest
	loop    *loop.Loop
	session string
	state   terminal.State
	display *display
	prompts *prompts

	signalledAt int64
	leaving     bool
}

func (c *Command) attend(r *runRequest, to *hostabi.Connect) {
	a := &attendance{Command: c, request: r, loop: loop.New(c.host)}
	a.display = newDisplay(c, a.loop)
	a.prompts = &prompts{display: a.display, loop: a.loop, send: a.send}
	a.loop.Advance(c.now, 0)
	c.next = a.handle
	a.loop.Call(hostabi.Effect{AwaitSignal: &hostabi.AwaitSignal{}}, a.signalled)
	a.loop.Call(hostabi.Effect{Connect: to}, func(reply hostabi.Reply) {
		if reply.Error != "" {
			a.leave(func() { a.fail(r.unreachable(reply)) })
			return
		}
		a.session = reply.Session
		a.watch(terminal.Order{Job: &r.job})
	})
}

func (a *attendance) handle(batch hostabi.Batch) {
	a.loop.Advance(batch.Now, batch.AsleepMs)
	for _, event := range batch.Events {
		if event.Reply != nil {
			a.loop.Reply(*event.Reply)
		}
	}
	for a.loop.FireNext() {
	}
}

// watch sends an order, and from then on always has one waiting for news.
func (a *attendance) watch(order terminal.Order) {
	a.order(order, 0, func() { a.watch(terminal.Order{Seen: a.state.Version}) })
}

func (a *attendance) send(order terminal.Order) { a.order(order, 0, func() {}) }

func (a *attendance) order(order terminal.Order, resends int, next func()) {
	if a.leaving {
		return
	}
	order.Protocol, order.Session = terminal.Protocol, a.session
	a.loop.Call(hostabi.Effect{Order: &hostabi.Order{Input: store.JSON(order)}}, func(reply hostabi.Reply) {
		var state terminal.State
		switch launched := a.state.RunID != ""; {
		case a.leaving:
		case reply.Error == "" && store.Decode([]byte(reply.Answer), &state) == nil:
			a.take(state)
			next()
		case launched && !reply.Dropped && resends < maxResends:
			a.loop.After(resendMs, func() { a.order(order, resends+1, next) })
		default:
			a.abandon(a.request.silence(reply), exitFailed)
		}
	})
}

// silence words the failure of an Order.
func (r *runRequest) silence(reply hostabi.Reply) error {
	switch {
	case reply.Dropped:
		return fmt.Errorf("opencode ended with %s", inOneLine(reply.Error))
	case reply.Missing && r.server != "":
		return fmt.Errorf("the server at %s has no Weft in this folder, or one from before weft run; add it there, or leave out --server", r.server)
	case reply.Missing:
		return errors.New("opencode did not load Weft, or is configured with one from before weft run; update or remove that entry")
	}
	return fmt.Errorf("opencode did not take the run: %s", inOneLine(reply.Error))
}

func (a *attendance) take(state terminal.State) {
	if state.Refusal != "" && a.signalledAt != 0 {
		a.abandon(errors.New("interrupted"), exitStopped)
		return
	} else if state.Refusal != "" {
		a.leave(func() { a.fail(errors.New(state.Refusal)) })
		return
	}
	before := a.state
	if state.Version <= before.Version { // two orders may be answered out of turn
		return
	}
	a.state = state
	if before.RunID == "" && state.RunID != "" {
		a.display.follow(a.runDir(), state.RunID)
	}
	for _, notice := range state.Notices[len(before.Notices):] {
		a.display.say(plain, notice)
	}
	a.prompts.show(state.Prompt)
	if state.End != nil {
		a.leave(func() { a.conclude(state.End) })
	}
}

func (a *attendance) runs() store.Store { return store.Store{Disk: a.disk, Root: a.state.DataDir} }

func (a *attendance) runDir() store.Dir { return a.runs().Dir(a.session, a.state.RunID) }

// signalled stops the run the first time, and the second does not wait for that.
func (a *attendance) signalled(hostabi.Reply) {
	a.loop.Call(hostabi.Effect{AwaitSignal: &hostabi.AwaitSignal{}}, a.signalled)
	switch first := a.signalledAt == 0; {
	case a.leaving || !first && a.now-a.signalledAt < echoMs:
	case first && a.session != "":
		a.signalledAt = a.now
		a.prompts.show(nil)
		a.display.say(yellow, "Stopping. A second Ctrl-C does not wait for the agents.")
		a.send(terminal.Order{Stop: "the weft command was interrupted"})
	default:
		a.abandon(errors.New("interrupted"), exitStopped)
	}
}

// abandon ends the command without word of the run's end. code is for the case that there is no run.
func (a *attendance) abandon(cause error, code int) {
	a.leave(func() {
		if a.state.RunID == "" {
			a.failWith(cause, code)
			return
		}
		run, err := a.runDir().Run()
		if err != nil {
			a.fail(errors.Join(cause, err))
			return
		}
		if run.Status.Active() || run.Status == hostabi.RunInterrupted {
			run.Status, run.Reason = hostabi.RunInterrupted, cause.Error()
		}
		a.conclude(&terminal.End{Run: run})
	})
}

// leave calls last once opencode has gone.
func (a *attendance) leave(last func()) {
	if !a.leaving {
		a.leaving = true
		a.prompts.show(nil)
		a.display.close()
		a.loop.Call(hostabi.Effect{Disconnect: &hostabi.Disconnect{}}, func(hostabi.Reply) { last() })
	}
}
