package engine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	maxStalls   = 5
	maxRefusals = 3
	// After the host has given up on a rate limit, the engine goes on trying this often.
	maxRateRetries = 8
	rateBackoffMs  = 15_000
	// opencode aborts its sessions just before it shuts a plugin down. Waiting this long
	// after an interrupt from outside keeps the script from going on with those nulls.
	shutdownGraceMs = 1000
)

// turnEnded takes in what a turn did. Its meaning is decided once every steering message has landed.
func (a *agent) turnEnded(reply hostabi.Reply) {
	a.prompting, a.closed = false, true
	a.nagging.Stop()
	a.stall.Stop()
	a.releaseStep()
	a.dropAsks()
	a.leads.release()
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
	if !a.seated {
		a.provider.leave(a)
	}
	a.whenLanded(func() { a.decide(turn) })
}

// decide ends the agent, or has it go on.
func (a *agent) decide(turn *hostabi.Turn) {
	unread := a.markRead(turn.Messages)
	whole := !turn.Interrupted && turn.Fault == nil
	switch {
	case a.ending != nil && !a.ending.abandoned:
		a.conclude(*a.ending)
	case a.value != "" && a.cut != cutRestart:
		a.conclude(success(a.value))
	case a.ending != nil && whole && a.schema == "" && !unread && answerOf(turn.Messages) != "":
		a.answered(turn) // it finished as the run ended, and a resume can use that
	case a.ending != nil:
		a.conclude(*a.ending)
	case a.cut == cutRestart:
		a.startOver()
	case a.outOfTries():
		a.giveUp()
	case a.outOfTurns() && turn.Interrupted:
		a.conclude(failure("it had not finished after %s, the limit that its agent file sets (maxTurns)", text.Count(a.choice.MaxTurns, "turn")))
	case a.cut == cutBlocked:
		a.park(a.blocked)
	case turn.Fault != nil && (a.cut == notCut || !turn.Interrupted):
		a.faulted(turn.Fault)
	case turn.Interrupted && a.cut == cutStall:
		a.stalled()
	case turn.Interrupted && a.cut == notCut && a.woken == a.steps+1:
		a.nudges = maxNudges // there was nothing to wake it for, and this is still the turn before
		a.goOn(prompts.ReadMessage)
	case turn.Interrupted && a.cut == notCut && (!a.rejected || answerOf(turn.Messages) != ""):
		a.sleep("", shutdownGraceMs, func() { a.conclude(outcome{status: hostabi.AgentStopped, err: "its session was interrupted"}) })
	case unread:
		a.goOn(a.nudge())
	case a.rejected && answerOf(turn.Messages) == "" && a.refusals < maxRefusals:
		a.refusals++
		a.goOn(prompts.AfterRefusal)
	case turn.Interrupted && a.cut == cutUrgent:
		a.goOn(prompts.ReadMessage)
	default:
		a.answered(turn)
	}
}

func (a *agent) goOn(message string) { a.withSeat(func() { a.prompt(message) }) }

// tryAgain goes on after a fault. A session whose model never spoke has nothing worth keeping.
func (a *agent) tryAgain() {
	if a.responded {
		a.goOn(prompts.Continue)
	} else {
		a.startOver()
	}
}

func (a *agent) answered(turn *hostabi.Turn) {
	answer := answerOf(turn.Messages)
	if a.schema != "" {
		a.checkReply(answer)
		return
	}
	if count := len(turn.Messages); count > 0 && turn.Messages[count-1].Finish == "length" {
		a.warn("its reply was cut off at the model's output limit")
	}
	if answer == "" && a.rejected {
		a.conclude(failure("it gave no reply after its permission request was rejected"))
	} else {
		a.conclude(textOutcome(answer))
	}
}

func textOutcome(answer string) outcome {
	switch {
	case strings.TrimSpace(answer) == "":
		return failure("the agent gave an empty reply")
	case len(answer) > hostabi.MaxValueBytes:
		return failure("its reply is too large: %d bytes, and the limit is %d MiB", len(answer), hostabi.MaxValueBytes>>20)
	}
	return success(jsonText(answer))
}

// answerOf is the last assistant message's text, or "" if it is blank. After a
// dropped stream opencode has the model go on in a new message, so the parts are joined.
func answerOf(messages []hostabi.Message) string {
	var answer string
	found := false
	for _, message := range slices.Backward(messages) {
		switch {
		case !message.Assistant && (!found || !ours(message.Text)):
			continue
		case !found && len(message.Tools) > 0 && message.Finish != "stop":
			return "" // the turn broke off at a tool call, and this text only led up to it
		case !found || message.Assistant && len(message.Tools) == 0 && message.Fault != nil && strings.Contains(message.Fault.Type, "transport"):
			answer, found = message.Text+answer, true
			continue
		}
		break
	}
	if strings.TrimSpace(answer) == "" {
		return ""
	}
	return answer
}

// ours reports whether the engine wrote a message, each of which asks for a whole answer.
func ours(message string) bool {
	return strings.Contains(message, "</orchestrator-message>") || strings.HasPrefix(message, prompts.Continue)
}

func (a *agent) stalled() {
	if a.stalls++; a.stalls >= maxStalls {
		a.conclude(failure("stalled %d times, each with no output for %d ms (stallMs)", a.stalls, a.stallMs()))
		return
	}
	a.warn(fmt.Sprintf("it stalled for %d ms and was asked to go on", a.stallMs()))
	a.goOn(prompts.Continue)
}

type faultKind int

const (
	terminal faultKind = iota
	rateLimit
	quota
	auth
)

// Providers report an empty account as 400, 402, 403 or 429, and some call a
// per-minute limit a quota, so the wording has to tell them apart.
var (
	quotaWords = regexp.MustCompile(`(?i)\bquota\b|insufficient_quota|credit balance|insufficient.(balance|credit|funds)|out of credits|usage.?limit|spend(ing)? limit|billing.(hard|limit)|payment required`)
	rateWords  = regexp.MustCompile(`(?i)rate.?limit|too many requests|overloaded|\b429\b`)
	paceWords  = regexp.MustCompile(`(?i)per.?(minute|min\b|second)|(retry|try again) (in|after) \d+(\.\d+)? ?(m?s|seconds?)\b|check quota`)
	authWords  = regexp.MustCompile(`(?i)api.?key (is )?(not valid|invalid|expired)|invalid.{0,3}api.?key|(security|access|auth) token.{0,40}(expired|invalid)|expired.?token`)
)

func classify(fault *hostabi.Fault) faultKind {
	kind := strings.ToLower(fault.Type)
	words := fault.Message + " " + text.Clip(fault.Body, 4000)
	bare := kind == "retry" // v1 tells of a retry with a message alone
	refused := bare || fault.Status == 400 || fault.Status == 403 || fault.Status == 429 || strings.Contains(kind, "rate-limit")
	switch {
	case (bare || fault.Status == 429) && paceWords.MatchString(words):
		return rateLimit
	case fault.Status == 402 || strings.Contains(kind, "quota") || refused && quotaWords.MatchString(words):
		return quota
	case fault.Status == 401 || strings.Contains(kind, "auth") || refused && authWords.MatchString(words):
		return auth
	case fault.Status == 429 || fault.Status == 529 || strings.Contains(kind, "rate-limit") || bare && rateWords.MatchString(words):
		return rateLimit
	}
	return terminal
}

func (a *agent) faulted(fault *hostabi.Fault) {
	switch kind := classify(fault); {
	case kind == quota || kind == auth:
		a.park(fault)
	case kind == rateLimit && a.retries < maxRateRetries:
		a.retries++
		a.provider.refused(a)
		a.closed = false
		a.sleep("rate limited", rateBackoffMs*int64(a.retries), a.tryAgain)
	default:
		a.conclude(failure("%s", describeFault(fault)))
	}
}

func describeFault(fault *hostabi.Fault) string {
	message := text.Clip(cmp.Or(fault.Message, fault.Type, "unknown error"), 4000)
	if fault.Status >= 400 {
		return fmt.Sprintf("%s (HTTP %d)", message, fault.Status)
	}
	return message
}

// park keeps an agent that its provider has shut out, and pauses the run until the user has dealt with that.
func (a *agent) park(fault *hostabi.Fault) {
	r, cause := a.run, "its quota is exhausted"
	if classify(fault) == auth {
		cause = "authentication failed"
	}
	a.provider.leave(a)
	a.closed = false
	a.deadline.Stop()
	a.wait(cause, func() {
		a.setDeadline()
		a.tryAgain()
	})
	r.parked = append(r.parked, a)
	r.pauseAndTell(fmt.Sprintf("provider %s: %s: %s", a.provider.name, cause, text.Line(describeFault(fault), 200)))
}
