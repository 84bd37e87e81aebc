package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

// Process is opencode or the weft command, with one engine.
type Process struct {
	PID int
	// Busy keeps the sandboxes from answering, as a script in mid-computation would.
	Busy bool
	// Stdout, Stderr and Exit are those of the weft command.
	Stdout, Stderr strings.Builder
	Exit           *hostabi.Exit

	world     *World
	boot      int
	engine    Engine
	dead      bool
	handling  bool
	alarm     int64
	asleepMs  int64
	events    []hostabi.Event
	tasks     []task
	requests  int
	calls     map[int]*Call
	locations []*Location
	sandboxes map[int]Sandbox
}

// task is an effect that has yet to be carried out, or news on its way. Those of one lane keep their order.
type task struct {
	lane   string
	effect hostabi.Effect
	news   *hostabi.Activity
}

// Boot starts a process. The seed and, unless given, the pid follow from how many came before.
func (w *World) Boot(boot hostabi.Boot) *Process {
	w.boots++
	boot.Seed, boot.PID = cmp.Or(boot.Seed, fmt.Sprint("seed-", w.boots)), cmp.Or(boot.PID, 1000+w.boots)
	boot.CPUs, boot.Platform = cmp.Or(boot.CPUs, 32), cmp.Or(boot.Platform, "linux")
	p := &Process{PID: boot.PID, world: w, boot: w.boots, calls: map[int]*Call{}, sandboxes: map[int]Sandbox{}}
	p.engine = w.Code.Engine(p)
	p.Send(hostabi.Event{Boot: &boot})
	w.processes = append(w.processes, p)
	return p
}

// Send queues an event for the engine.
func (p *Process) Send(event hostabi.Event) { p.events = append(p.events, event) }

// Alive reports whether the process has neither exited nor been killed.
func (p *Process) Alive() bool { return !p.dead }

// Kill ends the process at once, even in the middle of a batch: nothing that its
// engine does from here on reaches the world.
func (p *Process) Kill() {
	if p.dead {
		return
	}
	w := p.world
	p.dead, w.processes = true, slices.DeleteFunc(slices.Clone(w.processes), func(other *Process) bool { return other == p })
	w.Prompts = slices.DeleteFunc(w.Prompts, func(prompt *Prompt) bool { return prompt.process == p })
	w.Forms = slices.DeleteFunc(w.Forms, func(form *Form) bool { return form.process == p })
	for _, child := range w.Children {
		if child.process == p {
			child.abandon()
		}
	}
	for _, sandbox := range p.sandboxes {
		sandbox.Close()
	}
	if !p.handling {
		p.engine.Close()
	}
}

// Unanswered lists the requests that have had no response.
func (p *Process) Unanswered() (requests []hostabi.Request) {
	for _, call := range p.calls {
		requests = append(requests, call.Request)
	}
	return requests
}

// Sandboxes counts the instances that are open.
func (p *Process) Sandboxes() int { return len(p.sandboxes) }

// File is part of hostabi.Host.
func (p *Process) File(op hostabi.FileOp) hostabi.FileResult {
	if p.dead {
		return machine.Failure(op, syscall.EIO)
	}
	return p.world.file(op)
}

// Emit is part of hostabi.Host.
func (p *Process) Emit(effect hostabi.Effect) {
	if p.dead {
		return
	}
	if effect.Alarm != nil {
		p.alarm = effect.Alarm.At
	} else {
		p.tasks = append(p.tasks, task{lane: cmp.Or(p.world.takenUp(effect.Create), laneOf(effect)), effect: effect})
	}
	if p.world.Watch != nil {
		p.world.Watch(p, effect)
	}
}

func laneOf(e hostabi.Effect) string {
	switch {
	case e.Sandbox != nil:
		return fmt.Sprint("sandbox ", e.Sandbox.Sandbox)
	case e.Prompt != nil:
		return e.Prompt.Session
	case e.Steer != nil:
		return e.Steer.Session
	case e.Interrupt != nil:
		return e.Interrupt.Session
	case e.Answer != nil:
		return e.Answer.Session
	case e.Release != nil:
		return e.Release.Session
	case e.Create != nil || e.Exec != nil || e.Mirror != nil || e.Describe != nil || e.Deliver != nil || e.EndBackground != nil:
		return fmt.Sprint("effect ", e.ID)
	}
	return ""
}

// Settle works until this process can do no more by itself. Another may be in mid-batch.
func (p *Process) Settle() {
	for p.tick() {
	}
}

// tick carries out one effect, or hands the engine one batch.
func (p *Process) tick() bool {
	random := p.world.Random
	input := len(p.events) > 0 || p.alarm != 0 && p.alarm <= p.world.Now
	next := slices.IndexFunc(p.tasks, func(t task) bool { return !p.Busy || t.effect.Sandbox == nil || t.effect.Sandbox.Close })
	if next >= 0 && !(input && random != nil && random.IntN(3) == 0) {
		if random != nil {
			lane := p.tasks[random.IntN(len(p.tasks))].lane
			next = slices.IndexFunc(p.tasks, func(t task) bool { return t.lane == lane })
		}
		t := p.tasks[next]
		if p.tasks = slices.Delete(p.tasks, next, next+1); t.news != nil {
			p.Send(hostabi.Event{Activity: t.news})
		} else {
			p.perform(t.effect)
		}
		return true
	}
	if input {
		count := len(p.events)
		if random != nil && count > 0 && random.IntN(2) == 0 {
			count = 1 + random.IntN(count)
		}
		p.handle(count)
	}
	return input
}

func (p *Process) handle(count int) {
	batch := hostabi.Batch{Now: p.world.Now, AsleepMs: p.asleepMs, Events: p.events[:count:count]}
	p.asleepMs = 0
	if p.events = p.events[count:]; p.alarm <= batch.Now {
		p.alarm = 0
	}
	p.handling = true
	err := p.engine.Handle(batch)
	if p.handling = false; p.dead {
		p.engine.Close()
	} else if err != nil {
		p.world.Fatalf("the engine trapped: %v", err)
	}
}

// reply ends an effect that asked for it.
func (p *Process) reply(id int, reply hostabi.Reply) {
	if reply.ID = id; id != 0 {
		p.Send(hostabi.Event{Reply: &reply})
	}
}

func (p *Process) perform(e hostabi.Effect) {
	w := p.world
	if w.Refuse != nil {
		if reason := w.Refuse(e); reason != "" {
			p.reply(e.ID, hostabi.Reply{Error: reason})
			return
		}
	}
	switch {
	case e.Response != nil:
		p.respond(e.Response)
	case e.Sandbox != nil:
		p.reply(e.ID, hostabi.Reply{Sandbox: p.callSandbox(e.Sandbox)})
	case e.Exec != nil:
		p.reply(e.ID, p.exec(*e.Exec))
	case e.Mirror != nil:
		p.reply(e.ID, machine.Mirror(*e.Mirror))
	case e.Print != nil && e.Print.Stderr:
		p.Stderr.WriteString(e.Print.Text)
	case e.Print != nil:
		p.Stdout.WriteString(e.Print.Text + string(e.Print.Data))
	case e.Exit != nil:
		p.Exit = e.Exit
		p.Kill()
	case e.Watch != nil: // every Step goes to the engine anyway
	case e.Location < 1 || e.Location > len(p.locations):
		w.Fatalf("an effect names no location: %+v", e)
	default:
		p.locations[e.Location-1].perform(e)
	}
}

// exec runs a program to its end, so a Cancel finds nothing left to end.
func (p *Process) exec(request hostabi.Exec) hostabi.Reply {
	if request.Cancel != 0 {
		return hostabi.Reply{}
	} else if p.world.Exec == nil {
		return hostabi.Reply{Error: "ENOENT: " + request.Argv[0]}
	}
	result, err := p.world.Exec(request)
	if err != nil {
		return hostabi.Reply{Error: err.Error()}
	}
	return hostabi.Reply{Exec: &result}
}

func (p *Process) callSandbox(call *hostabi.SandboxCall) *hostabi.SandboxResult {
	if call.Open != nil {
		p.sandboxes[call.Sandbox] = p.world.Code.Sandbox(*call.Open)
	}
	sandbox := p.sandboxes[call.Sandbox]
	if sandbox != nil && call.Close {
		sandbox.Close()
		delete(p.sandboxes, call.Sandbox)
	}
	if call.Close {
		p.tasks = slices.DeleteFunc(p.tasks, func(t task) bool {
			overtaken := t.effect.Sandbox != nil && t.effect.Sandbox.Sandbox == call.Sandbox
			if overtaken {
				p.reply(t.effect.ID, hostabi.Reply{Sandbox: &hostabi.SandboxResult{Trap: "the sandbox was closed"}})
			}
			return overtaken
		})
	}
	if sandbox == nil || call.Close {
		return &hostabi.SandboxResult{Trap: "the sandbox was closed"}
	}
	if len(call.Request) == 0 {
		return &hostabi.SandboxResult{}
	}
	result := sandbox.Handle(call.Request)
	if p.world.Heard != nil {
		p.world.Heard(sandbox, call.Request, result)
	}
	return &result
}
