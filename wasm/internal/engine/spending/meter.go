package spending

import "github.com/opencode-weft/weft/hostabi"

// maxUsage keeps the sums of a host's figures from overflowing.
const maxUsage = 1 << 46

// Meter is one agent's usage, which it passes on to its run's account.
type Meter struct {
	account *Account
	session hostabi.Usage // of its current session
	others  hostabi.Usage
}

// NewMeter returns a meter at zero.
func (a *Account) NewMeter() Meter { return Meter{account: a} }

// Total is all that the agent has used.
func (m *Meter) Total() hostabi.Usage {
	return combine(m.others, m.session, func(x, y int64) int64 { return x + y })
}

// Session takes the total of the agent's session, and reports whether that has grown.
// Reports may come out of order, and a total never shrinks.
func (m *Meter) Session(usage hostabi.Usage) (grown bool) {
	was := m.Total()
	m.session = combine(m.session, usage, func(x, y int64) int64 { return max(x, min(y, maxUsage)) })
	return m.count(was)
}

// Charge adds what another session has used for the agent, and reports whether that was anything.
func (m *Meter) Charge(usage hostabi.Usage) (grown bool) {
	was := m.Total()
	m.others = combine(m.others, usage, func(x, y int64) int64 { return x + max(0, min(y, maxUsage)) })
	return m.count(was)
}

// NextSession starts on a new session, and keeps what the last has used.
func (m *Meter) NextSession() { m.others, m.session = m.Total(), hostabi.Usage{} }

func (m *Meter) count(was hostabi.Usage) bool {
	now := m.Total()
	m.account.nanoUSD += now.NanoUSD - was.NanoUSD
	m.account.tokens += now.Output + now.Reasoning - was.Output - was.Reasoning
	return now != was
}

func combine(a, b hostabi.Usage, with func(x, y int64) int64) hostabi.Usage {
	return hostabi.Usage{
		Input: with(a.Input, b.Input), Output: with(a.Output, b.Output), Reasoning: with(a.Reasoning, b.Reasoning),
		CacheRead: with(a.CacheRead, b.CacheRead), CacheWrite: with(a.CacheWrite, b.CacheWrite), NanoUSD: with(a.NanoUSD, b.NanoUSD),
	}
}
