package progress

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const (
	publishEveryMs = 250
	// Streamed text changes a view many times a second, and the file keeps every line for good.
	minorWriteEveryMs = 2000
	// Agents that are silent change no view, and yet lengthen the forecast.
	forecastLastsMs = 15_000
)

// Publisher is the Outlet of a location's runs. It coalesces their changes into deltas.
type Publisher struct {
	at          *host.Location
	feeds       []*Feed
	epoch       string
	seq         int
	publishedAt int64
	timer       *loop.Timer
	heir        *Publisher
}

// NewPublisher returns one with no feeds.
func NewPublisher(at *host.Location) *Publisher { return &Publisher{at: at, epoch: at.Epoch} }

// Follow numbers its deltas after those that an earlier engine has sent.
func (p *Publisher) Follow(before hostabi.Deltas) { p.epoch, p.seq = before.Epoch, before.Seq }

// Deltas names the last delta.
func (p *Publisher) Deltas() hostabi.Deltas {
	return hostabi.Deltas{Location: p.at.ID, Epoch: p.epoch, Seq: p.seq}
}

// HandTo gives another publisher the feeds that are open, and those that open later.
func (p *Publisher) HandTo(heir *Publisher) {
	p.timer.Stop()
	feeds := p.feeds
	p.feeds, p.heir = nil, heir
	for _, f := range feeds {
		p.opened(f)
		f.Touch()
	}
}

func (p *Publisher) opened(f *Feed) {
	for p.heir != nil {
		p = p.heir
	}
	f.outlet, p.feeds = p, append(p.feeds, f)
}

func (p *Publisher) changed() {
	if !p.timer.Pending() {
		p.timer = p.at.Loop.After(p.publishedAt+publishEveryMs-p.at.Loop.Now(), p.Publish)
	}
}

func (p *Publisher) advanced(*Feed) {}

func (p *Publisher) closing(f *Feed) {
	f.Touch()
	p.publish(f)
	f.write(store.FeedEnd)
	p.announce("finished", func() string { return store.JSON(f.run) })
	p.feeds = slices.DeleteFunc(p.feeds, func(other *Feed) bool { return other == f })
}

// Publish sends one delta for all the feeds, and brings their files up to date.
func (p *Publisher) Publish() { p.publish(nil) }

// publish leaves the file of a feed that is closing for its last line.
func (p *Publisher) publish(closing *Feed) {
	p.timer.Stop()
	now, again := p.at.Loop.Now(), false
	delta := deltaHead{Seq: p.seq + 1, Epoch: p.epoch}
	var views [][]byte
	for _, f := range p.feeds {
		if f.changed {
			views = append(views, f.collect()...)
			delta.Runs = append(delta.Runs, *f.run)
			f.outdated.Stop()
			if forecast := f.run.Forecast; forecast != nil && forecast.Ms > 0 {
				f.outdated = p.at.Loop.After(forecastLastsMs, f.Touch)
			}
		}
		if f != closing && (f.major || len(f.unwritten) > 0 && now-f.writtenAt >= minorWriteEveryMs) {
			f.write(store.FeedRun)
		}
		again = again || len(f.unwritten) > 0
	}
	if len(delta.Runs) > 0 {
		p.seq, p.publishedAt = delta.Seq, now
		p.announce("delta", func() string { return encodeDelta(delta, views) })
	}
	if again && !p.timer.Pending() {
		p.timer = p.at.Loop.After(publishEveryMs, p.Publish)
	}
}

func (p *Publisher) announce(event string, data func() string) {
	if p.at.Traits.RPC {
		p.at.Emit(hostabi.Effect{Publish: &hostabi.Publish{Event: event, Data: data()}})
	}
}

// Viewer is the Outlet of a run in virtual time. It sets no timer, and is called by the host's clock.
type Viewer func(hostabi.RunView)

func (Viewer) opened(*Feed) {}

func (Viewer) changed() {}

func (show Viewer) advanced(f *Feed) {
	if f.changed && f.process.Clock()-f.writtenAt >= publishEveryMs {
		f.collect()
		f.write(store.FeedRun)
		show(*f.run)
	}
}

func (Viewer) closing(f *Feed) {
	f.collect()
	f.write(store.FeedEnd)
}
