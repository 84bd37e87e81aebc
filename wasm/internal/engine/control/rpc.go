package control

import (
	"errors"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/input"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// RPC serves the dynamic-workflows RPC. Its errors are part of its output.
func (c *Control) RPC(request *host.Request, asked *hostabi.RPCCall) {
	reply := func(output any) { request.Answer(store.JSON(output), nil) }
	in := input.Read(asked.Input)
	switch asked.Method {
	case "list":
		reply(c.rpcList(in))
	case "status":
		reply(c.rpcStatus(in))
	case "read":
		c.read(in, in.Word("runId"), func(output hostabi.ReadOutput) { reply(output) })
	case "control":
		c.remoteControl(in, readOrder(in, userActions, "user", "rpc"), func(output hostabi.ControlOutput) { reply(output) })
	default:
		reply(hostabi.ControlOutput{Message: fmt.Sprintf("there is no method %q", text.Line(asked.Method, 80))})
	}
}

func (c *Control) rpcList(in *input.Input) hostabi.ListOutput {
	deltas := c.launcher.Publisher.Deltas()
	out := hostabi.ListOutput{Epoch: deltas.Epoch, Seq: deltas.Seq, Runs: []hostabi.RunView{}, Agents: []hostabi.AgentView{}}
	session, all := in.Word("sessionID"), in.Flag("all")
	limit, _ := in.Number("limit")
	if all {
		session = ""
	} else if session == "" {
		in.Fail("give a sessionID, or all: true")
	}
	if err := in.Err(); err != nil {
		out.Message = err.Error()
		return out
	}
	if limit < 1 {
		limit = listLimit
	}
	runs, problems := c.list(session, c.launchedHere, int(min(limit, 1<<20)))
	out.OK, out.Message = true, strings.Join(problems, "\n")
	for _, shown := range runs {
		if shown.Directory != c.at.Directory {
			continue
		}
		out.Runs = append(out.Runs, shown)
		if r := c.runs.Find(shown.RunID); r != nil {
			out.Agents = append(out.Agents, r.Feed.Agents()...)
		}
	}
	return out
}

func (c *Control) rpcStatus(in *input.Input) hostabi.StatusOutput {
	f, err := c.findHere(in.Word("runId"))
	err = errors.Join(in.Err(), err)
	var feed *store.Feed
	if err == nil {
		feed, err = f.draw()
	}
	if err != nil {
		return hostabi.StatusOutput{Message: err.Error()}
	}
	return hostabi.StatusOutput{OK: true, Run: &feed.Run, Agents: feed.Agents}
}

// remoteControl carries out a viewer's order on any run of this directory.
func (c *Control) remoteControl(in *input.Input, o order, reply func(hostabi.ControlOutput)) {
	done := func(message string, err error) {
		if err != nil {
			message = err.Error()
		}
		reply(hostabi.ControlOutput{OK: err == nil, Message: text.Clean(message)})
	}
	var f found
	err := in.Err()
	if !c.at.Options.RPCControl {
		err = errors.New("remote control is read-only here (rpcControl is off); use /workflows")
	}
	if err == nil {
		f, err = c.findHere(o.RunID)
	}
	if err != nil {
		done("", err)
	} else {
		c.act(f, o, done)
	}
}
