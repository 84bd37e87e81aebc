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

// joinPrefix comes before the agent's session is made, so that the order of the script's calls decides who leads.
func (a *agent) joinPrefix() {
	r, now := a.run, a.run.loop.Awake()
	if r.options.PrefixStaggerMs == 0 || a.worktree != nil {
		return
	}
	key := fmt.Sprint(a.choice.Model, a.choice.Agent, a.choice.ToolLists, a.schema)
	a.prefix = r.prefixes[key]
	if a.prefix == nil || a.prefix.leader == nil && now-a.prefix.usedAt > cacheLifeMs {
		a.prefix = &prefix{leader: a}
		a.prefix.timer = r.loop.After(r.options.PrefixStaggerMs, a.prefix.release)
		r.prefixes[key] = a.prefix
	}
	a.prefix.usedAt = now
}

// stagger calls next when the agent may send its first request.
func (a *agent) stagger(next func()) {
	if group := a.prefix; group != nil && group.leader != nil && group.leader != a {
		group.followers = append(group.followers, a)
		a.wait("waiting for the prompt cache", next)
	} else {
		next()
	}
}

func (a *agent) releaseFollowers() {
	if a.prefix != nil && a.prefix.leader == a {
		a.prefix.release()
	}
}

func (p *prefix) release() {
	followers := p.followers
	p.leader, p.followers = nil, nil
	p.timer.Stop()
	for _, a := range followers {
		a.wake()
	}
}
