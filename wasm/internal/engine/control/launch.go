package control

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/input"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/live"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// receipt is the workflow tool's output.
type receipt struct {
	Status        string `json:"status"`
	TaskID        string `json:"taskId"`
	TaskType      string `json:"taskType"`
	WorkflowName  string `json:"workflowName"`
	RunID         string `json:"runId"`
	Summary       string `json:"summary"`
	TranscriptDir string `json:"transcriptDir"`
	ScriptPath    string `json:"scriptPath"`
	Warning       string `json:"warning,omitempty"`
	Error         string `json:"error,omitempty"`
}

// workflowTool serves a model's launch.
func (c *Control) workflowTool(request *host.Request, agent string, in *input.Input) {
	asked := launch.Request{
		Session: request.Session, Call: request, Agent: agent,
		Source: hostabi.Source{File: store.ScriptFile, Text: []byte(in.Verbatim("script"))},
		Name:   in.Word("name"), Path: in.Word("scriptPath", "script_path"),
		Args:   in.Args(c.at.Options.Compat.ParseAnyArgs),
		Resume: in.Word("resumeFromRunId", "resume_from_run_id"), ResumeMode: in.OneOf(journal.Modes, "resumeMode"),
	}
	if budget, given := in.Number("budget", "budget_tokens"); given {
		asked.Budget = new(int64(math.Ceil(budget)))
	}
	asked.MaxCost, _ = in.Number("maxCost") // a model that fills in 0 does not lift the user's ceiling
	id, err := c.wholeID(request.Session, asked.Resume)
	if err := cmp.Or(in.Err(), err); err != nil {
		request.Answer("", err)
		return
	}
	asked.Resume = id
	c.launchForModel(asked)
}

// launchForModel answers the tool call that asks for the launch.
func (c *Control) launchForModel(asked launch.Request) {
	request := asked.Call
	c.launcher.Launch(asked, func(r *live.Run, err error) {
		switch {
		case err != nil:
			request.Answer("", err)
		case r.Record.Rejected || !c.holdCall(request, r):
			request.Answer(store.JSON(receiptOf(r)), nil)
		}
	})
}

// holdCall has a tool call answered with its run's notification, where only that can keep the process alive.
func (c *Control) holdCall(request *host.Request, r *live.Run) (held bool) {
	if !c.at.Headless || c.at.Traits.HoldsIdle {
		return false
	}
	r.Await(request, func(notification string) string { return notification })
	request.OnAbort(func() {
		if !c.at.Left() { // opencode 1 aborts every tool call when it reloads
			r.Stop("the user cancelled the workflow call")
		}
	})
	return true
}

func receiptOf(r *live.Run) receipt {
	record := r.Record
	out := receipt{
		Status: "async_launched", TaskID: record.TaskID, TaskType: "local_workflow", WorkflowName: record.Name, RunID: record.RunID,
		TranscriptDir: r.Dir.Path, ScriptPath: r.Dir.File(store.ScriptFile), Warning: strings.Join(slices.Concat(record.Warnings, r.Advice), "\n"), Error: record.Error,
	}
	if record.Rejected {
		out.Summary = "The script was refused and nothing ran. Correct it and call workflow again; no notification will come."
		return out
	}
	out.Summary = fmt.Sprintf("Workflow %q is running in the background", record.Name)
	if record.ResumedFrom != "" {
		out.Summary += ", resuming run " + record.ResumedFrom
	}
	if len(r.Advice) > 0 {
		out.Summary += ". Read the warning: if it shows a mistake in the script, stop the run with workflow_control before it spends more, and correct it"
	}
	out.Summary += ". End your turn now: its result will arrive as a task notification. Do not poll, sleep or wait for it."
	return out
}
