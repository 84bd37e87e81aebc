package live

import (
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/engine/call/agent"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/errand"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/library"
	"github.com/opencode-weft/weft/wasm/internal/engine/notify"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/resume"
	"github.com/opencode-weft/weft/wasm/internal/engine/run"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// Launcher starts the runs of one location.
type Launcher struct {
	At         *host.Location
	Runs       *Runs
	Library    *library.Library
	Repository *workspace.Repository
	Publisher  *progress.Publisher
	Notifier   *notify.Notifier
}

// Run is a real run.
type Run struct {
	*run.Run
	Advice []string // what `weft check` would find in its script

	mode *mode // nil if it was rejected
}

// Launch gives done a run that has begun, a run that was stored as rejected, or an error.
func (l Launcher) Launch(request launch.Request, done func(*Run, error)) {
	finder := resume.Finder{Store: l.At.Store, Project: l.At.Project, Runs: l.Runs, Settle: l.Repository.Settle, Examine: l.Repository.Examine}
	launch.ForSession(l.At, l.Library, finder.Find, request, func(plan *launch.Plan, err error) {
		if err != nil {
			done(nil, err)
		} else {
			done(l.begin(plan))
		}
	})
}

// Relaunch is Launch for a stored script, which the caller cannot mend: that it is refused is an error like any other.
func (l Launcher) Relaunch(request launch.Request, done func(*Run, error)) {
	l.Launch(request, func(r *Run, err error) {
		if err == nil && r.Record.Rejected {
			err = fmt.Errorf("its script was refused: %s", r.Record.Error)
		}
		done(r, err)
	})
}

func (l Launcher) begin(plan *launch.Plan) (r *Run, err error) {
	if plan.Terminal != nil && plan.Refusal != "" { // its user has the file, and "last" must stay the run to resume
		return nil, errors.New(plan.Refusal)
	}
	setting := run.Setting{Throttle: l.Runs.throttle, Outlet: l.Publisher}
	if plan.Call != nil && plan.Resumed != nil { // a model cannot get past the user's ceiling by resuming
		setting.UsedUp = l.Runs.usedUp[plan.Resumed.Record.RunID]
	}
	spent, err := l.admitAutomatic(plan)
	if err != nil {
		plan.Sandbox.Close()
		return nil, err
	}
	r = &Run{Advice: plan.Advice}
	r.Run, err = run.Launch(l.At, plan, setting, func(begun *run.Run) run.Mode {
		begun.Account.Carry(spent)
		r.mode = l.newMode(begun, plan)
		return r.mode
	})
	if err != nil {
		return nil, err
	}
	if !r.Record.Rejected {
		l.Runs.runs = append(l.Runs.runs, r)
	}
	return r, nil
}

// Agent gives the agent with this index, or nil if it has ended or is reused.
func (r *Run) Agent(index int) *agent.Agent { return r.mode.agents.Live(index) }

// Changed is what a run that has finished has done to the user's files.
func (r *Run) Changed() view.Changed { return r.mode.repository.Changed(r.Dir, r.Record) }

// Errand is Agent for an errand.
func (r *Run) Errand(index int) *errand.Errand { return r.mode.errands.Live(index) }

// Await has a tool call answered with the notification, as render gives it, of a run that has not finished.
func (r *Run) Await(request *host.Request, render func(notification string) string) {
	r.mode.notifier.Await(r.Record.RunID, request, render)
}
