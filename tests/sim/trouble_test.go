package sim

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

// traced matches the files whose writes are printed.
var traced = regexp.MustCompile(`\w+/(journal|run|notification|wf_\w+|resumed\w*)\.[^/]+$`)

// scriptFile matches the files that scripts read and write.
var scriptFile = regexp.MustCompile(`^/project/[AB]\d\.txt$`)

// noise is the fields of a traced effect that hold nothing.
var noise = regexp.MustCompile(`"\w+":(null|""|0|false)(,|\b)|"Rules":\[[^]]*\]|You are a subagent[^\\]*\\u003c[^\\]*\\u003e[^\\]*`)

func (s *sim) crash() {
	s.logf("crash")
	s.tally["crashes"]++
	s.noteCutOff()
	s.location.Process.Kill()
	if s.crashed = true; s.chance(0.4) {
		s.logf("power loss")
		s.tally["power losses"]++
		s.disk.LosePower(s.Rand)
		for _, j := range s.jobs {
			clear(j.cutOff)
		}
		s.loseLines()
	}
}

// loseLines notes that the journal may lack the latest steering of the agents that are at work.
func (s *sim) loseLines() {
	for _, f := range s.children {
		f.unsynced = f.unsynced || !f.delivered
	}
	for _, c := range s.world.Children {
		s.unsynced[c.ID] = true
	}
}

// loseWrite notes that a writeFile may go unrecorded, so that a resume takes the file for the user's.
func (s *sim) loseWrite() {
	for _, j := range s.jobs {
		if j.attempt != nil && j.attempt.result == "" {
			j.attempt.flawed = true
		}
	}
}

// burn reports whether the crash is due.
func (s *sim) burn() bool {
	s.fuse--
	return s.fuse == 0
}

func (s *sim) file(op hostabi.FileOp) hostabi.FileResult {
	s.record(op)
	if strings.HasSuffix(op.Path, "/journal.jsonl") && len(op.Data) > 0 && !slices.Contains(s.journals, op.Path) {
		s.journals = append(s.journals, op.Path)
	}
	if s.sound--; s.sound < 0 && s.broken > 0 {
		s.broken--
		s.tally["disk errors"]++
		s.logf("  disk error: %s %s", op.Verb, op.Path)
		if strings.HasSuffix(op.Path, "/journal.jsonl") {
			s.loseLines()
		} else if scriptFile.MatchString(op.Path) {
			s.loseWrite()
		}
		return machine.Failure(op, pick(s, syscall.ENOSPC, syscall.EIO))
	}
	due := s.burn()
	if due && len(op.Data) > 0 && s.chance(0.5) {
		op.Data, op.Sync = op.Data[:s.IntN(len(op.Data))], false
	}
	result := s.disk.File(op)
	if s.trace != nil && traced.MatchString(op.Path) && (len(op.Data) > 0 || op.Verb == hostabi.FileRemove || op.Verb == hostabi.FileRename) {
		s.logf("  %s %s sync=%v %s %.1200s", op.Verb, traced.FindString(op.Path), op.Sync, result.Code, strings.TrimSpace(string(op.Data)))
	}
	if due {
		s.crash()
	}
	return result
}

func (s *sim) emitted(p *harness.Process, e hostabi.Effect) {
	s.record(e)
	if e.Create != nil {
		s.owners[e.Create.RunID] = p
	}
	s.watchQuestions(e)
	surface := e.Surface != nil || e.Standby != nil || e.Response != nil && e.Response.Surface != nil
	if s.trace != nil && !surface && e.Sandbox == nil && e.Exec == nil && e.Publish == nil && e.Alarm == nil {
		text, _ := json.Marshal(e)
		s.logf("  %.700s", noise.ReplaceAll(text, nil))
	}
}

// refuse is asked before each effect is carried out, so it is also where a crash can fall between two.
func (s *sim) refuse(e hostabi.Effect) string {
	if s.burn() {
		s.crash()
		return "the process is gone"
	}
	canFail := e.Describe != nil || e.Create != nil || e.Prompt != nil || e.Steer != nil || e.Deliver != nil || e.Exec != nil || e.Ask != nil || e.Form != nil
	if canFail && !s.calm && s.chance(s.refusals) {
		s.logf("effect %d fails", e.ID)
		return "the host failed"
	}
	return ""
}

// fragile is the native code with sandboxes that sometimes trap.
type fragile struct {
	harness.Native
	sim *sim
}

func (f fragile) Sandbox(open hostabi.SandboxOpen) harness.Sandbox {
	return &fragileSandbox{Sandbox: f.Native.Sandbox(open), sim: f.sim}
}

type fragileSandbox struct {
	harness.Sandbox
	sim     *sim
	trapped bool
}

func (f *fragileSandbox) Handle(request []byte) hostabi.SandboxResult {
	if f.trapped = f.trapped || !f.sim.calm && f.sim.chance(f.sim.refusals/2); f.trapped {
		f.sim.logf("the sandbox traps")
		return hostabi.SandboxResult{Trap: "unreachable"}
	}
	return f.Sandbox.Handle(request)
}
