package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	inboxBusyMs = 250
	inboxIdleMs = 1000
)

// rpc serves the dynamic-workflows RPC. Its errors are part of its output.
func (l *location) rpc(c *call, request *hostabi.RPCCall) {
	reply := func(output any) { c.answer(jsonText(output), nil) }
	in := readInput(request.Input)
	switch request.Method {
	case "list":
		reply(l.rpcList(in))
	case "status":
		reply(l.rpcStatus(in))
	case "control":
		l.remoteControl(in, readOrder(in, actions, "user", "rpc"), func(output hostabi.ControlOutput) { reply(output) })
	default:
		reply(hostabi.ControlOutput{Message: fmt.Sprintf("there is no method %q", text.Line(request.Method, 80))})
	}
}

func (l *location) rpcList(in *input) hostabi.ListOutput {
	out := hostabi.ListOutput{Epoch: l.epoch, Seq: l.seq, Runs: []hostabi.RunView{}, Agents: []hostabi.AgentView{}}
	session, all := in.word("sessionID"), in.flag("all")
	limit, _ := in.number("limit")
	if all {
		session = ""
	} else if session == "" {
		in.fail("give a sessionID, or all: true")
	}
	if in.err != nil {
		out.Message = in.err.Error()
		return out
	}
	if limit < 1 {
		limit = listLimit
	}
	runs, problems := l.list(session, int(min(limit, 1<<20)))
	out.OK, out.Message = true, strings.Join(problems, "\n")
	for _, shown := range runs {
		if shown.Directory != l.directory {
			continue
		}
		out.Runs = append(out.Runs, shown)
		if r := l.run(shown.RunID); r != nil {
			out.Agents = append(out.Agents, r.views...)
		}
	}
	return out
}

func (l *location) rpcStatus(in *input) hostabi.StatusOutput {
	f, err := l.findHere(in.word("runId"))
	var feed *store.Feed
	if err = errors.Join(in.err, err); err == nil {
		feed, err = l.draw(f)
	}
	if err != nil {
		return hostabi.StatusOutput{Message: err.Error()}
	}
	return hostabi.StatusOutput{OK: true, Run: &feed.Run, Agents: feed.Agents}
}

// remoteControl carries out a viewer's order on any run of this directory.
func (l *location) remoteControl(in *input, o order, reply func(hostabi.ControlOutput)) {
	done := func(message string, err error) {
		if err != nil {
			message = err.Error()
		}
		reply(hostabi.ControlOutput{OK: err == nil, Message: text.Clean(message)})
	}
	if !l.options.RPCControl {
		done("", errors.New("remote control is read-only here (rpcControl is off); use /workflows"))
	} else if in.err != nil {
		done("", in.err)
	} else if f, err := l.findHere(o.RunID); err != nil {
		done("", err)
	} else {
		l.act(f, o, done)
	}
}

// pollInbox serves the viewers of a host without an RPC. A viewer leaves an order
// in the run's inbox and rings a bell, so that one folder listing finds all of them.
func (l *location) pollInbox() {
	for _, id := range l.store.RunsWithOrders() {
		f, err := l.findHere(id)
		if err != nil || f.live == nil && f.record.Status.Active() {
			continue // it is for another location or process
		}
		for _, letter := range l.store.TakeOrders(f.dir, id) {
			in := readInput(letter.Input)
			o := readOrder(in, actions, "user", "inbox")
			o.RunID = id
			// A viewer that gets no reply says so itself.
			l.remoteControl(in, o, func(output hostabi.ControlOutput) { _ = l.disk.Replace(letter.ReplyFile, store.Encode(output)) })
		}
	}
	wait := int64(inboxIdleMs)
	if len(l.unreported) > 0 {
		wait = inboxBusyMs
	}
	l.inbox = l.loop.After(wait, l.pollInbox)
}
