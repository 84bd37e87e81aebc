package access

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/permit"
)

// describe gives the session "ses", in a tool call of the agent "general".
func describe(h *hosttest.Host, request *host.Request, reply hostabi.Reply) (who Session, err error) {
	Describe(h.At, "ses", "general", request, func(s Session, failed error) { who, err = s, failed })
	h.Reply(h.One("Describe"), reply)
	return who, err
}

// answers is what each call of a done function was given.
type answers []error

func (a *answers) add(err error) { *a = append(*a, err) }

func (a *answers) are(t *testing.T, want string) {
	t.Helper()
	if fmt.Sprint(*a) != want {
		t.Errorf("the answers are %v, want %s", *a, want)
	}
}

func TestDescribe(t *testing.T) {
	h := hosttest.New(t, hostabi.Open{})
	who, err := describe(h, nil, hosttest.Parent(hostabi.Rule{Action: "read", Resource: "*.env", Effect: hostabi.Deny}))
	if err != nil || who.Parent.Agent != "general" || who.Permits().MayRead("/project/a.env") || !who.Permits().MayRead("/project/a.go") {
		t.Errorf("%+v, %v", who, err)
	}
	_, err = describe(h, nil, hostabi.Reply{Error: "gone"})
	if fmt.Sprint(err) != "the calling session could not be read: gone" {
		t.Error(err)
	}
}

func TestApproveAsksByActionUntilOneIsRefused(t *testing.T) {
	needs := []permit.Need{{Action: "read", Resource: "a", Force: true}, {Action: "edit", Resource: "b"}, {Action: "read", Resource: "c"}}
	for _, c := range []struct{ refusal, asked, answers string }{
		{"", "ses read [a c] why true; ses edit [b] why false; ", "[<nil>]"},
		{"no", "ses read [a c] why true; ", "[no]"},
	} {
		h := hosttest.New(t, hostabi.Open{})
		who, _ := describe(h, nil, hosttest.Parent())
		got, asked := answers{}, ""
		who.Approve(needs, "why", got.add)
		for len(got) == 0 {
			effect := h.One("Ask")
			q := effect.Ask
			asked += fmt.Sprintf("%s %s %v %s %v; ", q.Session, q.Action, q.Resources, q.Detail, q.Force)
			h.Reply(effect, hostabi.Reply{Error: c.refusal})
		}
		h.None("Ask")
		got.are(t, c.answers)
		if asked != c.asked {
			t.Errorf("asked %q, want %q", asked, c.asked)
		}
	}
}

func TestAHostThatCannotForceAPromptNeedsTheForcingRule(t *testing.T) {
	h, got := hosttest.New(t, hostabi.Open{HostVersion: "1.18.0"}), answers{}
	needs := []permit.Need{{Action: "bash", Resource: "make test", Force: true}}
	who, _ := describe(h, nil, hosttest.Parent())
	who.Approve(needs, "", got.add)
	h.None("Ask")
	who, _ = describe(h, nil, hosttest.Parent(ForcingRule))
	who.Approve(needs, "", got.add)
	action := h.One("Ask").Ask.Action
	if action != "workflow agent check make test" {
		t.Errorf("it asks for %q", action)
	}
	got.are(t, "["+ErrCannotAsk.Error()+"]")
}

func TestWhatAHostWouldNotShowGoesInTheActionsName(t *testing.T) {
	for _, c := range []struct {
		version string
		need    permit.Need
		want    string
	}{
		{"1.18.0", permit.Need{Action: "bash"}, "workflow script bash: it\n# cwd: there"},
		{"1.18.0", permit.Need{Action: "read"}, "workflow script read: it\n# cwd: there"},
		{"1.18.0", permit.Need{Action: "edit"}, "edit"},
		{"1.18.0", permit.Need{Action: "edit", Force: true}, "workflow script edit: it\n# cwd: there"},
		{"2.2.5", permit.Need{Action: "shell", Force: true}, "shell"},
	} {
		h, got := hosttest.New(t, hostabi.Open{HostVersion: c.version}), answers{}
		who, _ := describe(h, nil, hosttest.Parent(ShowingRule))
		who.Showing("it\n# cwd: there").Approve([]permit.Need{c.need}, "", got.add)
		if action := h.One("Ask").Ask.Action; action != c.want {
			t.Errorf("%s asks for %+v under %q, want %q", c.version, c.need, action, c.want)
		}
	}
}

func TestALongCommandBeginsWithItsSize(t *testing.T) {
	for shown, start := range map[string]string{
		"ls\n# cwd: there":        "",
		strings.Repeat("ls\n", 9): "# 10 lines, 27 bytes: the end may be out of view\n",
		strings.Repeat("x", 500):  "# 1 line, 500 bytes: the end may be out of view\n",
	} {
		h, got := hosttest.New(t, hostabi.Open{HostVersion: "2.2.5"}), answers{}
		who, _ := describe(h, nil, hosttest.Parent())
		who.Showing(shown).Approve([]permit.Need{{Action: "shell"}}, "", got.add)
		if asked := h.One("Ask").Ask.Shown; asked != start+shown {
			t.Errorf("it shows %q, want %q", asked, start+shown)
		}
	}
}

func TestHowAQuestionEnds(t *testing.T) {
	for _, c := range []struct {
		name     string
		detached bool
		sleep    int64
		act      string
		want     string
	}{
		{name: "in a tool call it waits for ever", sleep: 1e9, want: "<nil>"},
		{name: "unless that is cancelled", act: "abort", want: "the call was cancelled"},
		{name: "a detached one outlasts the call", detached: true, act: "abort", sleep: 599_999, want: "<nil>"},
		{name: "but not permissionWaitMs", detached: true, sleep: 600_000, want: "nobody answered within 600000 ms (permissionWaitMs)"},
		{name: "it can be withdrawn", detached: true, act: "withdraw", want: "stopped"},
	} {
		t.Run(c.name, func(t *testing.T) {
			h, got := hosttest.New(t, hostabi.Open{}), answers{}
			request := h.Request("ses")
			who, _ := describe(h, request, hosttest.Parent())
			if c.detached {
				who = who.Detached()
			}
			var withdraw Withdraw
			who.Withdrawable(func(w Withdraw) { withdraw = w }).Ask(hostabi.Ask{Action: "read"}, "", got.add)
			asked := h.One("Ask")
			if (asked.Ask.Request == request.ID) == c.detached {
				t.Errorf("it is part of request %d", asked.Ask.Request)
			}
			switch c.act {
			case "abort":
				h.At.Process.Abort(request.ID)
			case "withdraw":
				withdraw(errors.New("stopped"))
			}
			h.Sleep(c.sleep)
			if c.want != "<nil>" {
				withdrawn := h.One("Withdraw").Withdraw.Ask
				if withdrawn != asked.ID {
					t.Error("another question was withdrawn")
				}
			}
			h.Reply(asked, hostabi.Reply{})
			withdraw(errors.New("too late"))
			h.None("Withdraw")
			got.are(t, "["+c.want+"]")
		})
	}
}
