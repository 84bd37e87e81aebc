package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/catalog"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// The actions that change something. Every surface offers them.
var actions = []string{"stop", "stop_agent", "restart_agent", "pause", "resume", "message", "save"}

// order is an action, and who gave it.
type order struct {
	hostabi.ControlInput
	from, via string
}

func readOrder(in *input, choices []string, from, via string) order {
	o := order{from: from, via: via, ControlInput: hostabi.ControlInput{
		Action: in.oneOf(choices, "action"), RunID: in.word("runId", "run_id"), Agent: in.word("agent", "target", "agentIndex", "label"),
		Text: in.verbatim("text", "message"), Urgent: in.flag("urgent"),
		Name: in.word("name"), Scope: in.oneOf([]string{"project", "personal"}, "scope"), Overwrite: in.flag("overwrite"),
	}}
	if phase := in.word("phase"); o.Agent == "" && phase != "" {
		o.Agent = "@" + phase
	}
	o.MaxCost, _ = in.number("maxCost")
	if o.Action == "" {
		in.fail("give an action: one of %s", strings.Join(choices, ", "))
	}
	return o
}

// found is a run, stored or live.
type found struct {
	dir    store.Dir
	record *store.Run
	live   *run // nil unless this engine holds it
}

// findInSession finds one of a session's runs. Another session's is as unknown as one that never was.
func (l *location) findInSession(session, id string) (found, error) {
	if id == "" {
		return found{}, errors.New("give the runId of the run")
	}
	if r := l.run(id); r != nil && r.record.ParentSessionID == session {
		return found{r.dir, r.record, r}, nil
	}
	dir, record, err := l.store.Open(session, id)
	if errors.Is(err, store.ErrNotFound) {
		return found{}, fmt.Errorf("run %q not found in this session", text.Line(id, 80))
	} else if err != nil {
		return found{}, err
	}
	l.reconcile(record)
	return found{dir, record, nil}, nil
}

// findHere finds a run that was launched from this directory, in any session.
func (l *location) findHere(id string) (found, error) {
	if r := l.run(id); r != nil && r.directory == l.directory {
		return found{r.dir, r.record, r}, nil
	}
	dir, record, err := l.store.Find(id)
	if errors.Is(err, store.ErrNotFound) || err == nil && (record.Directory != l.directory || record.DryRun) {
		return found{}, fmt.Errorf("run %q not found in this project", text.Line(id, 80))
	} else if err != nil {
		return found{}, err
	}
	l.reconcile(record)
	return found{dir, record, nil}, nil
}

// draw gives a run with its agents.
func (l *location) draw(f found) (*store.Feed, error) {
	if r := f.live; r != nil {
		r.summarize()
		return &store.Feed{Run: r.record.RunView, Agents: r.views, Logs: r.logs, Ended: r.finished}, nil
	}
	return view.Load(f.dir, f.record)
}

// status renders one run.
func (l *location) status(f found, who view.Audience) (string, error) {
	feed, err := l.draw(f)
	var result string
	if err == nil && who == view.ForUser {
		result, err = f.result()
	}
	if err != nil {
		return "", err
	}
	return view.Status(feed, result, who, l.loop.Now()), nil
}

func (f found) result() (string, error) {
	if f.live != nil {
		return f.live.result, nil
	}
	return f.dir.Value(store.ResultFile)
}

// list gives a session's runs, or with "" the directory's, newest first, and what could not be read.
func (l *location) list(session string, limit int) (runs []hostabi.RunView, problems []string) {
	entries, err := l.store.List(session)
	if err != nil {
		problems = append(problems, err.Error())
	}
	for entry := range entries {
		record := entry.Run
		switch r := l.run(entry.ID); {
		case len(runs) == limit:
			return runs, problems
		case r != nil:
			r.summarize()
			record = r.record
		case entry.Err != nil:
			problems = append(problems, entry.Err.Error())
			continue
		default:
			l.reconcile(record)
		}
		if session == "" && (record.Directory != l.directory || record.DryRun) {
			continue
		}
		shown := record.RunView
		if record.EndedAt == 0 && l.run(entry.ID) == nil { // its record was written before its agents ran
			if feed, err := view.Load(entry.Dir, record); err == nil {
				shown = feed.Run
			}
		}
		runs = append(runs, shown)
	}
	return runs, problems
}

// act carries out an order.
func (l *location) act(f found, o order, done func(string, error)) {
	id, r := f.record.RunID, f.live
	switch {
	case o.Action == "save":
		l.saveScript(f, o, func(_ string, approved func(error)) { approved(nil) }, done) // the user asks
	case r == nil && f.record.Status.Active():
		done("", fmt.Errorf("run %s belongs to another opencode process (pid %d); control it from there", id, f.record.Owner.PID))
	case (r == nil || r.over) && o.Action == "stop":
		done(fmt.Sprintf("Run %s has already ended: it is %s.", id, f.record.Status), nil)
	case (r == nil || r.over) && o.Action == "resume":
		done("", fmt.Errorf("run %s is not running: it is %s. To relaunch it and reuse its finished agents, use /workflows resume %s or the workflow tool's resumeFromRunId", id, f.record.Status, id))
	case r == nil || r.over:
		done("", fmt.Errorf("run %s is not running: it is %s", id, f.record.Status))
	default:
		done(r.act(o))
	}
}

func (r *run) act(o order) (string, error) {
	id, paused := r.record.RunID, r.record.Status == hostabi.RunPaused
	switch o.Action {
	case "stop":
		r.end(hostabi.RunStopped, "stopped by the "+o.from)
		return fmt.Sprintf("Run %s is stopped. A resume reuses its finished agents.", id), nil
	case "pause":
		if !paused {
			r.pause("paused by the " + o.from)
		}
		return fmt.Sprintf("Run %s is paused. Running agents finish, and no more start until it is resumed.", id), nil
	case "resume":
		if !paused {
			return fmt.Sprintf("Run %s is not paused.", id), nil
		}
		if err := r.raiseCeiling(o.MaxCost, o.from == "user"); err != nil {
			return "", err
		}
		if r.unpause(); r.ceiling > 0 {
			return fmt.Sprintf("Run %s is running again, until it has spent $%.4g.", id, r.ceiling), nil
		}
		return fmt.Sprintf("Run %s is running again.", id), nil
	case "message":
		if err := checkMessage(o.Text); err != nil {
			return "", err
		}
	}
	return r.actOnAgents(o)
}

// actOnAgents applies an order to each of its targets. It fails if none took it.
func (r *run) actOnAgents(o order) (string, error) {
	const maxLines = 20
	if o.Agent == "" {
		return "", errors.New("give an agent: its index or label, @phase, or * for all")
	}
	targets, err := view.Find(r.views, o.Agent)
	if err != nil {
		return "", err
	}
	var lines []string
	took := 0
	for _, index := range targets {
		line, ok := r.agents[index].act(o)
		if ok {
			took++
		}
		lines = append(lines, fmt.Sprintf("#%d %q: %s", index, text.Clip(r.views[index].Label, 60), line))
	}
	if len(lines) > maxLines {
		lines = append(lines[:maxLines], fmt.Sprintf("and %d more; %d of %d took it", len(lines)-maxLines, took, len(targets)))
	}
	if took == 0 {
		return "", errors.New(strings.Join(lines, "\n"))
	}
	return strings.Join(lines, "\n"), nil
}

// act applies an order to one agent, which is nil if it has ended.
func (a *agent) act(o order) (outcomeText string, took bool) {
	switch {
	case o.Action == "message" && a.refusal() != "":
		return "refused (" + a.refusal() + ")", false
	case o.Action == "message":
		return a.steer(store.Message{From: o.from, Via: o.via, Text: o.Text, Urgent: o.Urgent}), true
	case a == nil || a.old != nil:
		return "it has already finished", false
	case o.Action == "stop_agent" && a.state == concluding && a.cancel == nil:
		return "it is finishing", false
	case o.Action == "stop_agent":
		a.stop(failure("stopped by the %s", o.from))
		return "stopped; it counts as failed, and its agent() call gives null", true
	case !a.prompting || a.ending != nil:
		return "only an agent that is in mid-turn can be restarted", false
	}
	a.cutTurn(cutRestart)
	return "restarted in a new session", true
}

func (l *location) saveScript(f found, o order, approve catalog.Approver, done func(string, error)) {
	file := f.dir.File(store.ScriptFile)
	script, err := l.disk.Read(file, hostabi.MaxScriptBytes)
	if err != nil {
		done("", fmt.Errorf("the run's script could not be read: %w", err))
		return
	}
	l.catalog.Save(hostabi.Source{File: file, Text: script}, o.Name, o.Scope, o.Overwrite, approve, func(saved string, err error) {
		if err != nil {
			done("", err)
			return
		}
		l.refresh(func() { done("Saved the workflow as "+saved+"."+l.commandFor(saved), nil) })
	})
}

func (l *location) commandFor(file string) string {
	at := slices.IndexFunc(l.listing.Workflows, func(w catalog.Workflow) bool { return w.Path == file })
	if at < 0 {
		return ""
	}
	workflow := l.listing.Workflows[at]
	how := " Run it with /" + workflow.Name + ". "
	if !l.host.modern {
		how = " It can be launched by name now, and as /" + workflow.Name + " once opencode has restarted. "
	}
	return strings.TrimRight(how+workflow.Clash(), " ")
}
