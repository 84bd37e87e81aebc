package throttle

import "github.com/opencode-weft/weft/wasm/internal/loop"

// cacheLifeMs is how long providers keep a prompt prefix that nothing uses.
const cacheLifeMs = 5 * 60_000

// prefix is the agents whose requests begin alike. The first goes ahead, and the
// others follow once its response has begun, so that they read its prompt cache.
type prefix struct {
	usedAt    int64
	leader    *Ticket
	followers []*Ticket
	timer     *loop.Timer
}

// SharePrefix groups the agent with those of the same key. It comes before its
// session is made, so that the order of the script's calls decides who leads.
func (t *Ticket) SharePrefix(key string) {
	q, now := t.queue, t.queue.loop.Awake()
	if q.options.PrefixStaggerMs == 0 {
		return
	}
	t.prefix = q.prefixes[key]
	if t.prefix == nil || t.prefix.leader == nil && now-t.prefix.usedAt > cacheLifeMs {
		t.prefix = &prefix{leader: t}
		t.prefix.timer = q.loop.After(q.options.PrefixStaggerMs, t.prefix.release)
		q.prefixes[key] = t.prefix
	}
	t.prefix.usedAt = now
}

// Follow reports whether the agent's first request has to wait for CacheReady.
func (t *Ticket) Follow() (waits bool) {
	waits = t.prefix != nil && t.prefix.leader != nil && t.prefix.leader != t
	if waits {
		t.prefix.followers = append(t.prefix.followers, t)
	}
	return waits
}

// ReleaseFollowers lets the others go, if this agent leads them.
func (t *Ticket) ReleaseFollowers() {
	if t.prefix != nil && t.prefix.leader == t {
		t.prefix.release()
	}
}

func (p *prefix) release() {
	followers := p.followers
	p.leader, p.followers = nil, nil
	p.timer.Stop()
	for _, t := range followers {
		t.requester.CacheReady()
	}
}
