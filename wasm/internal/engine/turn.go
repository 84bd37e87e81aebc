package engine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/answer"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	maxStalls   = 5
	maxRefusals = 3
	// maxContinued is how often a reply that is cut off at the output limit is continued, as opencode 2 does by itself.
	maxContinued = 2
)

// turnEnded takes in what a turn did. Its meaning is decided once every steering message has landed.
func (a *agent) turnEnded(reply hostabi.Reply) {
	a.prompting, a.closed = false, true
	a.nagging.Stop()
	a.stall.Stop()
	a.releaseSteps()
	a.releaseIdle()
	a.dropAsks()
	a.releaseFollowers()
	turn := cmp.Or(reply.Turn, &hostabi.Turn{Fault: &hostabi.Fault{Message: cmp.Or(reply.Error, "opencode reported no turn")}})
	a.used(turn.Usage)
	if turn.Model != nil {
		a.runsOn(*turn.Model)
	}
	for _, message := range turn.Messages {
		a.responded = a.responded || message.Assistant && (message.Text != "" || len(message.Tools) > 0)
		for _, tool := range message.Tools {
			a.usedTool(tool.Name, tool.Completed)
			a.overhear(tool.Name, tool.Input)
		}
	}
	if turn.Fault == nil && (!turn.Interrupted || a.cut == cutOver && a.broken == 0) {
		a.served()
	} else if turn.Interrupted {
		a.lane.route.Dismiss(&a.sender)
	}
	a.whenLanded(func() { a.decide(turn) })
}

// decide ends the agent, or has it go on.
func (a *agent) decide(turn *hostabi.Turn) {
	unread, got := a.markRead(turn.Messages), answer.Of(turn.Messages)
	if got.Last != "" {
		a.record.LastText = text.Clip(got.Last, hostabi.MaxValueBytes/4)
	}
	whole := !turn.Interrupted && turn.Fault == nil
	switch {
	case a.ending != nil && !a.ending.abandoned:
		a.conclude(*a.ending)
	case a.value != "" && a.cut != cutRestart:
		a.conclude(success(a.value))
	case a.ending != nil && whole && a.schema == "" && !unread && got.Text != "":
		a.answered(got) // it finished as the run ended, and a resume can use that
	case a.ending != nil:
		a.conclude(*a.ending)
	case a.cut == cutRestart:
		a.startOver()
	case a.outOfTries():
		a.giveUp()
	case a.outOfTurns() && turn.Interrupted:
		a.conclude(failure("it had not finished after %s, the limit that its agent file sets (maxTurns)", text.Count(a.choice.MaxTurns, "turn")))
	case a.cut == cutBlocked:
		a.faulted(a.blocked)
	case turn.Fault != nil && (a.cut == notCut || !turn.Interrupted):
		a.faulted(a.causeOf(turn.Fault))
	case turn.Interrupted && a.cut == cutStall:
		a.stalled()
	case turn.Interrupted && a.cut == notCut && a.woken == a.steps+1:
		a.nudges = maxNudges // there was nothing to wake it for, and this is still the turn before
		a.goOn(prompts.ReadMessage)
	case turn.Interrupted && a.cut == notCut && (!a.rejected || got.Text != ""):
		a.sleep("", settleMs, func() { a.unlessDeleted(outcome{status: hostabi.AgentStopped, err: "its session was interrupted"}) })
	case unread:
		a.goOn(a.nudge())
	case a.rejected && got.Text == "" && a.refusals < maxRefusals:
		a.refusals++
		a.goOn(prompts.AfterRefusal)
	case turn.Interrupted && a.cut == cutUrgent:
		a.goOn(prompts.ReadMessage)
	default:
		a.answered(got)
	}
}

func (a *agent) goOn(message string) { a.whenClear(func() { a.prompt(message) }) }

// tryAgain goes on after a fault. A session whose model never spoke has nothing worth keeping.
func (a *agent) tryAgain() {
	if a.responded {
		a.goOn(prompts.Continue)
	} else {
		a.startOver()
	}
}

// answered ends the agent with its turn's answer, or asks for what is missing.
func (a *agent) answered(got answer.Answer) {
	switch {
	case got.GoOn != "" && a.continued < maxContinued:
		a.continued++
		a.goOn(got.GoOn)
	case a.schema != "" && (got.Lack == "" || got.Lack.Blank()):
		a.checkReply(got.Text)
	case got.Lack == "":
		a.conclude(textOutcome(got.Text))
	case got.Lack.Blank() && a.rejected:
		a.conclude(failure("it gave no reply after its permission request was rejected"))
	default:
		a.conclude(failure("%s", got.Lack))
	}
}

func textOutcome(reply string) outcome {
	switch {
	case strings.TrimSpace(reply) == "":
		return failure("%s", answer.Empty)
	case len(reply) > hostabi.MaxValueBytes:
		return failure("its reply is too large: %d bytes, and the limit is %d MiB", len(reply), hostabi.MaxValueBytes>>20)
	}
	return success(jsonText(reply))
}

func (a *agent) stalled() {
	if a.stalls++; a.stalls >= maxStalls {
		a.conclude(failure("stalled %d times, each with no output for %d ms (stallMs)", a.stalls, a.stallMs()))
		return
	}
	a.warn(fmt.Sprintf("it stalled for %d ms and was asked to go on", a.stallMs()))
	a.goOn(prompts.Continue)
}
