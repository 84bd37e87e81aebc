package control

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/catalog"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/input"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const (
	maxWaitMs = 120_000

	// What a model hears in place of a result, so that the notification stays the one way it arrives.
	noteActive   = "The run has not finished. End your turn now: its result will arrive as a task notification."
	noteFinished = "The run has finished, and its result is delivered as a task notification. If you have not received it yet, end your turn."
	noteRepeated = " Repeating the call does not wait for the run, or make it any faster."
)

var toolActions = slices.Concat([]string{"list", "status", "result"}, actions)

// Tool serves the tool call of a session that is not an agent.
func (c *Control) Tool(request *host.Request, tool *hostabi.ToolCall) {
	compat, in := c.at.Options.Compat.Tools, input.Read(tool.Input)
	c.called[request.Session] = true
	if compat {
		c.notifier.Polling(request.Session)
	}
	switch {
	case tool.Name == "workflow":
		c.workflowTool(request, tool.Agent, in)
	case tool.Name == "workflow_control":
		c.controlTool(request, tool.Agent, in, readOrder(in, toolActions, "model", "tool"))
	case tool.Name == permit.SubmitTool:
		request.Answer("", errors.New("workflow_submit is only for the agents of a running workflow that were given a schema"))
	case compat && tool.Name == "workflow_status":
		c.statusTool(request, in)
	case compat && (tool.Name == "workflow_stop" || tool.Name == "workflow_save_run"):
		action := strings.Split(tool.Name, "_")[1]
		c.controlTool(request, tool.Agent, in, order{from: "model", via: "tool", ControlInput: hostabi.ControlInput{
			Action: action, RunID: in.Word("run_id", "runId"), Name: in.Word("name"), Overwrite: in.Flag("overwrite"),
		}})
	default:
		request.Answer("", fmt.Errorf("there is no tool %q", text.Line(tool.Name, 80)))
	}
}

func (c *Control) controlTool(request *host.Request, agent string, in *input.Input, o order) {
	offset, _ := in.Number("offset")
	if err := in.Err(); err != nil {
		request.Answer("", err)
		return
	}
	if o.Action == "list" {
		request.Answer(c.listForModel(request.Session), nil)
		return
	}
	f, err := c.findInSession(request.Session, o.RunID)
	switch {
	case err != nil:
		request.Answer("", err)
	case o.Action == "status":
		status, err := c.status(f, view.ForModel)
		request.Answer(status+"\n\n"+c.noteFor(f), err)
	case o.Action == "result" && f.unfinished():
		request.Answer(c.noteFor(f), nil)
	case o.Action == "result":
		request.Answer(view.Results(f.dir, f.record, o.Agent, int(min(offset, 1<<30))))
	case o.Action == "save":
		c.save(f, o, c.approveSave(request, agent, f.record.RunID), request.Answer)
	default:
		c.act(f, o, request.Answer)
	}
}

// approveSave holds a model's save to its session's rules for writing the file, as in Plan mode.
func (c *Control) approveSave(request *host.Request, agent, runID string) catalog.Approver {
	return func(file string, done func(error)) {
		decided := func(err error) {
			if err != nil {
				err = fmt.Errorf("nothing was saved: %w. The user can save it with /workflows save %s", err, runID)
			}
			done(err)
		}
		access.Describe(c.at, request.Session, agent, request, func(who access.Session, err error) {
			var needs []permit.Need
			if err == nil {
				_, needs, err = who.Permits().ToWrite(file)
			}
			if err != nil {
				decided(err)
			} else {
				who.Approve(needs, "Save the workflow as "+file, decided)
			}
		})
	}
}

func (c *Control) listForModel(session string) string {
	runs, problems := c.list(session, listLimit)
	parts := append([]string{view.List(runs, view.ForModel, c.at.Loop.Now())}, problems...)
	if slices.ContainsFunc(runs, func(run hostabi.RunView) bool { return run.Status.Active() }) {
		parts = append(parts, noteActive)
	} else if len(runs) > 0 {
		parts = append(parts, noteFinished)
	}
	return strings.Join(parts, "\n\n")
}

func (c *Control) noteFor(f found) string {
	note := noteFinished
	if f.unfinished() {
		note = noteActive
	}
	if c.polled[f.record.RunID] == f.record.Status {
		note += noteRepeated
	}
	c.polled[f.record.RunID] = f.record.Status
	return note
}

// statusTool is drawers' workflow_status: it may wait for the run, and shows its result.
func (c *Control) statusTool(request *host.Request, in *input.Input) {
	f, err := c.findInSession(request.Session, in.Word("run_id", "runId"))
	if err := errors.Join(in.Err(), err); err != nil {
		request.Answer("", fmt.Errorf("%w\n\n%s", err, c.listForModel(request.Session)))
		return
	}
	render := func(notification string) string {
		status, err := c.status(f, view.ForModel)
		if err != nil {
			status = err.Error()
		}
		return strings.TrimSpace(status + "\n\n" + notification)
	}
	if !f.unfinished() {
		notice, _ := f.dir.Notice() // a run that was refused, or is not yet recovered, has none
		request.Answer(render(notice.Text), nil)
		if notice.Text != "" {
			c.notifier.Read(f.record)
		}
		return
	}
	wait, _ := in.Number("wait_ms") // drawers takes anything that is not a number for no wait
	snapshot := func() {
		if request.Pending() {
			request.Answer(render(""), nil)
		}
	}
	if f.live == nil || wait == 0 {
		snapshot()
		return
	}
	timer := c.at.Loop.After(int64(min(wait, maxWaitMs)), snapshot)
	request.OnAbort(snapshot)
	f.live.Await(request, func(notification string) string {
		timer.Stop()
		return render(notification)
	})
}
