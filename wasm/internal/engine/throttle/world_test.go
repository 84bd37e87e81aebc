package throttle

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
	"github.com/opencode-weft/weft/wasm/internal/fault"
	"github.com/opencode-weft/weft/wasm/internal/loop"
)

const (
	oneSlot  = `{"maxConcurrentAgents": 1}`
	twoSlots = `{"maxConcurrentAgents": 2}`
)

// scenario is a transcript, with a line "command, command -> event; event" for each step.
// A command is a verb of world.do and its words, or a verb of agent.do and the agents that it is for.
//
// An agent uses the model p/m unless it is added as "name:provider/model". Those with
// capital names belong to a second run, whose own events are left out, as does a verb after "second-".
// "$name" is an errand, and "name@2" is of a pipeline's second stage.
type scenario struct {
	name, options string
	limits        spending.Limits
	steps         string
}

func play(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			w := newWorld(t, s)
			for i, line := range strings.Split(strings.TrimSpace(s.steps), "\n") {
				commands, want, _ := strings.Cut(line, "->")
				w.events = nil
				for command := range strings.SplitSeq(commands, ",") {
					words := strings.Fields(command)
					w.do(words[0], words[1:])
				}
				w.settle()
				if got := strings.Join(w.events, "; "); got != strings.TrimSpace(want) {
					t.Fatalf("step %d: %s\n got: %s", i+1, strings.TrimSpace(line), got)
				}
			}
		})
	}
}

type world struct {
	t           *testing.T
	loop        *loop.Loop
	shared      *Throttle
	run, second *run
	agents      map[string]*agent
	checked     func(*hostabi.Turn)
	unsettled   bool // a command has been given since the last advance
	events      []string
}

func newWorld(t *testing.T, s scenario) *world {
	h := hosttest.New(t, hostabi.Open{Options: s.options})
	if len(h.At.Problems) > 0 {
		t.Fatal(h.At.Problems)
	}
	w := &world{t: t, loop: h.At.Loop, shared: New(h.At.Loop), agents: map[string]*agent{}}
	w.run, w.second = &run{say: w.say}, &run{say: func(string, ...any) {}}
	for _, r := range []*run{w.run, w.second} {
		r.account, _ = spending.Open(s.limits)
		r.queue = w.shared.NewQueue(r, r.account, &h.At.Options)
	}
	return w
}

// settle advances only after a command or a timer, so that a wake-up which was never set is missed.
func (w *world) settle() {
	for w.unsettled || w.loop.FireNext() {
		w.unsettled = false
		w.shared.OpenGates()
		w.run.queue.Schedule()
		w.second.queue.Schedule()
	}
}

func (w *world) sleep(ms int64) {
	w.settle()
	for range ms {
		w.loop.Advance(w.loop.Now()+1, 0)
		w.settle()
	}
}

func (w *world) say(format string, args ...any) {
	w.events = append(w.events, fmt.Sprintf(format, args...))
}

var checkTurns = map[string]*hostabi.Turn{
	"answered":    {},
	"unsent":      nil,
	"interrupted": {Interrupted: true},
	"500":         {Fault: &hostabi.Fault{Status: 500, Message: "still down"}},
	"429":         {Fault: &hostabi.Fault{Status: 429, Message: "slow down"}},
	"413":         {Fault: &hostabi.Fault{Status: 413, Message: "too large"}},
}

func (w *world) do(verb string, words []string) {
	r, meter := w.run, w.run.account.NewMeter()
	number, _ := strconv.ParseInt(strings.Join(words, ""), 0, 64)
	w.unsettled = w.unsettled || verb != "sleep"
	if word, ok := strings.CutPrefix(verb, "second-"); ok {
		verb, r, meter = word, w.second, w.second.account.NewMeter()
	}
	switch verb {
	case "add":
		for _, word := range words {
			w.add(word)
		}
	case "sleep":
		w.sleep(number)
	case "tokens":
		meter.Charge(hostabi.Usage{Output: number})
	case "dollars":
		meter.Charge(hostabi.Usage{NanoUSD: number * 1e9})
	case "pause":
		r.paused = true
	case "resume":
		err := r.account.Raise(float64(number), true)
		if err != nil {
			w.t.Fatal(err)
		}
		r.queue.Resume()
		r.paused = false
	case "replaying", "replayed":
		r.replaying = verb == "replaying"
	case "settling", "settled":
		r.settling = verb == "settling"
	case "idle?":
		w.say("%v", r.queue.Idle())
	case "close":
		r.queue.Close()
	case "check":
		w.checked(checkTurns[words[0]])
	case "count":
		w.say("%d queued, %d active", r.queue.Queued(), r.queue.Active())
		if r.queue.Stuck() {
			w.say("stuck")
		}
	default:
		for _, name := range words {
			w.agents[name].do(verb)
		}
	}
}

func (w *world) add(word string) {
	word, suffix, _ := strings.Cut(word, "@")
	stage, _ := strconv.Atoi(suffix)
	name, model, _ := strings.Cut(word, ":")
	provider, id, _ := strings.Cut(cmp.Or(model, "p/m"), "/")
	a, r := &agent{world: w, name: name}, w.run
	if name == strings.ToUpper(name) {
		r = w.second
	}
	if name[0] == '$' {
		w.agents[name], a.ticket = a, r.queue.AddErrand(a, stage)
		return
	}
	// Each has a variant of its own, which must not give it a lane of its own.
	w.agents[name], a.ticket = a, r.queue.Add(a, hostabi.Model{Provider: provider, ID: id, Variant: name}, id == "free", stage)
	a.limit()
}

type run struct {
	say               func(string, ...any)
	queue             *Queue
	account           *spending.Account
	paused, replaying bool
	settling          bool
	throttled         string
}

func (r *run) Paused() bool    { return r.paused }
func (r *run) Settling() bool  { return r.settling }
func (r *run) Replaying() bool { return r.replaying }

func (r *run) Warn(warning string) {
	clause, _, _ := strings.Cut(warning, ",")
	r.say("warning: %s", clause)
}

func (r *run) PauseFor(cause string) {
	r.paused = true
	r.say("paused: %s", cause)
}

func (r *run) Throttled(how string) {
	if how != r.throttled {
		r.throttled = how
		r.say("[%s]", strings.ReplaceAll(how, "is not answering: its agents wait while one probes", "is down"))
	}
}

// agent asks for its first request as soon as it may, and again after every failure.
type agent struct {
	*world
	name, held  string
	ticket      *Ticket
	busy, ended bool
}

// verdicts are the verbs for errors. After those that begin with "retry", opencode tries again by itself.
var verdicts = map[string]fault.Verdict{
	"429":      {Class: fault.SlowDown, Cause: "it is busy"},
	"429-1m":   {Class: fault.SlowDown, RetryAfterMs: 60_000},
	"429-2m":   {Class: fault.SlowDown, RetryAfterMs: 120_000},
	"500":      {Class: fault.Outage, Cause: "it is down"},
	"402":      {Class: fault.WaitForUser, Cause: "no credit"},
	"403":      {Class: fault.WaitForUser, Cause: "forbidden", Unsure: true},
	"retry429": {Class: fault.SlowDown, Cause: "it is busy"},
	"retry500": {Class: fault.Outage, Cause: "it is down"},
}

func (a *agent) do(verb string) {
	t := a.ticket
	switch verb {
	case "ask":
		t.EnterGate()
	case "leave":
		t.LeaveGate()
	case "held?":
		a.say("%v", t.Held())
	case "tool":
		a.busy = true
	case "read":
		t.ReleaseFollowers()
	case "answer":
		t.Answered()
	case "interrupt":
		t.Interrupted()
	case "finish":
		t.Answered()
		t.Finish(true)
	case "return":
		t.Return()
	case "done":
		a.do("finish")
		t.Return()
	case "again":
		a.again("p")
	case "drop":
		a.end()
	case "refuse", "refuse-otherwise", "refuse-midway":
		own := t.Refused(&hostabi.Fault{Message: strings.TrimSuffix(verb, "-midway")}, verb == "refuse-midway")
		if own {
			a.Stop(call.Failure("its own"))
		} else {
			t.EnterGate()
		}
	default:
		verdict, known := verdicts[verb]
		if !known {
			a.t.Fatalf("no such verb: %s", verb)
		}
		t.Failed(&hostabi.Fault{Message: "oops"}, verdict, !strings.HasPrefix(verb, "retry"))
		if !a.ended {
			t.EnterGate()
		}
	}
}

// limit gives an agent whose name ends in "+" the model q/m to move on to, and one whose name ends in "!" a second.
func (a *agent) limit() {
	if strings.HasSuffix(a.name, "!") {
		a.ticket.Limit(1000)
	}
	if strings.HasSuffix(a.name, "+") {
		a.ticket.Yield(func(why string) {
			a.say("%s moves on (%s)", a.name, why)
			a.again("q")
		})
	}
}

// again ends the agent's attempt and queues the next.
func (a *agent) again(provider string) {
	a.end()
	next := &agent{world: a.world, name: a.name}
	a.agents[a.name], next.ticket = next, a.ticket.Again(next, hostabi.Model{Provider: provider, ID: "m"}, false)
}

func (a *agent) end() {
	a.ended = true
	if !a.ticket.Queued() {
		a.ticket.Finish(false)
	}
	a.ticket.Return()
}

// Begin takes what follows a dot in the agent's name for its prefix. The agent "slow" asks for nothing yet.
func (a *agent) Begin() {
	if _, key, shares := strings.Cut(a.name, "."); shares {
		a.ticket.SharePrefix(key)
	}
	switch {
	case a.ticket.Follow():
		a.say("%s follows", a.name)
	case a.name == "slow" || a.name[0] == '$':
		a.say("%s begins", a.name)
	default:
		a.ticket.EnterGate()
	}
}

func (a *agent) Stop(o call.Outcome) bool {
	if o.Throw != nil {
		a.say("%s throws %s", a.name, o.Throw.Name)
	} else {
		a.say("%s %s: %s", a.name, o.Status, o.Error)
	}
	a.end()
	return true
}

func (a *agent) Cleared() {
	if a.held != "" && a.held != string(holdRateLimit) {
		a.t.Errorf("%s is still shown as %q", a.name, a.held)
	}
	a.say("%s sends", a.name)
}

func (a *agent) CacheReady() { a.ticket.EnterGate() }
func (a *agent) Busy() bool  { return a.busy }

var shortHolds = map[hold]string{holdCost: "cost", holdUser: "user", holdDoubt: "doubt", holdProvider: "provider", holdSlot: "slot", holdRateLimit: "rate"}

func (a *agent) Held(why string) {
	if why != "" && why != a.held {
		a.say("%s waits (%s)", a.name, shortHolds[hold(why)])
	}
	a.held = why
}

func (a *agent) CheckProvider(sent func(), done func(*hostabi.Turn)) (end func()) {
	a.say("%s checks", a.name)
	sent()
	a.checked = done
	return func() { a.say("check ends") }
}
