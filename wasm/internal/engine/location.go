package engine

import (
	"errors"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/control"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/library"
	"github.com/opencode-weft/weft/wasm/internal/engine/live"
	"github.com/opencode-weft/weft/wasm/internal/engine/notify"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/prune"
	"github.com/opencode-weft/weft/wasm/internal/engine/recovery"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/loop"
)

// location is the parts that one plugin instance has.
type location struct {
	at         *host.Location
	library    *library.Library
	repository *workspace.Repository
	publisher  *progress.Publisher
	notifier   *notify.Notifier
	launcher   live.Launcher
	control    *control.Control
	closer     *host.Request
	standby    *hostabi.Standby // as the host last got it

	calls    []*host.Request // of tools and commands, any of which may yet launch a run
	former   []*location     // that it has taken over from
	patience *loop.Timer     // for an heir
}

func (e *Engine) location(id int) *location {
	for _, l := range e.locations {
		if l.at.ID == id {
			return l
		}
	}
	return nil
}

func (e *Engine) open(request *host.Request, id int, open *hostabi.Open) {
	if e.location(id) != nil {
		request.Answer("", errors.New("this location is already open"))
		return
	}
	at := e.process.Open(id, open)
	l := &location{at: at, library: library.New(at), repository: workspace.Open(at), publisher: progress.NewPublisher(at)}
	l.library.Refreshed = l.standBy
	if open.Deltas != nil {
		l.publisher.Follow(*open.Deltas)
	}
	l.notifier = notify.New(at, func() { e.checkClosed(l) })
	l.launcher = live.Launcher{At: at, Runs: e.runs, Library: l.library, Repository: l.repository, Publisher: l.publisher, Notifier: l.notifier}
	l.control = control.New(l.launcher)
	e.locations = append(e.locations, l)
	if at.Options.Disabled {
		l.standBy()
		request.Respond(hostabi.Response{Surface: &hostabi.Surface{}})
		return
	}
	e.recover(l)
	prune.AtStart(at, l.repository, e.inHand)
	if !at.Traits.RPC {
		l.control.PollInbox()
	}
	l.library.Refresh(func() { request.Respond(hostabi.Response{Surface: l.library.Surface()}) })
}

func (e *Engine) recover(l *location) {
	recovery.Recovery{
		At: l.at, Notifier: l.notifier, InHand: e.inHand, Halt: e.runs.Sessions.HaltOrphan,
		Worktrees: l.repository.Recover, Survey: l.repository.Survey, Changed: l.repository.Changed, Resume: l.launcher.ResumeUnasked,
	}.Start()
}

func (e *Engine) inHand(runID string) bool {
	return e.runs.Find(runID) != nil || slices.ContainsFunc(e.locations, func(l *location) bool { return l.notifier.Expects(runID) })
}

// offerTools gives a model request the tools as they are now, since a saved workflow may have changed.
func (l *location) offerTools(request *host.Request, plan *hostabi.StepPlan) {
	l.library.Refresh(func() {
		plan.Tools = slices.DeleteFunc(slices.Clone(l.library.Surface().Tools), func(tool hostabi.Tool) bool { return slices.Contains(hidden, tool.Name) })
		request.Respond(hostabi.Response{Step: plan})
	})
}

// close stops a location's runs. request is nil if the host has not asked for that.
func (e *Engine) close(l *location, request *host.Request, how hostabi.Close) {
	l.closer = request
	l.patience.Stop()
	l.at.Close()
	for _, each := range l.line() {
		each.control.Close()
	}
	switch {
	case how.Removed:
		e.runs.StopAt(l.at, "the plugin was disabled, removed, or replaced by another version")
	case l.at.Brief:
		e.runs.StopAt(l.at, "opencode shut the plugin down (its command ended)")
	default:
		e.runs.StopAt(l.at, recovery.ShutDown)
	}
	l.at.Release()
	l.notifier.Close(how.Exiting)
	e.checkClosed(l)
}

// checkClosed ends a closing location once its runs are stored and reported. Another in its directory takes over what is left.
func (e *Engine) checkClosed(l *location) {
	if !l.at.Closing() || l.notifier.Busy() || !slices.Contains(e.locations, l) {
		return
	}
	l.publisher.Publish()
	e.drop(l)
	for _, each := range l.line() {
		each.repository.Close()
	}
	l.closer.Respond(hostabi.Response{})
	for _, other := range e.locations {
		if other.serves(l.at.Directory) {
			e.recover(other)
		}
	}
}

func (e *Engine) drop(l *location) {
	e.locations = slices.DeleteFunc(e.locations, func(other *location) bool { return other == l })
}

func (l *location) serves(directory string) bool {
	return l.at.Directory == directory && !l.at.Closing() && !l.at.Left() && !l.at.Options.Disabled
}
