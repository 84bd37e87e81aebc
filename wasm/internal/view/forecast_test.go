package view

import (
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

func TestForecast(t *testing.T) {
	const start = 1000
	done := func(phase string, seconds int64, cost float64) hostabi.AgentView {
		return hostabi.AgentView{Status: "completed", Phase: phase, StartedAt: start, EndedAt: start + seconds*1000, Spend: hostabi.Spend{Tokens: 1000, Cost: cost}}
	}
	running := func(from, to int64, cost float64) hostabi.AgentView {
		return hostabi.AgentView{Status: "running", StartedAt: start + from*1000, ActiveAt: start + to*1000, Spend: hostabi.Spend{Cost: cost}}
	}
	queued := func(phase string, n int) []hostabi.AgentView {
		return slices.Repeat([]hostabi.AgentView{{Status: "queued", Phase: phase}}, n)
	}
	waited, cached := done("", 600, 1), done("", 0, 0)
	waited.WaitedMs, cached.Cached = 540_000, true
	fresh, held := running(60, 60, 0), running(60, 60, 0)
	held.Held = "waiting for its provider"
	for name, c := range map[string]struct {
		run    hostabi.RunView
		agents []hostabi.AgentView
		want   string
	}{
		"two at once": {agents: append(queued("", 8), done("", 60, 1), fresh, fresh), want: "8 queued: about $10.00 and 5m00s more, $11.00 in all, going by 1 agent"},
		"what running agents have spent is not counted again": {
			agents: append(queued("", 1), done("", 60, 1), running(30, 60, 0.75)), want: "1 queued: about $1.25 and 1m30s more, $3.00 in all, going by 1 agent",
		},
		"a phase goes by its own": {
			agents: append(queued("dear", 2), done("dear", 60, 5), done("", 60, 1), fresh), want: "2 queued: about $11.00 and 3m00s more, $17.00 in all, going by 2 agents",
		},
		"a new phase goes by the run": {agents: append(queued("new", 1), done("a", 60, 1), done("b", 60, 3)), want: "1 queued: about $2.00 more, $6.00 in all, going by 2 agents"},
		"slow agents raise it": {
			agents: append(queued("", 1), done("", 10, 1), running(0, 110, 9)), want: "1 queued: about $5.00 and 1m00s more, $15.00 in all, going by 1 agent",
		},
		"one that is slow and has yet to be charged does not lower it": {
			agents: append(queued("", 1), done("", 10, 1), running(0, 110, 0)), want: "1 queued: about $2.00 and 1m00s more, $3.00 in all, going by 1 agent",
		},
		"a wait is no work":     {agents: append(queued("", 1), waited, running(600, 600, 0)), want: "1 queued: about $2.00 and 2m00s more, $3.00 in all, going by 1 agent"},
		"an outage has no time": {agents: append(queued("", 1), done("", 60, 1), held), want: "1 queued: about $2.00 more, $3.00 in all, going by 1 agent"},
		"paused": {
			run: hostabi.RunView{Status: "paused"}, agents: append(queued("", 1), done("", 60, 1), fresh), want: "1 queued: about $2.00 more, $3.00 in all, going by 1 agent",
		},
		"free":               {agents: append(queued("", 2), done("", 60, 0)), want: "2 queued: about 2.0k tokens more, 3.0k in all, going by 1 agent"},
		"nothing to go by":   {agents: append(queued("", 2), cached, fresh)},
		"nothing queued":     {agents: []hostabi.AgentView{done("", 60, 1), fresh}},
		"about to be reused": {run: hostabi.RunView{Status: "running", ResumedFrom: "wf_0"}, agents: append(queued("", 2), done("", 60, 1))},
		"ended":              {run: hostabi.RunView{Status: "stopped"}, agents: append(queued("", 2), done("", 60, 1))},
	} {
		if c.run.Status == "" {
			c.run.Status = hostabi.RunRunning
		}
		if Summarize(&c.run, c.agents, c.agents[len(c.agents)-1].ActiveAt); Outlook(&c.run) != c.want {
			t.Errorf("%s: got %q, want %q", name, Outlook(&c.run), c.want)
		}
	}
}

func TestASheetIsBoundedAndSaysSo(t *testing.T) {
	for _, content := range []string{strings.Repeat("界", 3*sheetLength), strings.Repeat("\n", 3*sheetLength)} {
		var s Sheet
		s.Section("Result", content)
		s.Section("More", "text")
		lines := s.Lines("weft report")
		if last := lines[len(lines)-1]; len(lines) > sheetLines+1 || s.used > sheetLength || !strings.HasPrefix(last.Text, "Cut here") {
			t.Errorf("%d lines of %d characters end with %.40q", len(lines), s.used, last.Text)
		}
	}
}
