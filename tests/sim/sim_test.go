// Package sim drives the engine through runs that one seed decides entirely:
// the scripts, the order of everything, the faults and the crashes.
package sim

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

var (
	seeds = flag.Uint64("seeds", 400, "how many seeds to run")
	first = flag.Uint64("from", 1, "the first of them")
	only  = flag.Uint64("seed", 0, "run this seed alone, and print all that happens")
)

const (
	project     = "/project"
	maxFailures = 20
)

// failure ends one seed's run.
type failure string

func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(4000))
	from, count := *first, *seeds
	if *only != 0 {
		from, count = *only, 1
	}
	total, failures, record := tally{}, 0, transcripts(t)
	for seed := from; seed < from+count && failures < maxFailures; seed++ {
		s := newSim(seed, total)
		if *only != 0 {
			s.trace = t.Logf
		}
		end := record(seed, s)
		reason := s.run()
		end()
		if reason != "" {
			failures++
			t.Errorf("seed %d: %s\n\tgo test ./tests/sim -run Simulation -seed %[1]d", seed, reason)
		}
	}
	t.Log(total)
	// A simulator that no longer reaches these would pass without testing anything.
	for _, event := range []string{"completed", "failed", "stopped", "crashes", "reloads", "rests", "power losses", "disk errors", "results reused", "free resumes", "provider checks", "commands", "questions", "consents used", "later turns", "agents gone on", "answers taken"} {
		if count >= 200 && total[event] == 0 {
			t.Errorf("no seed led to any %s", event)
		}
	}
}

// tally counts what the seeds led to.
type tally map[string]int

// sim is one seed's world.
type sim struct {
	*rand.Rand
	world    *harness.World
	disk     *machine.Memory
	trees    machine.Trees
	location *harness.Location
	open     hostabi.Open
	jobs     []*job
	ledger
	tally      tally
	trace      func(format string, args ...any)
	transcript *json.Encoder

	concurrency, maxAgents int
	// Each kind of trouble has a rate of its own, often zero, so that one does not hide another.
	faults, meddling, crashes, diskErrors, refusals, writes float64
	errandRate, optionRate                                  float64

	closing    *harness.Call // of the instance that the last reload replaced
	reloadedAt int64

	shared  bool // two jobs work on the tree
	calm    bool // no more trouble
	crashed bool
	outage  *hostabi.Fault // what every request meets
	fuse    int            // effects and file operations left before a crash
	sound   int            // file operations left before the disk fails
	broken  int            // how many fail then
}

func newSim(seed uint64, total tally) *sim {
	s := &sim{Rand: rand.New(rand.NewPCG(seed, 0)), disk: machine.NewMemory(project, "/home"), trees: machine.Trees{}, tally: total, ledger: newLedger()}
	s.world = harness.NewWorld(fragile{sim: s}, s.file, s.fatalf)
	s.world.Trailing = s.chance(0.5)
	s.world.Random, s.world.Model, s.world.Watch, s.world.Heard, s.world.Refuse = s.Rand, s.requested, s.emitted, s.heard, s.refuse
	if s.chance(0.8) {
		s.world.Exec = s.exec(s.trees.On(s.disk))
	}
	s.faults, s.meddling, s.crashes = pick(s, 0, 0.1, 0.4), pick(s, 0, 0.05, 0.2), pick(s, 0, 0.03, 0.1)
	s.diskErrors, s.refusals, s.writes = pick(s, 0, 0, 0.04), pick(s, 0, 0, 0.05), pick(s, 0, 0, 0.3)
	s.errandRate, s.optionRate, s.shared = pick(s, 0, 0.2, 0.6), pick(s, 0, 0.4), s.chance(0.25)
	// What holds only where nothing but kills goes wrong would otherwise hardly ever be checked.
	if s.chance(0.2) {
		s.faults, s.meddling, s.diskErrors, s.refusals, s.writes, s.optionRate, s.crashes = 0, 0, 0, 0, 0, 0, pick(s, 0.1, 0.2)
	}
	s.concurrency, s.maxAgents = pick(s, 1, 2, 4, 16), pick(s, 6, 1000, 1000, 1000)
	options := map[string]any{"maxConcurrentAgents": s.concurrency, "maxAgents": s.maxAgents, "childSessions": pick(s, "nested", "root"), "maxStructuredOutputRetries": 2}
	for _, option := range []struct {
		name  string
		value any
	}{{"agentTimeoutMs", 300_000}, {"confirmAboveAgents", 3}, {"maxCost", 0.05}, {"prefixStaggerMs", 0}, {"compat", "drawers"}, {"outageWaitMs", 5000}} {
		if s.chance(0.15) {
			options[option.name] = option.value
		}
	}
	text, _ := json.Marshal(options)
	s.open = hostabi.Open{Directory: project, HostVersion: pick(s, harness.V1, harness.V2), Options: string(text), OneShot: s.chance(0.1)}
	return s
}

func (s *sim) run() (reason failure) {
	defer func() {
		if cause := recover(); cause != nil {
			var ours bool
			if reason, ours = cause.(failure); !ours {
				reason = failure(fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()))
			}
		}
	}()
	defer s.world.Close()
	s.logf("%+v", s.open)
	s.jobs = []*job{s.newJob(0)}
	if s.shared {
		s.jobs = append(s.jobs, s.newJob(1))
	}
	s.start()
	for steps := 20 + s.IntN(120); steps > 0 && slices.ContainsFunc(s.jobs, func(j *job) bool { return !j.over() || s.running(j) }); steps-- {
		s.act()
	}
	s.calm, s.fuse, s.broken = true, 0, 0
	s.drain()
	for _, j := range s.jobs {
		s.finish(j)
	}
	s.checkAtRest()
	// A run that has used up the option maxCost is remembered only by the engine.
	if !s.rest() && !strings.Contains(s.open.Options, "maxCost") {
		s.fatalf("the engine does not rest with nothing to do")
	}
	// Whatever could not be delivered comes at the next start, and nothing comes again.
	s.location.Process.Kill()
	s.drain()
	s.checkNotifications()
	return ""
}

func (s *sim) start() {
	s.logf("start")
	s.closing = nil
	// A pid is often used again.
	s.location = s.world.Boot(hostabi.Boot{Home: "/home", PID: pick(s, 7, 8), Rests: true}).Open(s.open)
	for _, j := range s.jobs {
		j.launching = false
	}
}

func (s *sim) chance(p float64) bool { return s.Float64() < p }

func pick[T any](s *sim, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *sim) fatalf(format string, args ...any) { panic(failure(fmt.Sprintf(format, args...))) }

func (s *sim) logf(format string, args ...any) {
	if s.trace != nil {
		s.trace(format, args...)
	}
}
