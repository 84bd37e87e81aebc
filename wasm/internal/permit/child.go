package permit

import (
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

// Child is what decides a child session's permissions, beside its parent.
type Child struct {
	Agent string
	// ToolLists each narrow the child to the tools named. "*" is every tool, and
	// a name after "!" is taken away again.
	ToolLists [][]string
	Submit    bool // it answers through workflow_submit
	NeverAsks bool // what it would have to ask for is denied
	// Fence is the edit pattern for the user's working tree, as an isolated child sees it.
	Fence string
}

// LeavingTools are the tools with which a session could get out of its worktree, or remove another's.
var LeavingTools = []string{"opencode_session_move", "opencode_worktree_remove"}

// Fence gives the pattern for all that lies in root, to a session whose project is worktree.
func (d Dialect) Fence(worktree, root string) string {
	if d.readsFromProject {
		return relative(worktree, root+"/*")
	}
	return root + "/*"
}

// SubmitTool is the tool through which an agent with a schema answers.
const SubmitTool = "workflow_submit"

// forbidden lists the tools that no child gets: nobody answers its questions,
// and it must not start agents or change mode behind the run's back.
func (d Dialect) forbidden(c Child) []string {
	tools := []string{
		"workflow", "workflow_control", "workflow_status", "workflow_stop", "workflow_save_run",
		"question", d.Subagent, "plan_enter", "plan_exit",
	}
	if c.Fence != "" {
		tools = append(tools, LeavingTools...)
	}
	if !c.Submit {
		tools = append(tools, SubmitTool)
	}
	return tools
}

// ForChild gives a child's session rules: the strictest of the parent's rules,
// the chosen agent's and each tool list. They decide every request by
// themselves, because they follow rules that may be laxer, such as those of a
// worktree's configuration.
func ForChild(d Dialect, p *hostabi.Parent, c Child) []hostabi.Rule {
	limits := [][]hostabi.Rule{complete(Effective(p))}
	if c.Agent != "" && c.Agent != p.Agent {
		limits = append(limits, complete(agentRules(p, c.Agent)))
	}
	for _, list := range c.ToolLists {
		limits = append(limits, complete(d.listRules(list)))
	}
	if c.Fence != "" {
		limits = append(limits, []hostabi.Rule{whole("*", hostabi.Allow), {Action: "edit", Resource: c.Fence, Effect: hostabi.Deny}})
	}
	rules := limits[0]
	for _, limit := range limits[1:] {
		rules = product(rules, limit)
	}
	for i := range rules {
		if c.NeverAsks && rules[i].Effect == hostabi.AskUser {
			rules[i].Effect = hostabi.Deny
		}
	}
	for _, action := range namedActions(d, limits) {
		if !hides(rules, action) && slices.ContainsFunc(limits, func(limit []hostabi.Rule) bool { return hides(limit, action) }) {
			rules = append(rules, whole(action, hostabi.Deny))
		}
	}
	for _, tool := range d.forbidden(c) {
		rules = append(rules, whole(tool, hostabi.Deny))
	}
	if c.Submit {
		rules = append(rules, whole(SubmitTool, hostabi.Allow))
	}
	return unshadowed(rules)
}

// namedActions lists the built-in actions and those that a rule names outright.
func namedActions(d Dialect, lists [][]hostabi.Rule) []string {
	var actions []string
	for _, tool := range d.builtIn() {
		actions = append(actions, actionOf(tool))
	}
	for _, rule := range slices.Concat(lists...) {
		if !strings.ContainsAny(rule.Action, "*?") {
			actions = append(actions, rule.Action)
		}
	}
	slices.Sort(actions)
	return slices.Compact(actions)
}

// Hidden lists the built-in tools to leave out of a child's requests. Rules
// alone cannot tell apart the tools that share the edit permission.
func Hidden(d Dialect, c Child) []string {
	hidden := d.forbidden(c)
	for _, tool := range d.builtIn() {
		if slices.ContainsFunc(c.ToolLists, func(list []string) bool { return !d.offers(list, tool) }) {
			hidden = append(hidden, tool)
		}
	}
	return hidden
}
