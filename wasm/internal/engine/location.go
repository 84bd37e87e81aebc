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
	"github.com/opencode-weft/weft/wasm/internal/engine/recovery"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/permit"
)

// location is the parts that one plugin instance has.
type location struct {
	at         *host.Location
	library    *library.Library
	repository *workspace.Repository
	publisher  *progress.Publisher
	notifier   *notify.Notifier
	control    *control.Control
	closer     *host.Request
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
	l.notifier = notify.New(at, func() { e.checkClosed(l) })
	l.control = control.New(live.Launcher{At: at, Runs: e.runs, Library: l.library, Repository: l.repository, Publisher: l.publisher, Notifier: l.notifier})
	e.locations = append(e.locations, l)
	if at.Options.Disabled {
		request.Respond(hostabi.Response{Surface: &hostabi.Surface{}})
		return
	}
	e.recover(l)
	if !at.Traits.RPC {
		l.control.PollInbox()
	}
	l.library.Refresh(func() { request.Respond(hostabi.Response{Surface: l.library.Surface()}) })
}

func (e *Engine) recover(l *location) {
	recovery.Recovery{
		At: l.at, Notifier: l.notifier, InHand: e.inHand, Halt: e.runs.Sessions.HaltOrphan,
		Worktrees: l.repository.Recover, Survey: l.repository.Survey, Changed: l.repository.Changed,
	}.Start()
}

func (e *Engine) inHand(runID string) bool {
	return e.runs.Find(runID) != nil || slices.ContainsFunc(e.locations, func(l *location) bool { return l.notifier.Expects(runID) })
}

// offerTools gives a model request the tools as they are now, since a saved workflow may have changed.
func (l *location) offerTools(request *host.Request, plan *hostabi.StepPlan) {
	l.library.Refresh(func() {
		plan.Tools = slices.DeleteFunc(slices.Clone(l.library.Surface().Tools), func(tool hostabi.Tool) bool { return tool.Name == permit.SubmitTool })
		request.Respond(hostabi.Response{Step: plan})
	})
}

func (e *Engine) close(l *location, request *host.Request, exiting bool) {
	l.closer = request
	l.at.Close()
	l.control.Close()
	e.runs.StopAt(l.at, "opencode shut the plugin down (it quit, reloaded, or evicted the project)")
	l.notifier.Close(exiting)
	e.checkClosed(l)
}

// checkClosed ends a closing location once its runs are stored and reported. Another in its directory takes over what is left.
func (e *Engine) checkClosed(l *location) {
	if !l.closer.Pending() || l.notifier.Busy() {
		return
	}
	l.publisher.Publish()
	e.locations = slices.DeleteFunc(e.locations, func(other *location) bool { return other == l })
	l.repository.Close()
	l.closer.Respond(hostabi.Response{})
	for _, heir := range e.locations {
		if heir.at.Directory == l.at.Directory && !heir.at.Closing() && !heir.at.Options.Disabled {
			e.recover(heir)
		}
	}
}
