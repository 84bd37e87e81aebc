package library

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/catalog"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
)

const saved = hosttest.Project + "/.claude/workflows/"

func script(name string) string {
	return fmt.Sprintf("export const meta = {name: %q, description: 'd'}", name)
}

func TestASlowSavedWorkflowHoldsUpNoChatForLong(t *testing.T) {
	h := hosttest.New(t, hostabi.Open{})
	h.Write(hosttest.Project+"/.claude/workflows/x.js", "x")
	l, answered := New(h.At), 0
	// Nothing settles, so the sandbox never answers, as when a script takes for ever to parse.
	pass := func(ms int64) { h.At.Process.Handle(hostabi.Batch{Now: h.At.Loop.Now() + ms}, nil, func() {}) }
	l.Refresh(func() { answered++ })
	pass(scanPatienceMs - 1)
	if answered != 0 {
		t.Fatal("the first chat did not wait for the saved workflows")
	}
	pass(1)
	l.Refresh(func() { answered++ })
	if answered != 2 || l.Surface() == nil {
		t.Fatalf("%d of 2 chats went on, with the surface %v", answered, l.Surface())
	}
}

func TestTheHostIsToldOnlyOfAChangedSurface(t *testing.T) {
	h := hosttest.New(t, hostabi.Open{})
	l := New(h.At)
	refresh := func(when, newest string, told int) {
		t.Helper()
		done := 0
		l.Refresh(func() { done++ })
		effects := h.Take("Surface")
		h.Sleep(scanPatienceMs)
		listed := slices.ContainsFunc(l.Listing().Workflows, func(w catalog.Workflow) bool { return w.Name == newest })
		if done != 1 || !listed || len(effects) != told || h.Sandboxes() != 0 {
			t.Fatalf("%s: done %d times, told %d times, %d sandboxes left, and %+v", when, done, len(effects), h.Sandboxes(), l.Listing())
		}
	}
	h.Write(saved+"a.js", script("a"))
	refresh("at first", "a", 0)
	refresh("unchanged", "a", 0)
	h.Write(saved+"b.js", script("b"))
	refresh("with another", "b", 1)
	h.At.Close()
	h.Write(saved+"c.js", script("c"))
	refresh("closing", "c", 0)
}

func TestRulesAndFilesStandInForWhatAHostLacks(t *testing.T) {
	for _, c := range []struct {
		version   string
		full      bool
		rules     string
		skillFile bool
	}{
		{"2.2.5", false, "[]", false},
		{"1.18.0", false, "[{workflow_submit * deny} {workflow agent * * ask} {workflow script * * ask}]", true},
		{"1.18.0", true, "[{workflow_submit * deny} {workflow agent * * ask} {workflow script * * ask}]", false},
	} {
		h := hosttest.New(t, hostabi.Open{HostVersion: c.version})
		h.Fails = func(hostabi.FileOp) bool { return c.full }
		l := New(h.At)
		l.Refresh(func() {})
		h.Settle()
		rules, skill := fmt.Sprint(l.Surface().Rules), l.Surface().Skills[0]
		if rules != c.rules || (skill.Path != "") != c.skillFile || c.skillFile && !strings.HasSuffix(h.Read(skill.Path), "\n---\n"+skill.Content) {
			t.Errorf("%+v: the rules are %s, and the skill is at %q", c, rules, skill.Path)
		}
	}
}

func TestFind(t *testing.T) {
	h := hosttest.New(t, hostabi.Open{})
	for _, file := range []string{saved + "audit.js", "/project/loose.js", "/project/secret.js", "/outside/x.js"} {
		h.Write(file, script("audit"))
	}
	var who access.Session
	access.Describe(h.At, "ses", "", nil, func(s access.Session, _ error) { who = s })
	h.Reply(h.One("Describe"), hosttest.Parent(
		hostabi.Rule{Action: "read", Resource: "*secret*", Effect: hostabi.Deny},
		hostabi.Rule{Action: "external_directory", Resource: "*", Effect: hostabi.AskUser},
	))
	l := New(h.At)
	for _, c := range []struct {
		name, path, refusal string
		want                string // how it begins
		exists              bool
	}{
		{" audit ", "", "", saved + "audit.js saved=true claimed=[audit]", true},
		{"other", saved + "audit.js", "", saved + "audit.js saved=true claimed=[]", true},
		{"", "loose.js", "", "loose.js saved=false claimed=[]", true},
		{"", "/outside/x.js", "", "asked; /outside/x.js saved=false", true},
		{"", "/outside/x.js", "no", "asked; scriptPath /outside/x.js: no", true},
		{"", "secret.js", "", "scriptPath secret.js: this session's read permission denies", true},
		{"", "/outside/gone.js", "", "scriptPath /outside/gone.js: file not found", false},
		{"", "a\x00.js", "", "scriptPath a\x00.js: ", false},
	} {
		got, forUser := "", ""
		l.Find(who, c.name, c.path, func(found Script, err error) {
			if err != nil {
				got += err.Error()
			} else if string(found.Source.Text) == script("audit") {
				got += fmt.Sprintf("%s saved=%v claimed=%v", found.Source.File, len(found.Workflow.Saved) > 0, found.Workflow.Claimed)
			}
		})
		l.FindAny(c.name, c.path, func(source hostabi.Source, _ error) { forUser = string(source.Text) })
		for _, ask := range h.Take("Ask") {
			got += "asked; "
			h.Reply(ask, hostabi.Reply{Error: c.refusal})
		}
		if !strings.HasPrefix(got, c.want) || (forUser == script("audit")) != c.exists {
			t.Errorf("%+v: %s, and for a terminal %q", c, got, forUser)
		}
	}
}

func TestReadsShareASandboxUntilItBreaks(t *testing.T) {
	h := hosttest.New(t, hostabi.Open{})
	l, got := New(h.At), ""
	for _, name := range []string{"a", "b", "c"} {
		l.Inspect(hostabi.Source{Text: []byte(script(name))}, func(found *hostabi.Inspection, _ error) {
			got += fmt.Sprint(found.Meta.Name, h.Sandboxes(), " ")
			if name == "a" {
				l.closeReader()
			}
		})
	}
	h.Settle()
	if got != "a1 b1 c1 " || h.Sandboxes() != 0 {
		t.Errorf("%s, and %d sandboxes are left", got, h.Sandboxes())
	}
}

func TestSaveSaysHowToRunIt(t *testing.T) {
	for _, c := range []struct {
		version string
		refusal error
		want    string // how it ends
	}{
		{"2.2.5", nil, "/audit.js. Run it with /audit."},
		{"1.18.0", nil, "/audit.js. It can be launched by name now, and as /audit once opencode has restarted."},
		{"2.2.5", errors.New("refused"), "refused"},
	} {
		h, got := hosttest.New(t, hostabi.Open{HostVersion: c.version}), ""
		approve := func(_ string, done func(error)) { done(c.refusal) }
		New(h.At).Save(hostabi.Source{Text: []byte(script("audit"))}, "", "", false, approve, func(text string, err error) {
			got = text
			if err != nil {
				got = err.Error()
			}
		})
		h.Settle()
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: %s", c.version, got)
		}
	}
}
