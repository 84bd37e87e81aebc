package child

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/input"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// A summary may come in one piece, so it gets this long even where stallMs is shorter.
const compactionPatienceMs = 10 * 60_000

// watch is what a session's live activity has shown.
type watch struct {
	heardAt int64      // its last sign of life, or when its back-off ends
	named   []toolCall // those that have not ended
	running []string   // the IDs of those that have begun in this step
	writing hostabi.ActivityKind
	tail    string
}

type toolCall struct{ id, name, input string }

func (m *machine) observe(activity *hostabi.Activity) {
	if m.Over() {
		return
	}
	s := &m.session
	m.heard()
	switch activity.Kind {
	case hostabi.ActivityStep:
		s.tail = ""
		m.do(PromptRead{})
		if activity.Model != nil && activity.Model.ID != "" {
			m.do(ShowModel{*activity.Model})
		}
	case hostabi.ActivityText, hostabi.ActivityReasoning:
		s.hasRead = true
		m.do(PromptRead{}, ShowActivity{Text: s.write(activity)})
	case hostabi.ActivityToolInput, hostabi.ActivityToolStart, hostabi.ActivityToolEnd:
		s.hasRead = true
		m.observeTool(activity)
	case hostabi.ActivityCompaction:
		m.do(ShowActivity{Text: "compacting"})
	case hostabi.ActivityOverflow:
		s.overflow = activity.Fault
	case hostabi.ActivityBackground, hostabi.ActivityBackgroundEnded:
		m.noteBackground(activity)
	case hostabi.ActivityUsage:
		if activity.Usage != nil {
			m.do(Used{*activity.Usage})
		}
	case hostabi.ActivityRetry:
		m.retrying(activity)
	case hostabi.ActivityAsked:
		m.asked(activity)
	case hostabi.ActivityAnswered:
		m.askEnded(activity.ID, activity.Failed)
	}
}

// write adds streamed text, and gives the end of it to show.
func (w *watch) write(activity *hostabi.Activity) string {
	if w.writing != activity.Kind {
		w.writing, w.tail = activity.Kind, ""
	}
	w.tail += activity.Text
	start := len(w.tail)
	for kept := 0; start > 0 && kept < text.ActivityWidth; kept++ {
		_, size := utf8.DecodeLastRuneInString(w.tail[:start])
		start -= size
	}
	w.tail = w.tail[start:]
	verb := "writing: "
	if activity.Kind == hostabi.ActivityReasoning {
		verb = "thinking: "
	}
	return verb + text.Line(w.tail, text.ActivityWidth)
}

func (m *machine) observeTool(activity *hostabi.Activity) {
	s, id, name, given := &m.session, activity.ID, activity.Tool, ""
	if activity.Kind == hostabi.ActivityToolStart {
		given = activity.Text
	}
	same := func(c toolCall) bool { return c.id == id }
	if at := slices.IndexFunc(s.named, same); at >= 0 {
		name, given, s.named = cmp.Or(name, s.named[at].name), cmp.Or(given, s.named[at].input), without(s.named, same)
	}
	if activity.Kind == hostabi.ActivityToolEnd {
		s.running = without(s.running, func(other string) bool { return other == id })
		m.do(UsedTool{name, !activity.Failed, given})
		return
	}
	s.named = with(s.named, toolCall{id, name, given})
	if activity.Kind != hostabi.ActivityToolStart || slices.Contains(s.running, id) {
		return
	}
	s.running = with(s.running, id)
	m.do(UsedTool{Name: name})
	m.overhear(name, activity.Text)
	if m.InTurn() {
		m.answered()
	}
	shown := text.Line(name, 60)
	if name != permit.SubmitTool { // whose input is the agent's result
		shown = strings.TrimSpace(shown + " " + gist(activity.Text))
	}
	m.do(ShowActivity{Text: shown, NewTool: true})
}

func (m *machine) overhear(tool, toolInput string) {
	if m.session.begun == 0 && toolInput != "" {
		m.do(Overheard{tool, toolInput})
	}
}

// gist picks the part of a tool's input that says what it does.
func gist(toolInput string) string {
	if len(toolInput) < 1<<16 && !text.TooDeep(toolInput) {
		toolInput = cmp.Or(input.Read(toolInput).Word("command", "pattern", "query", "url", "filePath", "path", "description"), toolInput)
	}
	return text.Line(toolInput, text.ActivityWidth)
}

func (m *machine) heard() { m.session.heardAt = max(m.session.heardAt, m.at.Awake) }

func (m *machine) startWatch() {
	m.session.heardAt, m.session.running = m.at.Awake, nil
	if m.task.StallMs > 0 {
		m.do(SetTimer{Timer{Kind: StallTimer}, m.task.StallMs})
	}
}

// checkStall cuts a step that has been silent for stallMs with nothing to wait for.
func (m *machine) checkStall() {
	if !m.InTurn() {
		return
	}
	s, patience := &m.session, m.task.StallMs
	if m.Busy() || len(s.asks) > 0 || m.at.Held {
		m.heard()
	}
	if s.compacting {
		patience = max(patience, compactionPatienceMs)
	}
	if left := patience - (m.at.Awake - s.heardAt); left > 0 {
		m.do(SetTimer{Timer{Kind: StallTimer}, min(left, m.task.StallMs)})
	} else {
		m.cutTurn(cutStall)
	}
}
