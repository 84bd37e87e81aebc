package harness

import (
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

// Prompt is a permission prompt on the user's screen.
type Prompt struct {
	hostabi.Ask
	process *Process
	effect  int    // of the engine's Ask
	child   *Child // or the nested child that asks
	decided func(allow bool, message string)
}

// Decide answers a prompt as the user.
func (p *Prompt) Decide(allow bool) {
	p.process.world.decide(func(other *Prompt) bool { return other == p }, allow, "the user rejected the request")
}

func (w *World) decide(match func(*Prompt) bool, allow bool, message string) {
	if at := slices.IndexFunc(w.Prompts, match); at >= 0 {
		prompt := w.Prompts[at]
		w.Prompts = slices.Delete(w.Prompts, at, at+1)
		prompt.decided(allow, message)
	}
}

func (l *Location) ask(effect int, ask hostabi.Ask) {
	p, session := l.Process, l.Session(ask.Session)
	prompt := ask.Force
	for _, resource := range ask.Resources {
		switch verdict(session, session.Agent, session.Rules, ask.Action, resource) {
		case hostabi.Deny:
			p.reply(effect, hostabi.Reply{Error: "a rule denies " + ask.Action})
			return
		case hostabi.AskUser:
			prompt = true
		}
	}
	if !prompt {
		p.reply(effect, hostabi.Reply{})
		return
	}
	p.world.Prompts = append(p.world.Prompts, &Prompt{Ask: ask, process: p, effect: effect, decided: func(allow bool, message string) {
		if allow {
			message = ""
		}
		p.reply(effect, hostabi.Reply{Error: message})
	}})
}

// verdict is opencode's rule: the agent's rules, then the session's, and the last match wins.
// It is written apart from the engine's, which it checks.
func verdict(host *hostabi.Parent, agent string, own []hostabi.Rule, action, resource string) hostabi.Verdict {
	for _, info := range host.Agents {
		if info.ID == agent {
			own = slices.Concat(info.Rules, own)
		}
	}
	for _, rule := range slices.Backward(own) {
		if matches(rule.Action, action) && matches(rule.Resource, resource) {
			return rule.Effect
		}
	}
	return hostabi.AskUser
}

var wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

func matches(pattern, text string) bool {
	return pattern == "*" || regexp.MustCompile("(?s)^"+wildcards.Replace(regexp.QuoteMeta(pattern))+"$").MatchString(text)
}

// May gives opencode's verdict on an action of the child, whose agents are those of this session.
func (c *Child) May(host *hostabi.Parent, action, resource string) hostabi.Verdict {
	return verdict(host, c.Agent, c.Rules, action, resource)
}

// Ask has the child's model call a tool that needs permission. Only a nested child's prompt is shown to the user.
func (c *Child) Ask(action, resource string) {
	c.StartTool(action, resource)
	c.asking = c.toolID()
	c.report(hostabi.Activity{Kind: hostabi.ActivityAsked, ID: c.asking, Tool: action, Resources: []string{resource}})
	if w, request := c.process.world, c.asking; c.Parent != "" {
		w.Prompts = append(w.Prompts, &Prompt{
			Ask: hostabi.Ask{Session: c.Session, Action: action, Resources: []string{resource}}, process: c.process, child: c,
			decided: func(allow bool, _ string) { c.answer(request, allow, "") },
		})
	}
}

// answer ends a permission request. As in opencode, a rejection without a message also ends the turn.
func (c *Child) answer(request string, allow bool, message string) {
	if request != c.asking {
		return
	}
	c.dropPrompt()
	c.report(hostabi.Activity{Kind: hostabi.ActivityAnswered, ID: request, Failed: !allow})
	switch {
	case allow:
		c.EndTool("allowed", true)
	case message != "":
		c.EndTool("denied: "+message, false)
	default:
		c.closeTool("rejected", false)
		c.endTurn(hostabi.Turn{})
	}
}

func (c *Child) dropPrompt() {
	w := c.process.world
	c.asking, w.Prompts = "", slices.DeleteFunc(w.Prompts, func(p *Prompt) bool { return p.child == c })
}
