package engine

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/answer"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
)

// maxBroken is how many steps in a row the provider may break off. opencode v1 would go on for ever.
const maxBroken = 5

// stepper follows a session's model requests.
type stepper struct {
	steps     int
	repeats   int     // steps that only tried a failed request again
	heldSteps []*call // those at the gate; a summary may be made beside a step
	previous  string  // the ID of the last message that has been looked back on
	broken    int
}

// step shapes, holds or halts the child's next model request.
func (a *agent) step(c *call, step *hostabi.Step) {
	a.heldSteps = append(a.heldSteps, c)
	a.heard()
	if step.Usage != nil {
		a.used(*step.Usage)
	}
	previous := answer.Finished(step.Recent)
	a.lookBack(previous)
	// A summary is of use to a session that will be prompted again, but what opencode asks after it never is.
	if answer.Over(step.Recent) && !a.hasNews() && (!step.Compaction || a.schema == "" && previous.Finish == "stop" && a.countMessages(sent) == 0) {
		a.cut = max(a.cut, cutOver)
	}
	if a.compacting = step.Compaction; !step.Compaction {
		a.steps++
		a.tools, a.rejected = nil, false
		a.endCommands()
	} else {
		a.vetSummary()
	}
	if !a.prompting || a.spent() {
		a.releaseSteps()
	} else {
		a.enterGate()
	}
}

// lookBack takes in, once, what the model's latest message did that no hook has told.
func (a *agent) lookBack(previous *hostabi.Message) {
	if previous == nil || previous.ID == a.previous {
		return
	}
	if a.previous = previous.ID; previous.Fault != nil {
		a.reached = 0
		return
	}
	a.hasRead = true
	a.countLostSubmissions(previous.Tools)
	if a.broken++; !answer.Broken(*previous) || len(previous.Tools) > 0 {
		a.broken = 0
	} else if a.broken >= maxBroken {
		a.cut = max(a.cut, cutOver)
	}
}

// spent reports whether another model request in this turn would be wasted.
func (a *agent) spent() bool {
	woken := !a.prompting && len(a.commands) > 0 // by the end of a command, whose outcome the next prompt will follow
	return woken || a.ending != nil || a.value != "" || a.outOfTries() || a.outOfTurns() || a.cut > cutUrgent
}

// outOfTurns reports whether the latest model request is past its agent file's maxTurns.
func (a *agent) outOfTurns() bool {
	return a.choice.MaxTurns > 0 && a.steps-a.repeats > a.choice.MaxTurns
}

func (a *agent) releaseSteps() {
	held := a.heldSteps
	if len(held) == 0 {
		return
	}
	barred := a.hold != "" // a turn that is cut short takes no request past the gate
	if a.heldSteps = nil; a.resume == nil {
		a.leaveGate()
		a.view(false).Held = ""
	}
	a.heard()
	plan := &hostabi.StepPlan{Halt: barred || a.spent(), Hide: permit.Hidden(a.run.host.dialect, a.permissions())}
	if a.schema == "" {
		plan.Hide = append(plan.Hide, submitTool)
	} else {
		plan.Tools = []hostabi.Tool{{Name: submitTool, Description: prompts.SubmitTool, Schema: a.run.schemas[a.schema].portable}}
	}
	for _, c := range held {
		c.respond(hostabi.Response{Step: plan})
	}
}
