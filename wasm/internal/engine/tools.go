package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/catalog"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const (
	listLimit = 50
	maxWaitMs = 120_000

	// What a model hears in place of a result, so that the notification stays the one way it arrives.
	noteActive   = "The run has not finished. End your turn now: its result will arrive as a task notification."
	noteFinished = "The run has finished, and its result is delivered as a task notification. If you have not received it yet, end your turn."
	noteRepeated = " Repeating the call does not wait for the run, or make it any faster."
)

var toolActions = slices.Concat([]string{"list", "status", "result"}, actions)

// tool serves a parent session's tool call.
func (l *location) tool(c *call, tool *hostabi.ToolCall) {
	compat := l.options.Compat.Tools
	c.agent = tool.Agent
	if compat {
		l.working[c.session] = true
	}
	switch {
	case tool.Name == workflowTool:
		l.launchTool(c, tool)
	case tool.Name == controlTool:
		in := readInput(tool.Input)
		l.control(c, in, readOrder(in, toolActions, "model", "tool"))
	case tool.Name == submitTool:
		c.answer("", errors.New("workflow_submit is only for the agents of a running workflow that were given a schema"))
	case compat && tool.Name == "workflow_status":
		l.awaitStatus(c, readInput(tool.Input))
	case compat && (tool.Name == "workflow_stop" || tool.Name == "workflow_save_run"):
		in := readInput(tool.Input)
		action := strings.Split(tool.Name, "_")[1]
		l.control(c, in, order{from: "model", via: "tool", ControlInput: hostabi.ControlInput{
			Action: action, RunID: in.word("run_id", "runId"), Name: in.word("name"), Overwrite: in.flag("overwrite"),
		}})
	default:
		c.answer("", fmt.Errorf("there is no tool %q", text.Line(tool.Name, 80)))
	}
}

func (l *location) control(c *call, in *input, o order) {
	offset, _ := in.number("offset")
	if in.err != nil {
		c.answer("", in.err)
		return
	}
	if o.Action == "list" {
		c.answer(l.listForModel(c.session), nil)
		return
	}
	f, err := l.findInSession(c.session, o.RunID)
	switch {
	case err != nil:
		c.answer("", err)
	case o.Action == "status":
		status, err := l.status(f, view.ForModel)
		c.answer(status+"\n\n"+l.noteFor(f), err)
	case o.Action == "result" && f.unfinished():
		c.answer(l.noteFor(f), nil)
	case o.Action == "result":
		c.answer(view.Results(f.dir, f.record, o.Agent, int(min(offset, 1<<30))))
	case o.Action == "save":
		l.saveScript(f, o, l.approveSave(c, f.record.RunID), c.answer)
	default:
		l.act(f, o, c.answer)
	}
}

// approveSave holds a model's save to its session's rules for writing the file, as in Plan mode.
func (l *location) approveSave(c *call, runID string) catalog.Approver {
	return func(file string, done func(error)) {
		decided := func(err error) {
			if err != nil {
				err = fmt.Errorf("nothing was saved: %w. The user can save it with /workflows save %s", err, runID)
			}
			done(err)
		}
		l.describe(c.session, c.agent, func(parent *hostabi.Parent, err error) {
			if err != nil {
				decided(err)
				return
			}
			who := access{session: c.session, request: c, rules: permit.Effective(parent)}
			if _, needs, err := l.permits(who).ToWrite(file); err != nil {
				decided(err)
			} else {
				l.approve(who, needs, "Save the workflow as "+file, decided)
			}
		})
	}
}

func (f found) unfinished() bool {
	return f.record.Status.Active() || f.live != nil && !f.live.finished
}

func (l *location) listForModel(session string) string {
	runs, problems := l.list(session, listLimit)
	parts := append([]string{view.List(runs, l.loop.Now())}, problems...)
	if slices.ContainsFunc(runs, func(run hostabi.RunView) bool { return run.Status.Active() }) {
		parts = append(parts, noteActive)
	} else if len(runs) > 0 {
		parts = append(parts, noteFinished)
	}
	return strings.Join(parts, "\n\n")
}

func (l *location) noteFor(f found) string {
	note := noteFinished
	if f.unfinished() {
		note = noteActive
	}
	if l.polled[f.record.RunID] == f.record.Status {
		note += noteRepeated
	}
	l.polled[f.record.RunID] = f.record.Status
	return note
}

// awaitStatus is drawers' workflow_status: it may wait for the run, and shows its result.
func (l *location) awaitStatus(c *call, in *input) {
	id := in.word("run_id", "runId")
	f, err := l.findInSession(c.session, id)
	if err = errors.Join(in.err, err); err != nil {
		c.answer("", fmt.Errorf("%w\n\n%s", err, l.listForModel(c.session)))
		return
	}
	render := func(notification string) string {
		status, err := l.status(f, view.ForModel)
		if err != nil {
			status = err.Error()
		}
		return strings.TrimSpace(status + "\n\n" + notification)
	}
	if !f.unfinished() {
		notice, _ := f.dir.Notice() // a run that was refused, or is not yet recovered, has none
		if c.answer(render(notice.Text), nil); notice.Text != "" && l.unhold(id) {
			l.reported(f.record, true)
		}
		return
	}
	wait, _ := in.number("wait_ms") // drawers takes anything that is not a number for no wait
	snapshot := func() {
		if c.pending() {
			c.answer(render(""), nil)
		}
	}
	if f.live == nil || wait == 0 {
		snapshot()
		return
	}
	timer := l.loop.After(int64(min(wait, maxWaitMs)), snapshot)
	c.onAbort = snapshot
	f.live.await(c, func(notification string) string {
		timer.Stop()
		return render(notification)
	})
}
