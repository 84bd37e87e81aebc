package engine

import (
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/loop"
)

// cacheLifeMs is how long providers keep a prompt prefix that nothing uses.
const cacheLifeMs = 5 * 60_000

// prefix is the agents whose requests begin alike. The first goes ahead, and the
// others follow once its response has begun, so that they read its prompt cache.
type prefix struct {
	usedAt    int64
	leader    *agent
	followers []*agent
	timer     *loop.Timer
}

// stagger calls next when the agent may send its first request.
func (a *agent) stagger(next func()) {
	r, now := a.run, a.run.loop.Awake()
	if r.options.PrefixStaggerMs == 0 || a.worktree != nil {
		next()
		return
	}
	key := fmt.Sprint(a.choice.Model, a.choice.Agent, a.choice.ToolLists, a.schema)
	group := r.prefixes[key]
	switch {
	case group != nil && group.leader != nil && group.leader != a:
		group.followers = append(group.followers, a)
		a.wait("waiting for the prompt cache", next)
		return
	case group == nil || now-group.usedAt > cacheLifeMs:
		group = &prefix{leader: a}
		group.timer = r.loop.After(r.options.PrefixStaggerMs, group.release)
		r.prefixes[key], a.leads = group, group
	}
	group.usedAt = now
	next()
}

func (p *prefix) release() {
	if p == nil {
		return
	}
	followers := p.followers
	p.leader, p.followers = nil, nil
	p.timer.Stop()
	for _, a := range followers {
		a.wake()
	}
}
