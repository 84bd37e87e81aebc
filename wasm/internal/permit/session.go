package permit

import (
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
)

// Session gives the verdicts on what Weft does in a session's name. It resolves
// each path itself, and applies the rules to what it resolved.
type Session struct {
	Rules   []hostabi.Rule
	Dialect Dialect
	Disk    disk.Disk
	// Project and Directory have their links resolved.
	Project, Directory, Home string
	Windows                  bool
}

// Need is a permission that the user has to be asked for.
type Need struct {
	Action, Resource string
	Force            bool // no rule asks for it, so the host must be made to
}

// Resolve makes a path as a model or a script wrote it absolute.
func (s Session) Resolve(asWritten string) string {
	if asWritten == "~" || strings.HasPrefix(asWritten, "~/") {
		asWritten = s.Home + asWritten[1:]
	}
	return disk.Resolve(s.Directory, asWritten)
}

// verdicts gathers the verdicts on the parts of one act.
type verdicts struct {
	asks   []Need
	denied error
}

// judge adds the verdict on a resource. Another spelling of it can only make that
// stricter, by a later rule: an exception that the user made for one spelling stands.
func (v *verdicts) judge(rules []hostabi.Rule, action, resource string, spellings ...string) {
	decided := deciding(rules, action, resource)
	if resource != "" {
		v.add(Evaluate(rules, action, resource), action, resource)
	}
	for _, spelling := range spellings {
		if at := deciding(rules, action, spelling); at > decided {
			v.add(rules[at].Effect, action, spelling)
		}
	}
}

func (v *verdicts) add(verdict hostabi.Verdict, action, resource string) {
	need := Need{Action: action, Resource: resource}
	switch {
	case verdict == hostabi.AskUser && !slices.Contains(v.asks, need):
		v.asks = append(v.asks, need)
	case verdict == hostabi.Deny && v.denied == nil:
		v.denied = denial(action, resource)
	}
}

func (v *verdicts) result() ([]Need, error) {
	if v.denied != nil {
		return nil, v.denied
	}
	return v.asks, nil
}

// ForNames decides on something that goes by several names. The rules that single one
// of them out decide, the strictest first; if none does, the rule for all, and named is false.
func ForNames(rules []hostabi.Rule, action string, names ...string) (verdict hostabi.Verdict, name string, named bool) {
	verdict, name = Evaluate(rules, action, names[0]), names[0]
	for _, other := range names {
		at := deciding(rules, action, other)
		if other == "" || at < 0 || rules[at].Resource == "*" {
			continue
		}
		if effect := rules[at].Effect; !named || stricter(verdict, effect) != verdict {
			verdict, name, named = effect, other, true
		}
	}
	return verdict, name, named
}

// Asks reports whether a rule has the user asked about some use of an action.
func (s Session) Asks(action string) bool {
	return slices.ContainsFunc(unshadowed(s.Rules), func(rule hostabi.Rule) bool { return rule.Effect == hostabi.AskUser && match(rule.Action, action) })
}

// restricts reports whether any use of an action is asked for or denied.
func restricts(rules []hostabi.Rule, action string) bool {
	for _, rule := range slices.Backward(rules) {
		if match(rule.Action, action) && (rule.Effect != hostabi.Allow || rule.Resource == "*") {
			return rule.Effect != hostabi.Allow
		}
	}
	return true
}
