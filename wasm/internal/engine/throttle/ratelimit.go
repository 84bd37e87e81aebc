package throttle

import "github.com/opencode-weft/weft/wasm/internal/loop"

// recoveryMs is how long a provider must go without a rate limit before it gets more agents.
const recoveryMs = 10_000

// provider limits how many agents of all runs use one provider at once.
//
// An agent that is rate limited stops counting as a user, and the limit drops to
// the number that are left. The host retries by itself; the gate holds that retry
// until there is room, so the child's history gains no extra message.
type provider struct {
	loop     *loop.Loop
	name     string
	users    int
	limit    int // 0 for none
	peak     int // what it was serving when it first refused
	recovery *loop.Timer
}

func (p *provider) hasRoom() bool { return p.limit == 0 || p.users < p.limit }

func (p *provider) enter(t *Ticket) {
	if !t.usesProvider {
		t.usesProvider = true
		p.users++
	}
}

func (p *provider) leave(t *Ticket) {
	if t.usesProvider {
		t.usesProvider = false
		p.users--
	}
}

func (p *provider) rateLimited(t *Ticket) {
	if !t.usesProvider {
		return
	}
	if p.limit == 0 {
		p.limit, p.peak = p.users, p.users
	}
	p.limit = max(1, min(p.limit, p.users-1))
	p.leave(t)
	p.recovery.Stop()
	p.recovery = p.loop.After(recoveryMs, p.recover)
}

func (p *provider) recover() {
	p.limit += max(1, p.limit/2)
	if p.limit > p.peak {
		p.limit = 0
	} else {
		p.recovery = p.loop.After(recoveryMs, p.recover)
	}
}
