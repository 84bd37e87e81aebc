package sim

import "github.com/opencode-weft/weft/hostabi"

// reload replaces the plugin instance, while the agents that opencode lets go on do so. No run may stop for it.
func (s *sim) reload() {
	old, rebuild, early := s.location, s.chance(0.5), s.chance(0.3)
	s.logf("reload; rebuilding: %v, the new instance first: %v", rebuild, early)
	s.tally["reloads"]++
	if early {
		s.location = old.Process.Open(s.open)
	}
	old.Leave(rebuild)
	for range s.IntN(6) {
		for ticks := s.IntN(30); ticks > 0 && s.world.Tick(); {
			ticks--
		}
		if active := s.activeChildren(); len(active) > 0 {
			s.think(pick(s, active...))
		}
	}
	if !old.Process.Alive() {
		return
	}
	if !early {
		s.location = old.Process.Open(s.open)
	}
	s.closing, s.reloadedAt = old.Request(hostabi.Request{Close: &hostabi.Close{Removed: true}}), s.world.Now
}

// skip lets time pass, but not the minute after which runs stop waiting for the end of a reload.
func (s *sim) skip(ms int64) {
	until := s.world.Now + ms
	if s.closing != nil && s.closing.Response == nil {
		until = min(until, s.reloadedAt+59_000)
	}
	s.world.Skip(until)
}
