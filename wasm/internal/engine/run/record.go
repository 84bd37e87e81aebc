package run

import (
	"cmp"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

func newRecord(at *host.Location, plan *launch.Plan) *store.Run {
	id := at.Process.NewID()
	record := &store.Run{
		Format: store.Format, TaskID: "task_" + id, Project: at.Project, Owner: at.Process.Owner,
		Budget: *cmp.Or(plan.Budget, new(int64)), MaxCost: plan.MaxCost, Automatic: plan.Automatic, Terminal: plan.Terminal,
		RunView: hostabi.RunView{
			RunID: store.RunIDPrefix + id, Name: text.Line(plan.Meta.Name, text.NameWidth), Description: text.Line(plan.Meta.Description, text.ReasonWidth),
			Status: hostabi.RunRunning, Directory: at.Directory, ParentSessionID: plan.Session, StartedAt: at.Loop.Now(), Phases: []hostabi.PhaseView{},
		},
	}
	record.Saved, record.SavedDigest = plan.Saved()
	if from := plan.Resumed; from != nil {
		record.ResumedFrom, record.Base, record.Checks = from.Record.RunID, from.Record.Base, from.Record.Checks
		record.ResumeMode, record.Reruns = cmp.Or(plan.ResumeMode, at.Options.Compat.ResumeMode, journal.Safe), map[string]int{}
	}
	return record
}

// create stores what a resume needs, durably. run.json comes last: without it there is no run.
func (r *Run) create(plan *launch.Plan) (writer *journal.Writer, err error) {
	err = r.Dir.Create(plan.Source.Text, plan.Args)
	if err == nil {
		writer, err = journal.Create(r.Dir, r.Record.RunID)
	}
	if err == nil {
		err = r.mode.Mark()
	}
	if err == nil {
		err = r.Dir.SaveRun(r.Record)
	}
	if err != nil {
		return nil, unstored(err)
	}
	if plan.Resumed != nil {
		err = plan.Resumed.Claim(r.at.Store, r.Record)
	}
	return writer, err
}

func (r *Run) reject(plan *launch.Plan) error {
	record := r.Record
	record.Rejected, record.Status, record.EndedAt = true, hostabi.RunFailed, r.at.Loop.Now()
	record.Error, record.Reason = plan.Refusal, text.Line(text.FirstLine(plan.Refusal), text.ReasonWidth)
	err := r.Dir.Create(plan.Source.Text, plan.Args)
	if err == nil {
		err = r.Dir.SaveRun(record)
	}
	if err != nil {
		return fmt.Errorf("%s\n%w", plan.Refusal, unstored(err))
	}
	return nil
}

func unstored(cause error) error {
	return fmt.Errorf("the run could not be stored, so nothing ran: %w", cause)
}

// Save writes run.json, for readers in other processes.
func (r *Run) Save() {
	if !r.over {
		r.Feed.Summarize()
		r.Feed.Stored("record", r.Dir.SaveRun(r.Record))
	}
}
