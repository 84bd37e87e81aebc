package permit

import (
	"strings"
	"testing"
)

func TestWorkflows(t *testing.T) {
	var (
		saved  = Workflow{Saved: []string{"audit", "Audit"}, Claimed: []string{"Audit"}}
		script = Workflow{Claimed: []string{"audit"}}
		edited = Workflow{Claimed: []string{"mine", "audit"}}
	)
	brief := strings.NewReplacer("permission rules deny the workflow", "deny", "ask workflow", "ask", `"`, "")
	for _, c := range []struct {
		workflow            Workflow
		rules, launch, nest string
	}{
		{saved, "* allow", "allow", "allow"},
		{saved, "* ask", "ask audit", "allow"},
		{saved, "* deny", "deny audit", "deny audit"},
		{saved, "* allow; audit ask", "ask audit", "ask audit"},
		{saved, "* deny; audit allow", "allow", "allow"},
		{saved, "* deny; Audit allow", "allow", "allow"},
		{saved, "Audit deny; audit allow", "deny Audit", "deny Audit"},
		{saved, "* allow; script:* deny", "allow", "allow"},

		{script, "* ask", "ask audit", "allow"},
		{script, "* deny", "deny audit", "allow"},
		{script, "* deny; audit allow", "deny script:audit", "allow"},
		{script, "* deny; script:* allow", "deny audit", "allow"},
		{script, "* deny; audit allow; script:audit allow", "allow", "allow"},
		{script, "* allow; script:* ask", "ask script:audit", "ask script:audit"},
		{script, "* allow; audit deny; script:* ask", "deny audit", "deny audit"},

		{edited, "* allow; audit deny", "deny audit", "deny audit"},
		{edited, "* ask; audit allow", "ask mine", "allow"},
		{edited, "* deny; *mine allow", "allow", "allow"},
		{Workflow{}, "* allow", "allow", "allow"},
	} {
		s := Session{Rules: parse("workflow " + strings.ReplaceAll(c.rules, ";", "; workflow"))}
		launch, nest := brief.Replace(outcome(s.ToLaunch(c.workflow))), brief.Replace(outcome(s.ToNest(c.workflow)))
		if launch != c.launch || nest != c.nest {
			t.Errorf("%+v under %q: %s at a launch and %s when nested, want %s and %s", c.workflow, c.rules, launch, nest, c.launch, c.nest)
		}
	}
}

func TestRestrictsWorkflows(t *testing.T) {
	for rules, want := range map[string]bool{
		"":                           true,
		"workflow a allow":           true,
		"* * allow":                  false,
		"* * allow; edit * deny":     false,
		"* * allow; workflow a ask":  true,
		"workflow a deny; * * allow": false,
		"* * deny; workflow a allow": true,
		"* * deny; workflow * allow": false,
	} {
		if got := (Session{Rules: parse(rules)}).RestrictsWorkflows(); got != want {
			t.Errorf("%q: got %v", rules, got)
		}
	}
}
