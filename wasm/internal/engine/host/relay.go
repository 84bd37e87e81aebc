package host

import "github.com/opencode-weft/weft/hostabi"

// relay is the host, with the effects of a location that has left sent to its heir.
type relay struct {
	hostabi.Host
	left map[int]*Location
}

func (r *relay) Emit(effect hostabi.Effect) {
	from := r.left[effect.Location]
	if from == nil {
		r.Host.Emit(effect)
		return
	}
	switch carrier := from.Carrier(); {
	case effect.Surface != nil || effect.Standby != nil: // its heir offers its own
	case carrier.Awaits():
		carrier.held = append(carrier.held, effect)
	case carrier == from:
		r.Host.Emit(effect)
	default:
		effect.Location, effect.Inherited = carrier.ID, from.Options.DataDir
		r.Host.Emit(effect)
	}
}

// Leave holds the location's effects until HandTo or Release.
func (l *Location) Leave() { l.left, l.Process.relay.left[l.ID] = true, l }

// Left reports whether opencode has taken the location's plugin instance away, for a reload or for good.
func (l *Location) Left() bool { return l.left }

// Awaits reports whether it has left, and has neither an heir nor been closed.
func (l *Location) Awaits() bool { return l.left && l.heir == nil && !l.closing }

// Carrier is the location whose adapter carries this one's effects: itself, or the last of its heirs.
func (l *Location) Carrier() *Location {
	for l.heir != nil {
		l = l.heir
	}
	return l
}

// HandTo has another location carry the effects of one that has left, beginning with those that are held.
func (l *Location) HandTo(heir *Location) {
	l.heir = heir
	held, withdrawn := l.takeHeld(), map[int]bool{}
	for _, effect := range held {
		if effect.Withdraw != nil {
			withdrawn[effect.Withdraw.Ask] = true
		}
	}
	for _, effect := range held {
		if withdrawn[effect.ID] { // it would only flash up
			l.Loop.Reply(hostabi.Reply{ID: effect.ID, Error: "withdrawn"})
		} else {
			l.Loop.Emit(effect)
		}
	}
}

// Release sends what a closed location had held to its own adapter. With no hooks left there, nothing may start.
func (l *Location) Release() {
	for _, effect := range l.takeHeld() {
		if effect.Create != nil || effect.Prompt != nil || effect.Ask != nil || effect.Form != nil {
			l.Loop.Reply(hostabi.Reply{ID: effect.ID, Error: ErrClosed.Error()})
		} else {
			l.Loop.Emit(effect)
		}
	}
	if l.heir == nil {
		delete(l.Process.relay.left, l.ID)
	}
}

func (l *Location) takeHeld() (held []hostabi.Effect) {
	held, l.held = l.held, nil
	return held
}
