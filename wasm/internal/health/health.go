// Package health follows whether a model is answering, from the requests of all who use it.
// It tells an outage from one sender's bad request, and paces the probes. Times are milliseconds.
package health

import (
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/fault"
)

const (
	firstBackoffMs = 2000
	lastBackoffMs  = 30_000
	// An error is a sender's own once it has come back this often with others answered in between.
	ownStrikes = 3
	// hostTries is the most that opencode tries a request. Weft gives no sender up sooner.
	hostTries = 11
	// A rate limit is counted by the minute, and one sender may be crowded out for far longer.
	rateWindowMs = 60_000
	crowdedOutMs = 15 * 60_000
)

// Route is one model of one provider. Its zero value is healthy.
type Route struct {
	clock  int // orders requests and failures
	served int // when the newest request that was answered was sent
	episode
}

// episode is the failures since the last answer.
type episode struct {
	failing   []*Sender
	down      bool
	since     int64
	latest    Failure
	probe     *Sender
	probes    int
	nextProbe int64
}

// Sender is one agent's record on a route. Its zero value has never failed.
type Sender struct {
	sent, failedAt             int
	failures, giveUps, strikes int // since its last answer
	blocking                   bool
	since, notBefore           int64
}

// Failure is a request that got an error.
type Failure struct {
	fault.Verdict
	Message string
	At      int64
	Final   bool // opencode does not try again
	Crowded bool // others are using the provider
}

// Failures counts the sender's since it was last answered.
func (s *Sender) Failures() int { return s.failures }

// Sent notes that a request is on its way.
func (r *Route) Sent(s *Sender) {
	r.clock++
	s.sent = r.clock
}

// Answered notes that the model has served the sender's latest request. That ends an outage.
func (r *Route) Answered(s *Sender) {
	r.served, r.episode, *s = max(r.served, s.sent), episode{}, Sender{sent: s.sent}
}

// Failed notes a failure, and reports whether the error has proved to be the sender's own.
func (r *Route) Failed(s *Sender, f Failure) (own bool) {
	if s.failures == 0 {
		s.since = f.At
	}
	paced := f.Class == fault.SlowDown
	struck := s.failures > 0 && r.served > s.failedAt && !(paced && f.Crowded && f.At-s.since < crowdedOutMs)
	if struck {
		s.strikes++
	}
	r.clock++
	s.failedAt, s.failures, s.blocking = r.clock, s.failures+1, f.Final || !paced
	if f.Final {
		s.giveUps++
		s.notBefore = f.At + max(backoff(s.giveUps), f.RetryAfterMs)
	}
	if struck && s.strikes >= ownStrikes && (s.giveUps > 0 || s.failures >= hostTries) && (!paced || f.At-s.since >= rateWindowMs) {
		return true
	}
	r.join(s, f)
	return false
}

func (r *Route) join(s *Sender, f Failure) {
	if len(r.failing) == 0 {
		r.since = f.At
	}
	if len(r.failing) == 0 || r.probe == s {
		r.probes++
		r.probe, r.nextProbe = nil, f.At+backoff(r.probes)
	}
	r.latest = f
	if !slices.Contains(r.failing, s) {
		r.failing = append(r.failing, s)
	}
	r.down = r.down || s.blocking && slices.ContainsFunc(r.failing, func(other *Sender) bool { return other != s && other.blocking })
}

func backoff(tries int) int64 { return min(int64(firstBackoffMs)<<min(tries-1, 10), lastBackoffMs) }

// Leave takes out a sender that will send no more for now. With the last that failed, the trouble is forgotten.
func (r *Route) Leave(s *Sender) {
	r.Dismiss(s)
	s.notBefore = 0
	r.failing = slices.DeleteFunc(r.failing, func(other *Sender) bool { return other == s })
	if len(r.failing) == 0 {
		r.episode = episode{}
	}
}

// Troubled reports whether a request has failed since the last answer.
func (r *Route) Troubled() bool { return len(r.failing) > 0 }

// Down reports whether several senders have failed since the last answer. Only the probe may send then.
func (r *Route) Down() bool { return r.down }

// Latest is the newest failure of a troubled route.
func (r *Route) Latest() Failure { return r.latest }

// Lasted is for how long requests have failed, counting from no earlier than a time.
func (r *Route) Lasted(from int64) int64 { return r.latest.At - max(r.since, from) }

// Holds reports whether the sender must wait for an answer to another, or for its turn as the probe.
func (r *Route) Holds(s *Sender) bool {
	return r.probe != s && (r.down || s.giveUps > 0 && slices.Contains(r.failing, s))
}

// NotBefore is when the sender's own back-off ends.
func (s *Sender) NotBefore() int64 { return s.notBefore }

// NextProbe is when a probe is due, unless one is under way.
func (r *Route) NextProbe() (at int64, wanted bool) {
	return r.nextProbe, r.Troubled() && r.probe == nil
}

// Appoint makes a sender the probe, until it fails or anyone is answered.
func (r *Route) Appoint(s *Sender) { r.probe = s }

// Dismiss frees the post of probe if the sender holds it.
func (r *Route) Dismiss(s *Sender) {
	if r.probe == s {
		r.probe = nil
	}
}

// Before reports whether the sender should probe sooner than another: it has failed less, or longer ago.
func (s *Sender) Before(other *Sender) bool {
	return s.failures < other.failures || s.failures == other.failures && s.failedAt < other.failedAt
}
