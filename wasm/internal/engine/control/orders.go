package control

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/catalog"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/agent"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/engine/input"
	"github.com/opencode-weft/weft/wasm/internal/engine/live"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// The actions that change something. Every surface offers them.
var actions = []string{"stop", "stop_agent", "restart_agent", "pause", "resume", "message", "save"}

// userActions adds those that no model is offered.
var userActions = slices.Concat(actions, []string{"answer", "dismiss"})

// order is an action, and who gave it.
type order struct {
	hostabi.ControlInput
	from, via string
}

func readOrder(in *input.Input, choices []string, from, via string) order {
	o := order{from: from, via: via, ControlInput: hostabi.ControlInput{
		Action: in.OneOf(choices, "action"), RunID: in.Word("runId", "run_id"), Agent: in.Word("agent", "target", "agentIndex", "label"),
		Text: in.Verbatim("text", "message"), Urgent: in.Flag("urgent"),
		Name: in.Word("name"), Scope: in.OneOf([]string{"project", "personal"}, "scope"), Overwrite: in.Flag("overwrite"),
	}}
	if phase := in.Word("phase"); o.Agent == "" && phase != "" {
		o.Agent = "@" + phase
	}
	o.MaxCost, _ = in.Number("maxCost")
	if o.Action == "" {
		in.Fail("give an action: one of %s", strings.Join(choices, ", "))
	}
	return o
}

// act carries out an order.
func (c *Control) act(f found, o order, done func(string, error)) {
	id, ended := f.record.RunID, f.live == nil || f.live.Over()
	switch {
	case o.Action == "save":
		c.save(f, o, func(_ string, approved func(error)) { approved(nil) }, done) // the user asks
	case f.live == nil && f.record.Status.Active():
		done("", fmt.Errorf("run %s belongs to another opencode process (pid %d); control it from there", id, f.record.Owner.PID))
	case ended && o.Action == "stop":
		done(fmt.Sprintf("Run %s has already ended: it is %s.", id, f.record.Status), nil)
	case ended && o.Action == "resume":
		done("", fmt.Errorf("run %s is not running: it is %s. To relaunch it and reuse its finished agents, use /workflows resume %s or the workflow tool's resumeFromRunId", id, f.record.Status, id))
	case ended && (o.Action == "answer" || o.Action == "dismiss"):
		done("", fmt.Errorf("run %s is not running: it is %s. /workflows resume %s asks again whatever it had left unanswered", id, f.record.Status, id))
	case ended:
		done("", fmt.Errorf("run %s is not running: it is %s", id, f.record.Status))
	default:
		done(actOnRun(f.live, o))
	}
}

func actOnRun(r *live.Run, o order) (string, error) {
	switch id := r.Record.RunID; o.Action {
	case "stop":
		r.Stop("stopped by the " + o.from)
		return fmt.Sprintf("Run %s is stopped. A resume reuses its finished agents.", id), nil
	case "pause":
		r.Pause("paused by the " + o.from)
		return fmt.Sprintf("Run %s is paused. Running agents finish, and no more start until it is resumed.", id), nil
	case "resume":
		if !r.Paused() {
			return fmt.Sprintf("Run %s is not paused.", id), nil
		}
		if err := r.Resume(o.MaxCost, o.from == "user"); err != nil {
			return "", err
		}
		if ceiling := r.Account.Ceiling(); ceiling > 0 {
			return fmt.Sprintf("Run %s is running again, until it has spent $%.4g.", id, ceiling), nil
		}
		return fmt.Sprintf("Run %s is running again.", id), nil
	case "answer":
		return r.Desk.Answer(o.Agent, &o.Text)
	case "dismiss":
		return r.Desk.Answer(o.Agent, nil)
	case "message":
		if err := child.CheckMessage(o.Text); err != nil {
			return "", err
		}
	}
	return actOnAgents(r, o)
}

// actOnAgents applies an order to each of its targets. It fails if none took it.
func actOnAgents(r *live.Run, o order) (string, error) {
	const maxLines = 20
	if o.Agent == "" {
		return "", errors.New("give an agent: its index or label, @phase, or * for all")
	}
	targets, err := view.Find(r.Feed.Agents(), o.Agent)
	if err != nil {
		return "", err
	}
	var lines []string
	took := 0
	for _, index := range targets {
		line, ok := actOnCall(r, index, o)
		if ok {
			took++
		}
		lines = append(lines, roster.Name(&r.Feed.Agents()[index])+": "+line)
	}
	if len(lines) > maxLines {
		lines = append(lines[:maxLines], fmt.Sprintf("and %d more; %d of %d took it", len(lines)-maxLines, took, len(targets)))
	}
	if took == 0 {
		return "", errors.New(strings.Join(lines, "\n"))
	}
	return strings.Join(lines, "\n"), nil
}

func actOnCall(r *live.Run, index int, o order) (outcome string, took bool) {
	switch e := r.Errand(index); {
	case e == nil:
		return actOnAgent(r.Agent(index), o)
	case o.Action != "stop_agent":
		return fmt.Sprintf("refused (it is a call of %s(), not an agent)", e.Call.Kind), false
	case e.Call.Ask != nil && o.from == "user":
		outcome, err := r.Desk.Answer(strconv.Itoa(index), nil)
		if err != nil {
			return "it has not been asked yet", false
		}
		return outcome, true
	default:
		return e.Dismiss(o.from)
	}
}

func actOnAgent(a *agent.Agent, o order) (outcome string, took bool) {
	switch {
	case a == nil && o.Action == "message":
		return "refused (finished)", false
	case a == nil:
		return "it has already finished", false
	case o.Action == "message":
		return a.Steer(store.Message{From: o.from, Via: o.via, Text: o.Text, Urgent: o.Urgent})
	case o.Action == "stop_agent":
		return a.Dismiss(o.from)
	}
	return a.Restart(o.from)
}

func (c *Control) save(f found, o order, approve catalog.Approver, done func(string, error)) {
	file := f.dir.File(store.ScriptFile)
	script, err := c.at.Disk.Read(file, hostabi.MaxScriptBytes)
	if err != nil {
		done("", fmt.Errorf("the run's script could not be read: %w", err))
		return
	}
	c.library.Save(hostabi.Source{File: file, Text: script}, o.Name, o.Scope, o.Overwrite, approve, done)
}
