package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// launch is a run on its way from a tool call to its first step. Its stages are
// prepare, check, authorize and begin.
type launch struct {
	*location
	session string
	request *call // the tool call, if there is one
	parent  *hostabi.Parent

	source           hostabi.Source // if given inline
	name, scriptPath string
	args             string
	budget           *int64
	maxCost          float64
	usersCeiling     float64 // given with /workflows resume, in place of the option
	resume, mode     string
	rehearsal        *Rehearsal

	sandbox  *loop.Sandbox
	resumed  *resumption
	workflow permit.Workflow
	approved []permit.Need
	advice   []string // what `weft check` would find
	meta     hostabi.Meta
	warnings []string
	// done gets a run that has begun, a run that was stored as rejected, or an error.
	done func(*run, error)
}

// launched is the workflow tool's output.
type launched struct {
	Status        string `json:"status"`
	TaskID        string `json:"taskId"`
	TaskType      string `json:"taskType"`
	WorkflowName  string `json:"workflowName"`
	RunID         string `json:"runId"`
	Summary       string `json:"summary"`
	TranscriptDir string `json:"transcriptDir"`
	ScriptPath    string `json:"scriptPath"`
	Warning       string `json:"warning,omitempty"`
	Error         string `json:"error,omitempty"`
}

func (l *location) launchTool(c *call, tool *hostabi.ToolCall) {
	in := readInput(tool.Input)
	p := &launch{
		location: l, session: c.session, request: c,
		source: hostabi.Source{File: store.ScriptFile, Text: []byte(in.verbatim("script"))},
		name:   in.word("name"), scriptPath: in.word("scriptPath", "script_path"),
		args:   in.args(l.options.Compat.ParseAnyArgs),
		resume: in.word("resumeFromRunId", "resume_from_run_id"), mode: in.oneOf(journal.Modes, "resumeMode"),
	}
	if budget, given := in.number("budget", "budget_tokens"); given {
		p.budget = new(int64(math.Ceil(budget)))
	}
	p.maxCost, _ = in.number("maxCost") // a model that fills in 0 does not lift the user's ceiling
	p.done = func(r *run, err error) {
		switch {
		case err != nil:
			c.answer("", err)
		case l.headless && !l.host.modern && !r.record.Rejected:
			r.await(c, func(notification string) string { return notification })
			c.onAbort = func() { r.end(hostabi.RunStopped, "the user cancelled the workflow call") }
		default:
			c.answer(jsonText(r.receipt(p.advice)), nil)
		}
	}
	if in.err != nil {
		c.answer("", in.err)
		return
	}
	p.start(c.agent)
}

func (r *run) receipt(advice []string) launched {
	record := r.record
	out := launched{
		Status: "async_launched", TaskID: record.TaskID, TaskType: "local_workflow", WorkflowName: record.Name, RunID: record.RunID,
		TranscriptDir: r.dir.Path, ScriptPath: r.dir.File(store.ScriptFile), Warning: strings.Join(slices.Concat(record.Warnings, advice), "\n"), Error: record.Error,
	}
	if record.Rejected {
		out.Summary = "The script was refused and nothing ran. Correct it and call workflow again; no notification will come."
		return out
	}
	out.Summary = fmt.Sprintf("Workflow %q is running in the background", record.Name)
	if record.ResumedFrom != "" {
		out.Summary += ", resuming run " + record.ResumedFrom
	}
	if len(advice) > 0 {
		out.Summary += ". Read the warning: if it shows a mistake in the script, stop the run with workflow_control before it spends more, and correct it"
	}
	out.Summary += ". End your turn now: its result will arrive as a task notification. Do not poll, sleep or wait for it."
	return out
}

func (p *launch) start(agent string) {
	p.describe(p.session, agent, func(parent *hostabi.Parent, err error) {
		if p.parent = parent; err != nil {
			p.fail(err)
		} else {
			p.prepare()
		}
	})
}

func (p *launch) fail(err error) {
	if p.sandbox != nil {
		p.sandbox.Close()
	}
	p.done(nil, err)
}

// prepare finds the run to resume, and the script.
func (p *launch) prepare() {
	var err error
	p.tasks.Go(func() { err = cmp.Or(checkArgs(p.args), p.findResumed()) }, func() {
		if err != nil {
			p.fail(err)
		} else {
			p.findScript()
		}
	})
}

func (p *launch) findScript() {
	switch inline := len(p.source.Text) > 0 || p.rehearsal != nil; {
	case p.scriptPath != "" || p.name != "" && !inline:
		p.resolve(p.access(), p.name, p.scriptPath, func(found resolved, err error) {
			p.workflow = found.Workflow
			p.check(found.source, err)
		})
	case inline:
		p.check(p.source, nil)
	case p.resumed != nil:
		file := p.resumed.dir.File(store.ScriptFile)
		script, err := p.disk.Read(file, hostabi.MaxScriptBytes)
		p.check(hostabi.Source{File: file, Text: script}, err)
	default:
		p.fail(errors.New("give one of script, name or scriptPath, or resumeFromRunId to resume a run"))
	}
}

func checkArgs(args string) error {
	if len(args) > hostabi.MaxValueBytes {
		return fmt.Errorf("args is too large: %d bytes, and the limit is %d MiB", len(args), hostabi.MaxValueBytes>>20)
	}
	if text.TooDeep(args) {
		return fmt.Errorf("args is nested too deeply: the limit is %d levels", hostabi.MaxJSONDepth)
	}
	return nil
}

func (p *launch) access() access {
	if p.rehearsal != nil {
		return access{unchecked: true}
	}
	return access{session: p.session, request: p.request, rules: permit.Effective(p.parent)}
}

// check has the run's sandbox read the script.
func (p *launch) check(source hostabi.Source, err error) {
	if err != nil {
		p.fail(err)
		return
	}
	p.source = source
	p.read(p.rehearsal == nil)
}

func (p *launch) read(advise bool) {
	p.sandbox = p.newSandbox()
	p.sandbox.Inspect(hostabi.Inspect{Source: p.source, Advise: advise}, func(found *hostabi.Inspection, err error) {
		if err != nil && advise { // looking for advice must not cost a script that could run
			p.sandbox.Close()
			p.read(false)
			return
		} else if err != nil {
			p.reject(err.Error())
			return
		}
		p.advice = adviceOf(found.Advice)
		var refusals []string
		for _, problem := range found.Problems {
			if problem.Warning {
				p.warnings = append(p.warnings, located(problem))
			} else if len(refusals) < 5 {
				refusals = append(refusals, text.Problem(problem))
			}
		}
		if found.Meta != nil {
			p.meta = *found.Meta
		}
		if len(refusals) > 0 {
			p.reject(strings.Join(refusals, "\n\n"))
		} else {
			p.identify(p.authorize)
		}
	})
}

// adviceOf words the findings for a launch's answer, the certain ones first.
func adviceOf(findings []hostabi.Problem) (advice []string) {
	const most = 10
	for _, warnings := range []bool{false, true} {
		for _, finding := range findings {
			if finding.Warning == warnings && len(advice) < most {
				advice = append(advice, strings.TrimSpace(located(finding)+" "+text.Line(finding.Fix, 300)))
			}
		}
	}
	if len(findings) > most {
		advice = append(advice, text.Count(len(findings)-most, "more finding")+"; `weft check` lists them.")
	}
	return advice
}

// located gives a problem as one line.
func located(problem hostabi.Problem) string {
	message := text.Line(problem.Message, 500)
	if problem.Line == 0 {
		return message
	}
	return message + " (" + text.Line(text.Place(problem), 300) + ")"
}

// reject stores a script that cannot run, so that it can be edited and launched by path.
func (p *launch) reject(reason string) {
	p.sandbox.Close()
	r := p.newRun()
	r.record.Rejected, r.record.Status, r.record.EndedAt = true, hostabi.RunFailed, p.loop.Now()
	r.record.Error, r.record.Reason = reason, text.Line(text.FirstLine(reason), reasonWidth)
	if err := r.create(p.source.Text, p.args); err != nil {
		p.fail(fmt.Errorf("%s\n%w", reason, err))
		return
	}
	p.done(r, nil)
}

// authorize applies the session's rules for the workflow tool.
func (p *launch) authorize() {
	if p.rehearsal != nil {
		p.begin()
		return
	}
	needs, err := p.permits(p.access()).ToLaunch(p.workflow)
	if err != nil {
		p.fail(err)
		return
	}
	if len(needs) > 0 {
		p.emit(hostabi.Effect{Show: &hostabi.Show{Session: p.session, Text: p.outline()}})
	}
	p.approve(p.access(), needs, p.outline(), func(err error) {
		if err != nil {
			p.fail(fmt.Errorf("the workflow was not approved, and nothing ran: %w", err))
			return
		}
		p.approved = needs
		p.begin()
	})
}

func (p *launch) outline() string {
	outline := fmt.Sprintf("Workflow %s: %s", text.Line(p.meta.Name, nameWidth), text.Line(p.meta.Description, reasonWidth))
	var titles []string
	for _, phase := range p.meta.Phases {
		titles = append(titles, phase.Title)
	}
	if len(titles) > 0 {
		outline += "\nPhases: " + text.Line(strings.Join(titles, " → "), 1000)
	}
	return outline
}

func (p *launch) begin() {
	if p.closing {
		p.fail(errClosed)
		return
	}
	if p.request != nil && p.request.aborted {
		p.fail(errors.New("the call was cancelled, and nothing ran"))
		return
	}
	r := p.newRun()
	err := r.create(p.source.Text, p.args)
	if err == nil && p.resumed != nil {
		err = p.resumed.claim(r)
	}
	if err != nil {
		// A run that never began leaves nothing behind, as far as the disk allows.
		_ = p.disk.Remove(r.dir.Path)
		_ = p.store.Unmark(r.record.RunID)
		p.fail(err)
		return
	}
	r.begin(p.args)
	p.done(r, nil)
}
