package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
)

// job is a script that one session launches, and then resumes again and again.
type job struct {
	session, letter, script, mode string
	runs                          []string // the IDs that the session has learnt, since it last started afresh
	launching                     bool
	launches                      int
	refusal                       string // of the last launch

	bought  map[string]bool           // prompts whose result the script has had, and that a resume can reuse
	wrote   bool                      // any of its agents may have changed the tree
	cutOff  map[string]*harness.Child // by prompt, those that have to go on
	attempt *attempt
	errands

	// workflow_control takes no mode, so it resumes in safe mode, or under the option compat in keyed mode.
	resumedSafely, resumedKeyed bool
}

func (s *sim) newJob(n int) *job {
	j := &job{session: fmt.Sprint("ses_", n), letter: string(rune('A' + n)), mode: pick(s, "safe", "safe", "safe", "keyed", "prefix"), bought: map[string]bool{}, errands: newErrands()}
	j.cutOff = map[string]*harness.Child{}
	j.script = (&generator{sim: s, job: j}).script()
	s.logf("%s, %s:\n%s", j.session, j.mode, strings.TrimPrefix(j.script, prelude))
	return j
}

// over reports whether there is little more to learn from launching the job again.
func (j *job) over() bool { return j.launches >= 5 || j.attempt.flawless() }

// act does one thing as a model, the user or the machine, and lets the engine get part of the way.
func (s *sim) act() {
	j := pick(s, s.jobs...)
	switch active := s.activeChildren(); {
	case !s.location.Process.Alive():
		s.start()
	case s.chance(s.crashes):
		s.fuse = 1 + s.IntN(pick(s, 10, 60))
	case s.chance(s.crashes / 2):
		pick(s, s.close, s.reload, s.reload)()
	case s.chance(0.05):
		s.rest()
	case s.chance(s.diskErrors):
		s.sound, s.broken = s.IntN(pick(s, 1, 25)), pick(s, 1, 1, 1, 3, 50)
	case s.chance(s.meddling) && len(j.runs) > 0:
		s.meddle(j)
	case !j.launching && !j.over() && (s.chance(0.01) || !s.running(j)):
		s.launch(j)
	case s.chance(s.faults / 8):
		s.outage = pick(s, nil, &faults[s.IntN(len(faults))])
	case len(s.world.Prompts) > 0 && s.chance(0.3):
		pick(s, s.world.Prompts...).Decide(s.chance(0.6))
	case s.chance((s.errandRate + s.optionRate) / 3):
		s.answerSome()
	case len(active) > 0 && s.chance(0.9):
		s.think(pick(s, active...))
	default:
		s.skip(pick[int64](s, 10, 1000, 10_000, 700_000))
	}
	for range pick(s, 0, 2, 10, 100, 100) {
		if !s.world.Tick() {
			break
		}
	}
	s.readNotifications()
}

func (s *sim) activeChildren() (active []*harness.Child) {
	for _, c := range s.world.Children {
		if c.Thinking() || s.working[c] && c.InTool() {
			active = append(active, c)
		}
	}
	return active
}

func (s *sim) running(j *job) bool {
	return slices.ContainsFunc(j.runs, func(id string) bool { return s.notices[id] == nil })
}

func (s *sim) launch(j *job) {
	input := map[string]any{"script": j.script}
	if len(j.runs) > 0 {
		input = map[string]any{"resumeFromRunId": pick(s, j.runs...), "resumeMode": j.mode}
	} else {
		j.errands = newErrands()
		clear(j.cutOff)
	}
	if s.calm {
		input["budget"], input["maxCost"] = 1e9, 1e6
	} else if s.chance(0.1) {
		input["budget"] = 40
	}
	s.logf("%s launches; resuming %v", j.session, input["resumeFromRunId"])
	j.launching, j.refusal, j.launches = true, "", j.launches+1
	call := s.location.Tool(j.session, "workflow", input)
	call.Then = func(response *hostabi.Response) {
		output := call.Launched()
		j.launching, j.refusal = false, output.Error
		switch {
		case strings.HasPrefix(response.Text, "<task-notification>"):
			s.notice(j.session, response.Text)
		case output.Error == "":
			j.runs, s.launched = append(j.runs, output.RunID), append(s.launched, output.RunID)
			s.location.Request(hostabi.Request{Session: j.session, Idle: &hostabi.Idle{}})
		case strings.Contains(output.Error, "nothing to resume"):
			if len(j.began)+len(j.cutOff) > 0 || len(j.bought) > 0 && j.reusesAll() {
				s.fatalf("%s, though the script had results", output.Error)
			}
			j.runs = nil
		}
	}
}

func (s *sim) meddle(j *job) {
	action := pick(s, "message", "message", "message", "pause", "resume", "resume", "stop", "stop_agent", "restart_agent", "status", "result", "list")
	input := map[string]any{"action": action, "runId": j.runs[len(j.runs)-1]}
	if action == "message" || strings.HasSuffix(action, "_agent") {
		input["agent"], input["text"], input["urgent"] = pick(s, "0", "1", "2", "3", "5", "*"), "steering", s.chance(0.3)
	}
	s.logf("control %v", input)
	defer s.location.Request(hostabi.Request{Session: j.session, Idle: &hostabi.Idle{}})
	if action == "message" {
		s.messages++
	}
	j.resumedKeyed = j.resumedKeyed || action == "resume" && strings.Contains(s.open.Options, "drawers")
	s.location.Tool(j.session, "workflow_control", input).Then = func(response *hostabi.Response) {
		j.resumedSafely = j.resumedSafely || strings.Contains(response.Text, "async_launched")
		if strings.HasPrefix(response.Text, "<task-notification>") {
			s.notice(j.session, response.Text)
		}
	}
}

// close disposes of the plugin instance, for a reload or an exit.
func (s *sim) close() {
	old, exiting := s.location, s.chance(0.5)
	s.logf("close; exiting: %v", exiting)
	old.Request(hostabi.Request{Close: &hostabi.Close{Exiting: exiting}}).Then = func(*hostabi.Response) {
		if s.location != old {
			return
		}
		for _, run := range s.openRuns() {
			s.ended[run[1]] = true
		}
		if exiting {
			s.crashed = true
			old.Process.Kill()
		} else {
			s.location = old.Process.Open(s.open)
		}
	}
	for s.location == old && old.Process.Alive() {
		if !s.world.Tick() && !s.world.Skip(s.world.Now+60_000) {
			s.fatalf("Close gets no response")
		}
	}
}

var faults = []hostabi.Fault{
	{Type: "provider.invalid-request", Status: 400, Message: "bad request"},
	{Type: "provider.rate-limit", Status: 429, Message: "too many requests"},
	{Type: "provider.rate-limit", Status: 429, Message: "you exceeded your current quota"},
	{Type: "provider.auth", Status: 401, Message: "invalid key"},
	{Type: "provider.internal", Status: 500, Message: "overloaded"},
	{Type: "provider.internal", Status: 502, Message: "bad gateway"},
	{Type: "provider.auth", Status: 403, Message: "forbidden"},
}

func isProviderCheck(c *harness.Child) bool { return c.Label() == "provider check" }

// think makes a child's next move.
func (s *sim) think(c *harness.Child) {
	facts := s.children[c.ID]
	switch {
	case c.InTool():
		s.working[c] = false
		s.logf("%s ends its tool", c.ID)
		c.EndTool("ok", true)
	case s.outage != nil && !s.calm:
		s.logf("%s meets the outage", c.ID)
		pick(s, c.Fail, c.Retry)(*s.outage)
	case isProviderCheck(c):
		s.tally["provider checks"]++
		c.Reply("OK")
	case !s.calm && s.chance(s.faults):
		s.misbehave(c)
	case !s.calm && s.chance(s.crashes*3):
		s.logf("%s searches", c.ID)
		s.working[c] = true
		c.StartTool("websearch", "{}")
	case !s.calm && s.chance(s.writes):
		tool := pick(s, "edit", "shell", "shell")
		s.logf("%s starts %s", c.ID, tool)
		s.acts(facts)
		facts.usedTool = true
		facts.job.wrote, facts.edited, s.working[c] = true, facts.edited || tool == "edit" || c.Directory != "", true
		if tool == "edit" || s.chance(0.5) {
			facts.changed = c.Directory == ""
			s.trees[cmp.Or(c.Directory, project)]++
		}
		c.StartTool(tool, "{}")
	default:
		s.logf("%s answers", c.ID)
		facts.answered = s.moment()
		s.acts(facts)
		inText := strings.Contains(said(c)[0].Text, "Answer this task in text")
		if value := "<" + c.ID + ">"; !inText && c.May(s.location.Session(facts.job.session), "workflow_submit", "*") == hostabi.Allow {
			c.Call("workflow_submit", fmt.Sprintf(`{"v":%q}`, value))
		} else {
			c.Reply(value)
		}
	}
}

func (s *sim) misbehave(c *harness.Child) {
	kind := pick(s, "fail", "retry", "empty", "drop", "invalid", "ask", "ask", "stream", "cancel", "length", "garble", "background")
	s.logf("%s: %s", c.ID, kind)
	switch kind {
	case "fail":
		c.Fail(pick(s, faults...))
	case "retry":
		c.Retry(pick(s, faults[1:]...))
	case "empty":
		c.Reply("")
	case "drop":
		c.Drop("part ")
	case "invalid":
		c.Call("workflow_submit", `{"v":1}`)
	case "ask":
		c.Ask("read", "secret.env")
	case "stream":
		c.Stream(hostabi.ActivityReasoning, "hmm")
	case "length":
		c.Cut("", "length")
	case "garble":
		c.Garble("workflow_submit")
	case "background":
		s.children[c.ID].job.wrote = true
		c.StartBackground("build")
		s.world.After(pick(s, time.Second, time.Minute, time.Hour), func() {
			if len(c.Background) > 0 && c.Busy() {
				c.EndBackground()
			}
		})
	case "cancel": // the user interrupts the child's own session
		c.Interrupt()
	}
}

// drain is helpful until every run has ended.
func (s *sim) drain() {
	if !s.location.Process.Alive() {
		s.start()
	}
	for round := 0; ; round++ {
		s.world.Settle()
		s.readNotifications()
		if active := s.activeChildren(); len(active) > 0 {
			s.think(pick(s, active...))
		} else if len(s.world.Prompts) > 0 {
			s.world.Prompts[0].Decide(true)
		} else if open := s.openRuns(); len(open) == 0 && !slices.ContainsFunc(s.jobs, func(j *job) bool { return j.launching }) {
			return
		} else {
			s.wait(open, round)
		}
		if round > 1000 {
			s.fatalf("runs %v do not end", s.openRuns())
		}
	}
}

// openRuns lists the runs of the present process that have not said that they ended.
func (s *sim) openRuns() (open [][2]string) {
	for _, started := range s.started {
		if started.process == s.location.Process && !s.ended[started.runID] {
			open = append(open, [2]string{started.session, started.runID})
		}
	}
	return open
}

func (s *sim) wait(open [][2]string, round int) {
	for _, run := range open {
		s.answer(run[0], run[1], "Yes")
		s.location.Request(hostabi.Request{RPC: &hostabi.RPCCall{Method: "control", Input: fmt.Sprintf(`{"action":"resume","runId":%q,"maxCost":1e6}`, run[1])}})
	}
	if s.world.Settle(); len(s.activeChildren()) == 0 {
		s.world.Sleep(time.Duration(min(round+1, 60)) * time.Second)
	}
}

// finish resumes a job once more. If the run before was flawless, that must be free.
func (s *sim) finish(j *job) {
	before, children := j.attempt, len(s.world.Children)
	s.launch(j)
	s.drain()
	switch {
	case j.refusal != "" && j.runs != nil:
		s.fatalf("an ended run cannot be resumed: %s", j.refusal)
	case j.refusal != "" || !before.flawless() || !j.safe() || !slices.Contains(j.runs, before.runID):
	case !slices.ContainsFunc(s.notices[before.runID], func(text string) bool { return harness.Part(text, "status") == "completed" }):
		// It was killed as it returned, so an agent that lost to a timer gets a second chance.
	case !s.storedAs(before.runID, "completed"):
		// The same holds when the disk failed as it returned.
	case len(s.world.Children) > children || j.attempt.result != before.result:
		s.fatalf("resuming a flawless run paid for %d agents; its result was %s and is %s", len(s.world.Children)-children, before.result, j.attempt.result)
	default:
		s.tally["free resumes"]++
	}
}
