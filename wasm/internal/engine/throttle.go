package engine

import "github.com/opencode-weft/weft/wasm/internal/loop"

// recoveryMs is how long a provider must go without a rate limit before it gets more agents.
const recoveryMs = 10_000

// provider limits how many agents of all runs use one provider at once.
//
// An agent that is rate limited gives up its seat, and the limit drops to the
// number of those still seated. The host retries by itself; the engine holds that
// retry until a seat is free, so the child's history gains no extra message.
type provider struct {
	loop     *loop.Loop
	name     string
	seated   int
	limit    int // 0 for none
	peak     int // what it was serving when it first refused
	recovery *loop.Timer
}

func (e *Engine) provider(name string) *provider {
	if e.providers[name] == nil {
		e.providers[name] = &provider{loop: e.loop, name: name}
	}
	return e.providers[name]
}

func (p *provider) hasRoom() bool { return p.limit == 0 || p.seated < p.limit }

func (p *provider) seat(a *agent) {
	if !a.seated {
		a.seated = true
		p.seated++
	}
}

func (p *provider) leave(a *agent) {
	if a.seated {
		a.seated = false
		p.seated--
	}
}

func (p *provider) refused(a *agent) {
	if !a.seated {
		return
	}
	if p.limit == 0 {
		p.limit, p.peak = p.seated, p.seated
	}
	p.limit = max(1, min(p.limit, p.seated-1))
	p.leave(a)
	p.recovery.Stop()
	p.recovery = p.loop.After(recoveryMs, p.recover)
}

func (p *provider) recover() {
	if p.limit += max(1, p.limit/2); p.limit > p.peak {
		p.limit = 0
	} else {
		p.recovery = p.loop.After(recoveryMs, p.recover)
	}
}
