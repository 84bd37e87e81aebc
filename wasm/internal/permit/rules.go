// Package permit works with opencode's permission rules, so that neither a child
// session nor Weft itself does more than the launching session may.
package permit

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
)

// Evaluate decides as opencode does: the last matching rule wins, and none means ask.
func Evaluate(rules []hostabi.Rule, action, resource string) hostabi.Verdict {
	if at := deciding(rules, action, resource); at >= 0 {
		return rules[at].Effect
	}
	return hostabi.AskUser
}

// deciding gives the index of the last rule that matches, or -1.
func deciding(rules []hostabi.Rule, action, resource string) int {
	for at, rule := range slices.Backward(rules) {
		if match(rule.Action, action) && match(rule.Resource, resource) {
			return at
		}
	}
	return -1
}

// Effective gives the rules that a session runs under: its agent's, then its own.
func Effective(p *hostabi.Parent) []hostabi.Rule {
	return slices.Concat(agentRules(p, p.Agent), p.Rules)
}

func agentRules(p *hostabi.Parent, id string) []hostabi.Rule {
	for _, agent := range p.Agents {
		if agent.ID == id {
			return agent.Rules
		}
	}
	return nil
}

// hides reports whether opencode leaves an action's tools out of a request. It
// looks only at the last rule for the action.
func hides(rules []hostabi.Rule, action string) bool {
	for _, rule := range slices.Backward(rules) {
		if match(rule.Action, action) {
			return rule.Resource == "*" && rule.Effect == hostabi.Deny
		}
	}
	return false
}

func whole(action string, effect hostabi.Verdict) hostabi.Rule {
	return hostabi.Rule{Action: action, Resource: "*", Effect: effect}
}

// complete spells out that no match means ask, so that the list decides alone
// whatever precedes it.
func complete(rules []hostabi.Rule) []hostabi.Rule {
	return unshadowed(append([]hostabi.Rule{whole("*", hostabi.AskUser)}, rules...))
}

func stricter(a, b hostabi.Verdict) hostabi.Verdict {
	if a == hostabi.Allow || b == hostabi.Deny {
		return b
	}
	return a
}

// product gives one list that decides as the stricter of two complete lists.
// Each rule of a becomes all of b, cut down to what that rule matches. So the
// last match in the product pairs the last match in a with the last match in b.
func product(a, b []hostabi.Rule) []hostabi.Rule {
	var rules []hostabi.Rule
	for _, outer := range a {
		if outer.Effect == hostabi.Deny {
			rules = append(rules, outer)
			continue
		}
		var block []hostabi.Rule
		for _, inner := range b {
			block = append(block, both(outer, inner)...)
		}
		rules = append(rules, needed(unshadowed(block))...)
	}
	return needed(unshadowed(rules))
}

// both gives the rules for what two rules match together. Where that cannot be
// written down, it allows nothing and denies all that the stricter one matches.
func both(a, b hostabi.Rule) []hostabi.Rule {
	actions, exactActions := intersect(a.Action, b.Action)
	if exactActions && len(actions) == 0 {
		return nil
	}
	resources, exactResources := intersect(a.Resource, b.Resource)
	effect := stricter(a.Effect, b.Effect)
	if !exactActions || !exactResources {
		if effect == hostabi.Allow {
			return nil
		} else if effect == b.Effect {
			a = b
		}
		return []hostabi.Rule{{Action: a.Action, Resource: a.Resource, Effect: hostabi.Deny}}
	}
	var rules []hostabi.Rule
	for _, action := range actions {
		for _, resource := range resources {
			rules = append(rules, hostabi.Rule{Action: action, Resource: resource, Effect: effect})
		}
	}
	return rules
}

func contains(outer, inner hostabi.Rule) bool {
	return covers(outer.Action, inner.Action) && covers(outer.Resource, inner.Resource)
}

// unshadowed drops each rule that a later one overrides entirely.
func unshadowed(rules []hostabi.Rule) []hostabi.Rule {
	var kept []hostabi.Rule
	for _, rule := range slices.Backward(rules) {
		if !slices.ContainsFunc(kept, func(later hostabi.Rule) bool { return contains(later, rule) }) {
			kept = append(kept, rule)
		}
	}
	slices.Reverse(kept)
	return kept
}

// needed drops each rule that only repeats what the rules before it decide.
func needed(rules []hostabi.Rule) []hostabi.Rule {
	var kept []hostabi.Rule
	for _, rule := range rules {
		if !repeats(kept, rule) {
			kept = append(kept, rule)
		}
	}
	return kept
}

func repeats(before []hostabi.Rule, rule hostabi.Rule) bool {
	for _, earlier := range slices.Backward(before) {
		if earlier.Effect == rule.Effect && contains(earlier, rule) {
			return true
		} else if earlier.Effect != rule.Effect && !apart(earlier.Action, rule.Action) && !apart(earlier.Resource, rule.Resource) {
			return false
		}
	}
	return false
}
