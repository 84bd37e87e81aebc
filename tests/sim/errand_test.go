package sim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

// errands is what the checks know of one line of runs' commands and questions, each by its text.
type errands struct {
	began    map[string]bool // calls with the option once
	done     map[string]bool // those of them whose success the script has had
	answered map[string]bool
	actors   map[string]*facts // the last child to act for each agent among them
	consents int               // that the user has given, and no call has used
}

func newErrands() errands {
	return errands{began: map[string]bool{}, done: map[string]bool{}, answered: map[string]bool{}, actors: map[string]*facts{}}
}

// errand gives a promise of a short text. A command's text and a question's are unique, as prompts are.
func (g *generator) errand() string {
	g.sites++
	text := fmt.Sprintf(`"%s%d " + input`, g.letter, g.sites)
	file := fmt.Sprintf("%s%d.txt", g.letter, g.IntN(2))
	switch g.IntN(8) {
	case 0:
		return fmt.Sprintf("readFile(%q).then((r) => String(r?.length))", file)
	case 1:
		return fmt.Sprintf(`glob("%s*.txt").then((r) => r.length)`, g.letter) // the other script's files would be changes from outside
	case 2:
		return "now()"
	case 3:
		return fmt.Sprintf("question(%s, { %s })", text, pick(g.sim, "", `default: "d"`, "timeoutMs: 3000"))
	case 4:
		g.wrote = true
		return fmt.Sprintf("writeFile(%q, %s)", file, text)
	}
	verb := pick(g.sim, "look", "look", "change", "send")
	// A command is taken for a writer when git fails, and when another changes the tree beside it.
	g.wrote = g.wrote || verb == "change" || g.world.Exec == nil || g.refusals+g.diskErrors+g.writes > 0 || g.shared
	return fmt.Sprintf("shell([%q, %s], { once: %v }).then((r) => r.exitCode)", verb, text, verb == "send")
}

// exec runs a script's commands, and leaves the rest to git. A command prints the tree's version after it.
func (s *sim) exec(git func(hostabi.Exec) (hostabi.ExecResult, error)) func(hostabi.Exec) (hostabi.ExecResult, error) {
	return func(request hostabi.Exec) (hostabi.ExecResult, error) {
		verb := request.Argv[0]
		if request.Argv[len(request.Argv)-1] == "flaky" && !s.calm && s.chance(0.4) {
			s.tally["failed checks"]++
			return hostabi.ExecResult{Code: 1}, nil
		} else if verb != "look" && verb != "change" && verb != "send" {
			return git(request)
		}
		text := request.Argv[1]
		j := s.jobs[text[0]-'A']
		s.logf("%s %s", verb, text)
		s.tally["commands"]++
		switch {
		case verb == "change":
			s.trees[project]++
		case verb == "send":
			s.beginOnce(j, text)
		case j.bought[text] && j.reusesAll():
			s.fatalf("the command %q runs again", text)
		}
		result := hostabi.ExecResult{Stdout: fmt.Appendf(nil, "%d at %d", s.trees[project], s.moment())}
		if !s.calm && s.chance(s.faults) {
			result.Code, result.TimedOut = pick(s, 1, -1), s.chance(0.3)
		}
		return result, nil
	}
}

func (s *sim) beginOnce(j *job, text string) {
	if j.done[text] {
		s.fatalf("%q is marked once, and is repeated after its success", text)
	}
	if j.began[text] {
		s.tally["consents used"]++
		if j.consents--; j.consents < 0 {
			s.fatalf("%q is marked once, and starts over without the user's yes", text)
		}
	}
	j.began[text] = true
}

// tookErrand checks an errand's result as the script receives it.
func (s *sim) tookErrand(a *attempt, made call, result hostabi.Result) {
	e, j := made.errand, a.job
	s.logf("the script gets %d: %s %v", result.ID, result.Value, result.Throw)
	if result.Throw != nil {
		a.flawed = true
		return
	} else if e.Ask != nil {
		j.answered[e.Ask.Question] = j.answered[e.Ask.Question] || s.journaled(e.Key)
		return
	} else if e.Shell == nil {
		return
	}
	var out struct {
		ExitCode *int
		Stdout   string
	}
	var version int
	_ = json.Unmarshal([]byte(result.Value), &out) // what cannot be read has no exit code
	_, _ = fmt.Sscan(out.Stdout, &version)         // and a command that never ran has no version
	verb, text, durable := e.Shell.Argv[0], e.Shell.Argv[1], s.journaled(`"`+out.Stdout+`"`)
	if out.ExitCode == nil || *out.ExitCode != 0 {
		a.flawed = true
		return
	}
	switch {
	case verb == "change":
		a.version = max(a.version, version)
	case verb == "send":
		j.done[text] = durable
	case j.safe() && version < made.version:
		s.fatalf("%q got a result from version %d of the tree, after the script had changed it to %d", text, version, made.version)
	case durable:
		j.bought[text] = true
	}
}

// journaled reports whether a result with this text is durable.
func (s *sim) journaled(text string) bool {
	for _, journal := range s.journals {
		for line := range bytes.Lines(s.disk.Durable(journal)) {
			if bytes.HasPrefix(line, []byte(`{"type":"result"`)) && bytes.Contains(line, []byte(text)) && bytes.HasSuffix(line, []byte("\n")) {
				return true
			}
		}
	}
	return false
}

var (
	announced = regexp.MustCompile(`^Workflow "sim" asks: (.*)`)
	consented = regexp.MustCompile(`Answered \\"Yes\\" to: Run #`)
)

// watchQuestions sees each question as it is put, and each yes as it is taken.
func (s *sim) watchQuestions(e hostabi.Effect) {
	session, question := "", ""
	switch {
	case e.Form != nil:
		session, question = e.Form.Session, e.Form.Question
	case e.Show != nil && announced.MatchString(e.Show.Text):
		session, question = e.Show.Session, announced.FindStringSubmatch(e.Show.Text)[1]
	case e.Response != nil && consented.MatchString(e.Response.Text):
		s.answering[e.Response.ID].consents++
	}
	for _, j := range s.jobs {
		if j.session == session && j.answered[question] {
			s.fatalf("%q is asked twice", question)
		} else if j.session == session {
			s.tally["questions"]++
		}
	}
}

// answer deals with a run's oldest question, as its user.
func (s *sim) answer(session, runID, text string) {
	action := map[bool]string{true: "dismiss", false: "answer"}[text == ""]
	input := fmt.Sprintf(`{"action":%q,"runId":%q,"text":%q}`, action, runID, text)
	asked := s.location.Request(hostabi.Request{RPC: &hostabi.RPCCall{Method: "control", Input: input}})
	s.answering[asked.Request.ID] = s.jobs[strings.TrimPrefix(session, "ses_")[0]-'0']
}

func (s *sim) answerSome() {
	if len(s.world.Forms) > 0 && s.chance(0.3) {
		pick(s, s.world.Forms...).Answer(pick(s, "", "No"))
	} else if open := s.openRuns(); len(open) > 0 {
		run := pick(s, open...)
		s.answer(run[0], run[1], pick(s, "Yes", "Yes", "No", ""))
	}
}

func (f *facts) once() bool { return strings.HasSuffix(f.prompt, " once") }

// acts notes that a child does something that may have an outward effect.
func (s *sim) acts(f *facts) {
	if !f.once() || f.acted {
		return
	}
	before := f.job.actors[f.prompt]
	f.acted, f.job.actors[f.prompt] = true, f
	// A move to a fallback model needs no yes if the agent has only talked.
	if before == nil || before.RunID != f.RunID || before.Model == f.Model || before.usedTool || f.job.done[f.prompt] {
		s.beginOnce(f.job, f.prompt)
	}
}
