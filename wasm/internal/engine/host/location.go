package host

import (
	"errors"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// ErrClosed answers what is asked of a location that has been shut down.
var ErrClosed = errors.New("this instance of the workflow plugin has been shut down, so nothing was done; try again in the next turn")

// Location is one plugin instance: its directory, its options and the way to its adapter.
// Its fields do not change once it is open.
type Location struct {
	Process *Process
	Loop    *loop.Loop
	Disk    disk.Disk

	ID        int
	Epoch     string // differs from every other location's, also across restarts
	Version   string // of the plugin
	Directory string
	Project   string
	Options   options.Options
	Problems  []string // with the options
	Traits    hostabi.Traits
	Dialect   permit.Dialect
	Headless  bool // nobody is there to resume a run that pauses
	Brief     bool // the process will not last
	Private   bool // the process is a server that `weft run` has started for itself
	Store     store.Store
	Terminal  Terminal // nil but in the view that ForTerminal gives

	closing bool
	left    bool
	heir    *Location
	held    []hostabi.Effect // from its Leave until it has an heir
}

// Open reads a plugin instance's options.
func (p *Process) Open(id int, open *hostabi.Open) *Location {
	l := &Location{
		Process: p, Loop: p.Loop, Disk: p.Disk, ID: id, Epoch: p.NewID(), Version: open.Version,
		Directory: open.Directory, Project: open.Project, Traits: open.HostTraits(), Headless: open.OneShot, Brief: open.OneShot || open.Brief,
	}
	if p.Boot.Env[PrivateVariable] != "" {
		l.Private, l.Brief = true, true
	}
	if l.Project == "" || l.Project == "/" { // opencode's project outside git
		l.Project = l.Directory
	}
	l.Options, l.Problems = options.Load(open.Options, p.Boot, l.Directory)
	if l.Options.Headless != nil {
		l.Headless = *l.Options.Headless
	}
	l.Dialect, l.Store = permit.DialectOf(l.Traits), store.Store{Disk: p.Disk, Root: l.Options.DataDir}
	return l
}

// Close notes that the location is being shut down. It still carries effects.
func (l *Location) Close() { l.closing = true }

// Closing reports whether Close has been called on its Carrier.
func (l *Location) Closing() bool { return l.Carrier().closing }

// Emit sends the location's adapter an effect that has no reply.
func (l *Location) Emit(effect hostabi.Effect) {
	if l.Terminal != nil && forUser(effect) {
		l.Terminal.Carry(effect, nil)
		return
	}
	effect.Location = l.ID
	l.Loop.Emit(effect)
}

// Call sends it an effect, and returns its ID. done gets the reply.
func (l *Location) Call(effect hostabi.Effect, done func(hostabi.Reply)) int {
	if l.Terminal != nil && forUser(effect) {
		return l.Terminal.Carry(effect, done)
	}
	effect.Location = l.ID
	return l.Loop.Call(effect, done)
}

// Show puts text before the user of a session.
func (l *Location) Show(session, text string) {
	l.Emit(hostabi.Effect{Show: &hostabi.Show{Session: session, Text: text}})
}

// NewSandbox returns a sandbox with the location's limits.
func (l *Location) NewSandbox() *loop.Sandbox {
	return l.Loop.Sandbox(hostabi.SandboxOpen{MemoryMB: l.Options.ScriptMemoryMB, TimeoutMs: l.Options.ScriptTimeoutMs})
}
