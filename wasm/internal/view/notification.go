package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	pageLength     = 50_000 // characters of a value in a notification, or on a page of Results
	failuresListed = 10
	errandsNamed   = 5    // among the failures
	failuresBytes  = 2900 // with its tags, under 3 KB
	notesListed    = 20   // warnings, and steering messages
)

// Ending is a run that is over.
type Ending struct {
	Run       *store.Run
	Dir       store.Dir
	Agents    []hostabi.AgentView
	Result    string   // JSON, or "" for undefined
	Steering  []string // one line a message
	Resumable bool
	Changed   Changed
}

// Notification gives the message that tells the parent model how a run ended, and one line for the user.
func Notification(e Ending) (message, summary string) {
	run, status := e.Run, e.Run.Status
	if status == hostabi.RunInterrupted {
		status = hostabi.RunStopped
	}
	summary = e.summary(status)
	out := lines{"<task-notification>"}
	for _, part := range [][2]string{
		{"task-id", run.TaskID},
		{"run-id", run.RunID},
		{"status", string(status)},
		{"summary", summary},
		{"result", e.outcome()},
		{"usage", e.usage()},
		{"warnings", joinSome("\n", firstOf(run.Warnings, notesListed, 600)...)},
		{"steering", joinSome("\n", firstOf(e.Steering, notesListed, 400)...)},
		{"agent-failures", e.failures()},
		{"script-path", e.Dir.File(store.ScriptFile)},
		{"diagnostics", joinSome("\n", e.Changed.describe(run.RunID), e.diagnostics())},
	} {
		out.add("", around("<"+part[0]+">", escape(part[1]), "</"+part[0]+">"))
	}
	return out.String() + "\n</task-notification>", summary
}

func (e Ending) summary(status hostabi.RunStatus) string {
	run, why := e.Run, ""
	if status != hostabi.RunCompleted {
		why = text.Line(text.FirstLine(cmp.Or(run.Reason, run.Error)), 200)
	}
	return fmt.Sprintf(`Workflow "%s" %s%s · %s`, text.Line(run.Name, 80), status, around(": ", why, ""),
		joinSome(" · ", Progress(run.Agents, run.Errands), Spent(run.Spend), Duration(e.duration()), e.Changed.count()))
}

func (e Ending) duration() int64 {
	end := e.Run.EndedAt
	if end == 0 {
		for i := range e.Agents {
			end = max(end, e.Agents[i].EndedAt)
		}
	}
	return max(0, end-e.Run.StartedAt)
}

func (e Ending) outcome() string {
	run := e.Run
	if run.Status == hostabi.RunCompleted {
		value := Value(e.Result)
		head, rest := text.Split(value, pageLength)
		if rest == "" {
			return value
		}
		return fmt.Sprintf("%s\n[Cut after %d of %d characters. Read on with %s.]", head, pageLength,
			utf8.RuneCountInString(value), resultCall(run.RunID, ownResult, pageLength))
	}
	out, verb := lines{}, "resume"
	if run.Status == hostabi.RunFailed {
		verb = "retry"
		out.add("Error: ", text.Clip(strings.TrimSpace(strings.TrimPrefix(cmp.Or(run.Error, run.Reason, "unknown"), "Error:")), pageLength))
	} else {
		out.add("The run was stopped before it returned a result", around(": ", strings.TrimSuffix(text.Line(cmp.Or(run.Reason, run.Error), 1000), "."), "")+".")
	}
	if e.Resumable {
		// Worded as a condition: a model that reads an instruction here relaunches the run unasked.
		out.add("", fmt.Sprintf(`To %s (only if the user asks for it): workflow {resumeFromRunId:"%s"} reuses the agents that finished. `+
			"Add scriptPath to run an edited script.", verb, run.RunID))
	}
	return out.String()
}

func (e Ending) usage() string {
	run, errands := e.Run, ""
	if run.Errands.Total > 0 {
		errands = fmt.Sprint("errand_count: ", run.Errands.Total)
	}
	return joinSome("\n", fmt.Sprintf("agent_count: %d\ntokens: %d\nduration_ms: %d\ncost_usd: %.4f",
		run.Agents.Total, run.Spend.Tokens, e.duration(), run.Spend.Cost), errands, Resumption(run, e.Agents), Outside(run), Earlier(e.Agents))
}

func (e Ending) diagnostics() string {
	if len(e.Agents) == 0 {
		return ""
	}
	errands := ""
	if e.Run.Errands.Total > 0 {
		errands = "The errands (the script's own commands, file calls and questions) follow, and a command's index gives its whole output. "
	}
	return fmt.Sprintf(`Each agent's own result: %s lists every agent, failures first, with the start of its value or error. %s`+
		`Add agent:"<index or label>" for one agent's whole value. When the result above is empty or surprising, look there BEFORE diagnosing: `+
		`do not assume that every agent returned something. If that tool is not available, ask the user to open /workflows %s. `+
		`Do not read the run's files with the shell.`, resultCall(e.Run.RunID, "", 0), errands, e.Run.RunID)
}

// emptyAgents gives the agents that gave the script nothing, and a line that counts them.
func (e Ending) emptyAgents() (head string, empty []*hostabi.AgentView) {
	var failed, stopped, null, active []*hostabi.AgentView
	total := len(e.Agents)
	for i := range e.Agents {
		switch a := &e.Agents[i]; {
		case a.Kind != "":
			total--
		case a.Status == hostabi.AgentFailed:
			failed = append(failed, a)
		case a.Status == hostabi.AgentStopped:
			stopped = append(stopped, a)
		case a.Status.Active():
			active = append(active, a)
		case e.returnedNull(a):
			null = append(null, a)
		}
	}
	empty = slices.Concat(failed, null, stopped, active)
	if len(empty) > 0 || e.Run.Status == hostabi.RunFailed && total > 0 {
		head = fmt.Sprintf("%d of %d agents returned no result (%d failed, %d stopped, %d null%s)", len(empty), total,
			len(failed), len(stopped), len(null), around(", ", some(len(active), "running"), ""))
		if len(empty) > 0 {
			head += ":"
		}
	}
	return head, empty
}

// emptyErrands is emptyAgents for errands, whose null, like a command's exit code, is a result.
func (e Ending) emptyErrands() (head string, empty []*hostabi.AgentView) {
	errands := Errands(e.Agents)
	total := len(errands)
	empty = slices.DeleteFunc(errands, func(a *hostabi.AgentView) bool { return a.Status == hostabi.AgentCompleted })
	if len(empty) > 0 {
		head = fmt.Sprintf("%d of %s rejected or did not finish:", len(empty), text.Count(total, "errand"))
	}
	return head, empty
}

func (l *lines) addEmpty(head string, empty []*hostabi.AgentView, listed, width int) {
	l.add("", head)
	for _, a := range empty[:min(listed, len(empty))] {
		why := a.Error
		if a.Status == hostabi.AgentCompleted {
			why = "returned null"
		}
		l.add("", name(a, width/3)+" "+string(a.Status)+around(": ", text.Middle(text.FirstLine(why), width), ""))
	}
	l.add("", more(len(empty)-listed, ""))
}

// failures reports everything that gave the script nothing, in lines narrow enough to fit failuresBytes.
func (e Ending) failures() string {
	agentsHead, agents := e.emptyAgents()
	errandsHead, errands := e.emptyErrands()
	for width := errorLength; ; width = width * 3 / 4 {
		var out lines
		out.addEmpty(agentsHead, agents, failuresListed, width)
		out.addEmpty(errandsHead, errands, errandsNamed, width)
		out.addTally(e.Run.Refused, "call", "refused", width)
		out.addTally(e.Run.Dropped, "item", "dropped to null by a throw in parallel() or pipeline()", width)
		if len(escape(out.String())) <= failuresBytes {
			return out.String()
		}
	}
}

// returnedNull tells the value null from the text "null", which have the same preview.
func (e Ending) returnedNull(a *hostabi.AgentView) bool {
	if a.Result != "null" {
		return false
	}
	record, err := e.Dir.Agent(a.Index)
	return err != nil || string(record.Result) != `"null"`
}

func (l *lines) addTally(tally store.Tally, noun, what string, width int) {
	if tally.Count == 0 {
		return
	}
	l.add("", text.Count(tally.Count, noun)+" "+what+":")
	l.addAll("", causeLines(tally, 3, width))
}

// causeLines lists the first causes of a tally, and counts what they leave.
func causeLines(tally store.Tally, listed, width int) (out lines) {
	causes, unlisted := Causes(tally), tally.Count
	for _, cause := range causes[:min(listed, len(causes))] {
		cause.Message = text.Line(cause.Message, width)
		out.add("- ", cause.String())
		unlisted -= cause.Count
	}
	out.add("", more(unlisted, ""))
	return out
}
