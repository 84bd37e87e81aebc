// Package throttle decides when an agent may start, and when it may make its next
// model request: slots, ceilings, rate limits, outages and the prefix stagger.
//
// It owns a ticket for each live agent, and what is known of each provider. It must
// not know anything of an agent but its ticket.
package throttle

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/health"
	"github.com/opencode-weft/weft/wasm/internal/loop"
)

// Throttle is what all the runs of a process share.
type Throttle struct {
	loop       *loop.Loop
	providers  map[string]*provider
	routes     map[hostabi.Model]*health.Route
	gated      []*Ticket // longest waiting first
	nextLook   *loop.Timer
	nextLookAt int64
}

// New returns a throttle to which no provider has given trouble.
func New(l *loop.Loop) *Throttle {
	return &Throttle{loop: l, providers: map[string]*provider{}, routes: map[hostabi.Model]*health.Route{}}
}

// OpenGates lets through those that nothing holds any more, longest waiting first.
func (t *Throttle) OpenGates() { t.openGates(nil) }

// openGates does so for one run, or with nil for all.
func (t *Throttle) openGates(only *Queue) {
	for _, ticket := range slices.Clone(t.gated) {
		if ticket.gated && (only == nil || ticket.queue == only) {
			ticket.tryGate()
		}
	}
}

// lookAgainAt has the runs advance at a time by the Awake clock, or sooner.
func (t *Throttle) lookAgainAt(at int64) {
	if !t.nextLook.Pending() || at < t.nextLookAt {
		t.nextLook.Stop()
		t.nextLook, t.nextLookAt = t.loop.After(at-t.loop.Awake(), func() {}), at
	}
}

func (t *Throttle) route(model hostabi.Model) *health.Route {
	if t.routes[model] == nil {
		t.routes[model] = &health.Route{}
	}
	return t.routes[model]
}

func (t *Throttle) provider(name string) *provider {
	if t.providers[name] == nil {
		t.providers[name] = &provider{loop: t.loop, name: name}
	}
	return t.providers[name]
}
