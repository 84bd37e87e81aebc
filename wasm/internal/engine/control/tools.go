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
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const (
	maxWaitMs = 120_000
	watchMs   = 250

	// What a model hears in place of a result, so that the notification stays the one way it arrives.
	noteActive   = "The run has not finished. End your turn now: its result will arrive as a task notification."
	noteFinished = "The run has finished, and its result is delivered as a task notification. If you have not received it yet, end your turn."
	noteRepeated = " Repeating the call does not wait for the run, or make it any faster."

	noteOthersActive   = "The run has not finished. Another session launched it, and gets its notification: none will come here, so do not wait or poll."
	noteOthersFinished = "Another session launched the run, so no notification will come here. The action result reads its results."
)

var toolActions = slices.Concat([]string{"list", "status", "result"}, actions, []string{continueAgent})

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
	all := in.Flag("all")
	if err := in.Err(); err != nil {
		request.Answer("", err)
		return
	}
	if o.Action == "list" {
		request.Answer(c.listForModel(request.Session, all), nil)
		return
	}
	f, err := c.find(request.Session, o.RunID)
	if err == nil && o.Action != "status" && o.Action != "result" {
		o.RunID, err = f.record.RunID, f.checkSession(request.Session, o)
	}
	switch {
	case err != nil:
		request.Answer("", err)
	case o.Action == "status":
		status, err := c.status(f, view.ForModel)
		request.Answer(status+"\n\n"+c.noteFor(request.Session, f), err)
	case o.Action == "result" && f.unfinished():
		request.Answer(c.noteFor(request.Session, f), nil)
	case o.Action == "result":
		request.Answer(view.Results(f.dir, f.record, o.Agent, int(min(offset, 1<<30))))
	case o.Action == continueAgent:
		c.continueAgent(request, agent, f, o, request.Answer)
	case o.Action == "resume" && !f.record.Status.Active():
		c.launchForModel(launch.Request{Session: request.Session, Call: request, Agent: agent, Resume: o.RunID, MaxCost: o.MaxCost})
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

func (c *Control) listForModel(session string, all bool) string {
	shown, runs, problems := c.listed(session, all, view.ForModel)
	parts := append([]string{shown}, problems...)
	own := slices.DeleteFunc(runs, func(run hostabi.RunView) bool { return run.ParentSessionID != session })
	switch {
	case slices.ContainsFunc(own, func(run hostabi.RunView) bool { return run.Status.Active() }):
		parts = append(parts, noteActive)
	case all:
	case len(own) > 0:
		parts = append(parts, noteFinished)
	default:
		parts = append(parts, "With all: true, this lists the project's runs from every session.")
	}
	return strings.Join(parts, "\n\n")
}

func (c *Control) noteFor(session string, f found) string {
	note, active := noteFinished, noteActive
	if f.record.ParentSessionID != session {
		note, active = noteOthersFinished, noteOthersActive
	}
	if f.unfinished() {
		note = active
	}
	asked := store.Place{Session: session, RunID: f.record.RunID}
	if c.polled[asked] == f.record.Status {
		note += noteRepeated
	}
	c.polled[asked] = f.record.Status
	return note
}

// statusTool is drawers' workflow_status: it may wait for the run, and shows its result.
func (c *Control) statusTool(request *host.Request, in *input.Input) {
	f, err := c.find(request.Session, in.Word("run_id", "runId"))
	if err := errors.Join(in.Err(), err); err != nil {
		request.Answer("", fmt.Errorf("%w\n\n%s", err, c.listForModel(request.Session, false)))
		return
	}
	own := f.record.ParentSessionID == request.Session // otherwise, reading the result here is not its delivery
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
		if notice.Text != "" && own {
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
	ended := func(notification string) string {
		timer.Stop()
		return render(notification)
	}
	if own {
		f.live.Await(request, ended)
	} else {
		c.watch(request, f, ended)
	}
}

// watch is live.Run.Await for a session that is not owed the notification.
func (c *Control) watch(request *host.Request, f found, render func(notification string) string) {
	if request.Pending() && f.unfinished() {
		c.at.Loop.After(watchMs, func() { c.watch(request, f, render) })
	} else if request.Pending() {
		notice, _ := f.dir.Notice() // without it there is the status
		request.Answer(render(notice.Text), nil)
	}
}
