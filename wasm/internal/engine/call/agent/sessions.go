package agent

import (
	"maps"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
)

// Sessions are the child sessions of all the runs of a process.
type Sessions struct {
	process   *host.Process
	onDeleted func(session string)
	agents    map[string]*attempt
	orphans   map[string]int64 // those that nothing awaits any more, and until when they are halted on sight
	deletedAt int64
}

// NewSessions returns none. onDeleted is told of each session that has been deleted.
func NewSessions(process *host.Process, onDeleted func(session string)) *Sessions {
	return &Sessions{process: process, onDeleted: onDeleted, agents: map[string]*attempt{}, orphans: map[string]int64{}}
}

// Has reports whether a request is about the work of a running agent.
func (s *Sessions) Has(asked *hostabi.Request) bool {
	return s.agents[asked.Session] != nil && (asked.Step != nil || asked.Idle != nil || asked.Admit != nil || asked.Ran != nil || asked.Tool != nil)
}

// Serve answers such a request.
func (s *Sessions) Serve(request *host.Request, asked *hostabi.Request) {
	switch a := s.agents[asked.Session]; {
	case asked.Step != nil:
		a.step(child.StepRequested{Request: request.ID, Step: asked.Step})
	case asked.Idle != nil:
		a.step(child.IdleRequested{Request: request.ID})
	case asked.Admit != nil:
		a.workspace.BeginEdit(*asked.Admit, func(refusal error) {
			if refusal != nil {
				request.Answer("", refusal)
				return
			}
			a.workspace.Admit(asked.Admit.Name, asked.Admit.Input, func(refusal error) { request.Answer("", refusal) })
		})
	case asked.Ran != nil:
		a.workspace.Ran(*asked.Ran, func() { request.Answer("", nil) })
	case asked.Tool != nil:
		a.step(child.ToolCalled{Request: request.ID, Name: asked.Tool.Name, Input: asked.Tool.Input})
	}
}

// Observe hands a session's live news to its agent.
func (s *Sessions) Observe(activity *hostabi.Activity) {
	if a := s.agents[activity.Session]; a != nil {
		a.workspace.Observe(activity)
		a.step(child.Observed{Activity: activity})
	}
}

// Deleted notes that a session, of any kind, is gone.
func (s *Sessions) Deleted(session string) {
	s.deletedAt = s.process.Loop.Awake()
	s.onDeleted(session)
}

// Halts reports whether a model request of a session without an agent must not be made.
func (s *Sessions) Halts(session string) bool { return s.orphans[session] > s.process.Loop.Awake() }

// Halting reports whether that goes for any session.
func (s *Sessions) Halting() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.orphans)), s.Halts)
}

// HaltOrphan stops a child of a run that died, which opencode may have revived. It does so once.
func (s *Sessions) HaltOrphan(at *host.Location, session string) {
	if s.orphans[session] == 0 {
		s.halt(at, session)
	}
}

// await has a session that is to go on halted on sight until an agent has it, and never interrupted as an orphan.
func (s *Sessions) await(session string) {
	if s.orphans[session] == 0 {
		s.haltOnSight(session, child.OrphanMs)
	}
}

// adopt ends that. After its release, a turn in it is the user's.
func (s *Sessions) adopt(session string) {
	if s.orphans[session] != 0 {
		s.orphans[session] = -1
	}
}

func (s *Sessions) halt(at *host.Location, session string) {
	s.haltOnSight(session, child.OrphanMs)
	at.Emit(hostabi.Effect{Interrupt: &hostabi.Interrupt{Session: session}})
}

func (s *Sessions) haltOnSight(session string, ms int64) {
	s.orphans[session] = s.process.Loop.Awake() + ms
	if s.process.Boot.Rests {
		s.process.Loop.Emit(hostabi.Effect{Watch: &hostabi.Watch{Session: session}})
	}
}
