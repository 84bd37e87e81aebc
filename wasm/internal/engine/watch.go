package engine

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	tailWidth = 80
	// A summary may come in one piece, so it gets this long even where stallMs is shorter.
	compactionPatienceMs = 10 * 60_000
)

// watch is what a session's live activity has shown.
type watch struct {
	heardAt int64             // its last sign of life, or when its back-off ends
	named   map[string]string // tool calls by ID
	tools   map[string]bool   // those that are running
	writing hostabi.ActivityKind
	tail    string
	stall   *loop.Timer
}

func (a *agent) observe(activity *hostabi.Activity) {
	if a.state != working {
		return
	}
	a.heard()
	switch activity.Kind {
	case hostabi.ActivityStep:
		a.releaseFollowers()
		a.tail = ""
		if activity.Model != nil && activity.Model.ID != "" {
			a.view(false).Model = text.Line(activity.Model.String(), nameWidth)
		}
	case hostabi.ActivityText, hostabi.ActivityReasoning:
		a.releaseFollowers()
		a.hasRead = true
		a.showTail(activity)
	case hostabi.ActivityToolInput, hostabi.ActivityToolStart, hostabi.ActivityToolEnd:
		a.hasRead = true
		a.showTool(activity)
	case hostabi.ActivityCompaction:
		a.view(false).Activity = "compacting"
	case hostabi.ActivityOverflow:
		a.overflow = activity.Fault
	case hostabi.ActivityBackground, hostabi.ActivityBackgroundEnded:
		a.noteBackground(activity)
	case hostabi.ActivityUsage:
		if activity.Usage != nil {
			a.used(*activity.Usage)
		}
	case hostabi.ActivityRetry:
		a.retrying(activity)
	case hostabi.ActivityAsked:
		a.asked(activity)
	case hostabi.ActivityAnswered:
		a.answeredAsk(activity.ID, activity.Failed)
	}
}

func (a *agent) showTail(activity *hostabi.Activity) {
	if a.writing != activity.Kind {
		a.writing, a.tail = activity.Kind, ""
	}
	a.tail += activity.Text
	start := len(a.tail)
	for kept := 0; start > 0 && kept < tailWidth; kept++ {
		_, size := utf8.DecodeLastRuneInString(a.tail[:start])
		start -= size
	}
	a.tail = a.tail[start:]
	verb := "writing: "
	if activity.Kind == hostabi.ActivityReasoning {
		verb = "thinking: "
	}
	a.view(false).Activity = verb + text.Line(a.tail, tailWidth)
}

func (a *agent) showTool(activity *hostabi.Activity) {
	if a.named == nil {
		a.named = map[string]string{}
	}
	if a.tools == nil {
		a.tools = map[string]bool{}
	}
	name := cmp.Or(activity.Tool, a.named[activity.ID])
	a.named[activity.ID] = name
	switch {
	case activity.Kind == hostabi.ActivityToolEnd:
		a.usedTool(name, !activity.Failed)
		delete(a.named, activity.ID)
		delete(a.tools, activity.ID)
	case activity.Kind == hostabi.ActivityToolStart && !a.tools[activity.ID]:
		a.usedTool(name, false)
		a.overhear(name, activity.Text)
		if a.tools[activity.ID] = true; a.prompting {
			a.served()
		}
		shown := a.view(false)
		shown.ToolCalls++
		if shown.Activity = text.Line(name, 60); name != submitTool { // whose input is the agent's result
			shown.Activity = strings.TrimSpace(shown.Activity + " " + summarize(activity.Text))
		}
	}
}

// summarize picks the part of a tool's input that says what it does.
func summarize(toolInput string) string {
	var fields map[string]json.RawMessage
	if len(toolInput) < 1<<16 && !text.TooDeep(toolInput) && json.Unmarshal([]byte(toolInput), &fields) == nil {
		in := input{fields: fields}
		toolInput = cmp.Or(in.word("command", "pattern", "query", "url", "filePath", "path", "description"), toolInput)
	}
	return text.Line(toolInput, tailWidth)
}

func (a *agent) heard() { a.heardAt = max(a.heardAt, a.run.loop.Awake()) }

func (a *agent) stallMs() int64 { return cmp.Or(a.options.StallMs, a.run.options.StallMs) }

func (a *agent) startWatch() {
	a.heardAt, a.tools = a.run.loop.Awake(), nil
	if a.stallMs() > 0 {
		a.stall = a.run.loop.After(a.stallMs(), a.checkStall)
	}
}

// checkStall cuts a step that has been silent for stallMs with nothing to wait for.
func (a *agent) checkStall() {
	if len(a.tools) > 0 || len(a.asks) > 0 || a.gated || a.heldIdle != nil {
		a.heard()
	}
	patience := a.stallMs()
	if a.compacting {
		patience = max(patience, compactionPatienceMs)
	}
	if left := patience - (a.run.loop.Awake() - a.heardAt); left > 0 {
		a.stall = a.run.loop.After(min(left, a.stallMs()), a.checkStall)
	} else {
		a.cutTurn(cutStall)
	}
}
