package live

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/agent"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/errand"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/nested"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/notify"
	"github.com/opencode-weft/weft/wasm/internal/engine/recovery"
	"github.com/opencode-weft/weft/wasm/internal/engine/run"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const keepAliveMs = 60_000

// mode is the run.Mode of a real run.
type mode struct {
	at         *host.Location
	run        *run.Run
	agents     *agent.Group
	errands    *errand.Group
	machine    *errand.Machine
	loader     *nested.Loader
	tree       *workspace.Tree
	repository *workspace.Repository
	notifier   *notify.Notifier
	usedUp     map[string]float64

	keepAlive      *loop.Timer
	sessionDeleted bool
}

func (l Launcher) newMode(r *run.Run, plan *launch.Plan) *mode {
	who := plan.Who.Detached()
	tree := l.Repository.NewTree(workspace.Run{Record: r.Record, Dir: r.Dir, Who: who, Warn: r.Feed.Warn, Retract: r.Feed.Retract, Save: r.Save, LastWrite: plan.LastWrite()})
	machine := errand.NewMachine(l.At, who, l.Repository, tree, r.Dir)
	return &mode{
		machine: machine, errands: errand.NewGroup(errand.Run{Record: r.Record, Feed: r.Feed, Roster: r.Roster, Queue: r.Queue, Desk: r.Desk, Do: machine.Do}),
		at: l.At, run: r, tree: tree, repository: l.Repository, notifier: l.Notifier, usedUp: l.Runs.usedUp,
		loader: nested.NewLoader(l.At, l.Library, who, r.Record.Name, plan.Approved),
		agents: agent.NewGroup(agent.Run{
			At: l.At, Record: r.Record, Who: who, Sessions: l.Runs.Sessions, Feed: r.Feed, Roster: r.Roster, Queue: r.Queue, Schemas: r.Schemas, Tree: tree,
			Account: r.Account, Desk: r.Desk,
		}),
	}
}

func (m *mode) NewAgent(c *hostabi.Call) call.Call { return m.agents.New(c) }

func (m *mode) NewErrand(c *hostabi.Errand) call.Call { return m.errands.New(c) }

func (m *mode) NewLoad(load *hostabi.Load) call.Call { return m.loader.New(load) }

func (m *mode) Mark() error {
	record := m.run.Record
	return m.at.Store.Mark(store.Marker{
		RunID: record.RunID, Session: record.ParentSessionID, Directory: record.Directory, Host: m.at.Traits.Family, Owner: record.Owner, Version: m.at.Version,
	})
}

func (m *mode) Began() {
	m.notifier.Expect(m.run.Record)
	m.keepAlive = m.at.Loop.After(keepAliveMs, m.stayAlive)
	if m.run.Record.ResumedFrom == "" { // a resume may need no snapshot at all
		m.tree.WithBase(func() {})
	}
}

func (m *mode) stayAlive() {
	m.at.Emit(hostabi.Effect{KeepAlive: &hostabi.KeepAlive{Session: m.run.Record.ParentSessionID}})
	m.keepAlive = m.at.Loop.After(keepAliveMs, m.stayAlive)
}

func (m *mode) Ended() {
	recovery.NoteStop(m.run.Dir, m.run.Record)
	m.keepAlive.Stop()
	m.tree.Close()
	m.tree.Survey()
}

func (m *mode) Pending() (results, removals int) {
	merges, removals := m.tree.Pending()
	return merges + m.machine.Pending(), removals
}

func (m *mode) Report(ending view.Ending) {
	r := m.run
	if r.Account.OnlyUserGoesOn() {
		m.usedUp[r.Record.RunID] = m.at.Options.MaxCost
	}
	var notice store.Notice
	ending.Changed = m.repository.Changed(r.Dir, r.Record)
	notice.Text, notice.Summary = view.Notification(ending)
	r.Feed.Stored("notification", r.Dir.SaveNotice(notice))
	r.Feed.Stored("record", r.Dir.SaveEnd(r.Record))
	r.Feed.Close()
	m.notifier.Report(r.Record, notice, m.sessionDeleted)
}
