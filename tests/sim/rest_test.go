package sim

import "github.com/opencode-weft/weft/hostabi"

// rest asks the engine to, at any moment, and ends it if it consents. Nothing may be lost by that, so no check excuses it as a crash.
func (s *sim) rest() (rested bool) {
	process := s.location.Process
	call := s.location.Request(hostabi.Request{Rest: &hostabi.Rest{}})
	for call.Response == nil && s.world.Tick() {
	}
	if call.Response == nil || call.Response.Rested == nil {
		return false
	}
	s.logf("rest")
	s.tally["rests"]++
	process.Settle()
	if s.readNotifications(); process.Alive() && len(s.openRuns())+len(s.activeChildren())+len(s.world.Prompts)+len(s.world.Forms)+process.Sandboxes() > 0 {
		s.fatalf("the engine rests with the runs %v, or something of theirs, still open", s.openRuns())
	}
	process.Kill()
	return true
}
