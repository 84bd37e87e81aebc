package nested

import (
	"cmp"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/engine/library"
	"github.com/opencode-weft/weft/wasm/internal/permit"
)

// world is a project with the saved workflow audit, and a script loose.js that calls itself tidy.
type world struct {
	call.Journal
	*hosttest.Host
	scripts *library.Library
	events  []string
}

func newWorld(t *testing.T) *world {
	h := hosttest.New(t, hostabi.Open{})
	h.Write("/project/.claude/workflows/audit.js", `export const meta = {name: "audit", description: "d"}`)
	h.Write("/project/loose.js", `export const meta = {name: "tidy", description: "d"}`)
	return &world{Host: h, scripts: library.New(h.At)}
}

func (w *world) Note(lineType, text string) { w.events = append(w.events, lineType+" "+text) }

func (w *world) loader(approved []permit.Need, rules ...hostabi.Rule) (loader *Loader) {
	access.Describe(w.At, "ses", "", nil, func(who access.Session, _ error) { loader = NewLoader(w.At, w.scripts, who, "outer", approved) })
	w.Reply(w.One("Describe"), hosttest.Parent(rules...))
	return loader
}

func (w *world) start(l *Load) {
	l.Admit(call.Place{Journal: w})
	l.Start(func(result call.Result) {
		if result.Throw != nil {
			w.events = append(w.events, result.Throw.Message)
		} else if len(result.Source.Text) > 0 {
			w.events = append(w.events, "source")
		}
	})
}

func rule(resource string, effect hostabi.Verdict) hostabi.Rule {
	return hostabi.Rule{Action: "workflow", Resource: resource, Effect: effect}
}

func TestTheSessionsRulesDecide(t *testing.T) {
	const (
		loaded  = "load /project/.claude/workflows/audit.js; source"
		asks    = `Workflow "outer" calls the workflow "audit"; `
		refused = asks + `workflow(): the workflow "audit" was not approved: no`
	)
	audit, loose := hostabi.Load{Name: "audit"}, hostabi.Load{Path: "loose.js"}
	for _, c := range []struct {
		name         string
		rule         hostabi.Rule
		approved     []permit.Need
		load         hostabi.Load
		refusal      string
		first, again string // "" for the same again
	}{
		{"no rule", rule("*", hostabi.Allow), nil, audit, "", loaded, ""},
		{"a rule for another", rule("audit", hostabi.Deny), nil, loose, "", "load loose.js; source", ""},
		{"asked for once", rule("audit", hostabi.AskUser), nil, audit, "", asks + loaded, loaded},
		{"asked for at the launch", rule("audit", hostabi.AskUser), []permit.Need{{Resource: "audit"}}, audit, "", loaded, ""},
		{"refused", rule("audit", hostabi.AskUser), nil, audit, "no", refused, ""},
		{"denied by its file", rule("audit", hostabi.Deny), nil, hostabi.Load{Path: ".claude/workflows/audit.js"}, "", `workflow(): this session's permission rules deny the workflow "audit"`, ""},
		{"denied by its meta", rule("tidy", hostabi.Deny), nil, loose, "", `workflow(): this session's permission rules deny the workflow "tidy"`, ""},
		{"missing", rule("tidy", hostabi.Deny), nil, hostabi.Load{Path: "gone.js"}, "", "workflow(): scriptPath gone.js: file not found", ""},
	} {
		w := newWorld(t)
		loader := w.loader(c.approved, c.rule)
		for _, want := range []string{c.first, cmp.Or(c.again, c.first)} {
			w.events = nil
			w.start(loader.New(&c.load))
			for _, ask := range w.Take("Ask") {
				w.events = append(w.events, w.One("Show").Show.Text)
				w.Reply(ask, hostabi.Reply{Error: c.refusal})
			}
			if got := strings.Join(w.events, "; "); got != want {
				t.Errorf("%s: %s\nwant %s", c.name, got, want)
			}
		}
	}
}

func TestACancelledLoadAsksNoMoreAndGivesNothing(t *testing.T) {
	for _, asking := range []bool{false, true} {
		w := newWorld(t)
		l := w.loader(nil, rule("tidy", hostabi.AskUser)).New(&hostabi.Load{Path: "loose.js"})
		w.start(l)
		if asking {
			w.One("Ask")
		}
		cutShort := l.Cancel()
		w.None("Ask")
		withdrawn := len(w.Take("Withdraw")) == 1
		if withdrawn != asking || cutShort || len(w.events) > 0 {
			t.Errorf("asking %v: withdrawn %v, cut short %v, and %q", asking, withdrawn, cutShort, w.events)
		}
	}
}

func TestAnUncheckedLoadIsALookupUnderNoRules(t *testing.T) {
	w := newWorld(t)
	w.Write("/elsewhere/x.js", "x")
	l := Unchecked(w.scripts, &hostabi.Load{Path: "/elsewhere/x.js"})
	w.start(l)
	class, _ := l.Key()
	if got := strings.Join(w.events, "; "); got != "load /elsewhere/x.js; source" || class != call.Lookup {
		t.Errorf("class %v: %s", class, got)
	}
}
