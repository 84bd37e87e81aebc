package child

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/fault"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// story takes a child through events that are named by words.
type story struct {
	State
	task     Task
	at       Moment
	requests int
	validate Validate          // the latest
	history  []hostabi.Message // the steering that the model has been given
	ids      int
}

func newStory() *story {
	return &story{
		task: Task{Name: "#0", MaxAttempts: 2, Throws: true, StallMs: 1000, PermissionWaitMs: 500, LongestWaitMs: 60_000},
		at:   Moment{Now: 1_000_000, Awake: 100_000},
	}
}

// shorthands stand for several words.
var shorthands = map[string]string{
	"opening":  "open created",
	"waiting":  "open created journaled",
	"working":  "open created journaled cleared",
	"again":    "cleared",
	"reopened": "created journaled cleared",
}

// settings change the task or the moment, and are no event.
var settings = map[string]func(*story){
	"+schema":   func(s *story) { s.task.Structured = true },
	"+null":     func(s *story) { s.task.Throws = false },
	"+turns=1":  func(s *story) { s.task.MaxTurns = 1 },
	"+turn":     func(s *story) { s.task.Continues = true },
	"+yields":   func(s *story) { s.task.Yields = true },
	"+repairs":  func(s *story) { s.task.Repairs = true },
	"+relays":   func(s *story) { s.task.Relays = true },
	"+patient":  func(s *story) { s.task.StallMs, s.task.PermissionWaitMs = 0, 0 },
	"+held":     func(s *story) { s.at.Held = true },
	"+deletion": func(s *story) { s.at.DeletedAt = s.at.Awake },
	"+400ms":    func(s *story) { s.pass(400) },
	"+1s":       func(s *story) { s.pass(1000) },
	"+10m":      func(s *story) { s.pass(600_000) },
	"+read": func(s *story) {
		for _, message := range s.session.sent {
			s.history = append(s.history, hostabi.Message{Text: message.frame})
		}
	},
}

// earlierEvents are those of a child that goes on. They come only in order, so random stories leave them out.
var earlierEvents = map[string]func(*story) Event{
	"take-up":          takesUp(Earlier{}),
	"take-up-answer":   takesUp(Earlier{Reached: Reached{Answer: `"old"`}}),
	"take-up-needed":   takesUp(Earlier{Reached: Reached{Answer: `"old"`}, Needed: true}),
	"take-up-repair":   takesUp(Earlier{Reached: Reached{Spoke: true, Step: "first", Owed: "mend"}}),
	"take-up-waiting":  takesUp(Earlier{Reached: Reached{Waits: true}}),
	"take-up-limited":  takesUp(Earlier{Steps: 2}),
	"take-up-steered":  takesUp(Earlier{Frames: []string{"<look>"}}),
	"take-up-followed": takesUp(Earlier{Reached: Reached{Spoke: true, Owed: "more"}, FollowUp: true}),

	"finds-nothing": finds(true),
	"finds-half":    finds(true, said("h", "")),
	"finds-copy":    finds(false, said("h", "")),
	"finds-reply":   finds(true, said("", "tool-calls", editUse), hostabi.Message{ID: "first", Assistant: true, Text: "hi", Finish: "stop"}),
	"finds-mended":  finds(true, hostabi.Message{ID: "first", Assistant: true, Text: "hi", Finish: "stop"}, hostabi.Message{Text: "mend"}, said("new", "stop")),
	"finds-chat":    finds(true, said("h", ""), hostabi.Message{Text: "how far are you?"}, said("halfway", "stop")),
	"finds-read":    finds(true, said("", "tool-calls", editUse), hostabi.Message{Text: "<look>"}, said("hi", "stop")),
}

func takesUp(earlier Earlier) func(*story) Event {
	return func(s *story) Event {
		for range earlier.Frames {
			s.Messages = with(s.Messages, store.Message{Text: "look", Status: store.MessageSent})
		}
		return Open{new(s.task), &earlier}
	}
}

func finds(kept bool, messages ...hostabi.Message) func(*story) Event {
	return is(Created{Session: "s", Kept: kept, Earlier: &hostabi.Turn{Messages: slices.Concat([]hostabi.Message{{Text: "task"}}, messages)}})
}

func eventNamed(name string) func(*story) Event {
	if event := earlierEvents[name]; event != nil {
		return event
	}
	return events[name]
}

func (s *story) pass(ms int64) { s.at.Now, s.at.Awake = s.at.Now+ms, s.at.Awake+ms }

func (s *story) request() int {
	s.requests++
	return s.requests
}

var (
	outage    = &hostabi.Fault{Type: "provider", Status: 500, Message: "down"}
	noCredit  = &hostabi.Fault{Type: "provider", Status: 401, Message: "invalid api key"}
	unknown   = &hostabi.Fault{Type: "provider", Status: 400, Message: "no"}
	tooLong   = &hostabi.Fault{Type: fault.OverflowType, Message: "prompt is too long"}
	tokenRate = &hostabi.Fault{Type: fault.OverflowType, Message: "Too many tokens, please wait"}
	noSummary = &hostabi.Fault{Type: fault.OverflowType, Message: "Too large to compact"}
)

func said(text, finish string, tools ...hostabi.ToolUse) hostabi.Message {
	return hostabi.Message{Assistant: true, Text: text, Finish: finish, Tools: tools}
}

func ends(turn hostabi.Turn, messages ...hostabi.Message) func(*story) Event {
	return func(s *story) Event {
		turn := turn
		turn.Messages = slices.Concat(s.history, messages)
		return TurnEnded{s.turn, hostabi.Reply{Turn: &turn}}
	}
}

func stepAfter(step hostabi.Step, recent ...hostabi.Message) func(*story) Event {
	return func(s *story) Event {
		step := step
		step.Recent = slices.Clone(recent)
		for i := range step.Recent {
			s.ids++
			step.Recent[i].ID = cmp.Or(step.Recent[i].ID, strconv.Itoa(s.ids))
		}
		return StepRequested{s.request(), &step}
	}
}

func is(event Event) func(*story) Event { return func(*story) Event { return event } }

func sees(activity hostabi.Activity) func(*story) Event { return is(Observed{&activity}) }

func retries(f *hostabi.Fault, ms int64) func(*story) Event {
	return func(s *story) Event {
		return Observed{&hostabi.Activity{Kind: hostabi.ActivityRetry, Fault: f, At: s.at.Now + ms}}
	}
}

func calls(name, input string) func(*story) Event {
	return func(s *story) Event { return ToolCalled{s.request(), name, input} }
}

func lands(problem string) func(*story) Event {
	return func(s *story) Event {
		for _, message := range s.session.sent {
			if !message.landed {
				return Steered{message.index, problem}
			}
		}
		return Steered{}
	}
}

func checks(checked *hostabi.Checked) func(*story) Event {
	return func(s *story) Event { return Validated{s.validate, checked} }
}

var (
	submitUse = hostabi.ToolUse{Name: permit.SubmitTool}
	editUse   = hostabi.ToolUse{Name: "edit", Completed: true, Input: `{"path":"a"}`}
	summary   = hostabi.Message{Origin: hostabi.FromCompaction, Text: "summarize"}
)

var events = map[string]func(*story) Event{
	"open":         func(s *story) Event { return Open{Task: new(s.task)} },
	"stop":         is(Stop{call.Failure("stopped")}),
	"run-ends":     is(Stop{call.RunEnded}),
	"restart":      is(Restart{}),
	"repair":       is(Repair{"mend"}),
	"dismiss":      is(Dismiss{}),
	"created":      func(s *story) Event { return Created{Session: "s" + strconv.Itoa(s.turn)} },
	"not-created":  is(Created{Error: "busy"}),
	"half-created": is(Created{Session: "s9", Error: "busy"}),
	"no-id":        is(Created{}),
	"journaled":    is(Journaled{}),
	"follows":      is(Journaled{Follows: true}),
	"cache-ready":  is(CacheReady{}),
	"cleared":      is(Cleared{}),
	"excused":      is(Judged{}),
	"blamed":       is(Judged{Own: true}),
	"parent-there": is(ParentChecked{}),

	"replies":           ends(hostabi.Turn{Usage: hostabi.Usage{Output: 5}, Model: &hostabi.Model{Provider: "p", ID: "m"}}, said("hi", "stop")),
	"replies-json":      ends(hostabi.Turn{}, said("{}", "stop")),
	"replies-blank":     ends(hostabi.Turn{}, said("", "stop")),
	"replies-filtered":  ends(hostabi.Turn{}, said("h", "content-filter")),
	"replies-cut-off":   ends(hostabi.Turn{}, said("h", "length")),
	"edits-and-replies": ends(hostabi.Turn{}, said("", "tool-calls", editUse), said("hi", "stop")),
	"interrupted":       ends(hostabi.Turn{Interrupted: true}),
	"interrupted-late":  ends(hostabi.Turn{Interrupted: true}, said("hi", "stop")),
	"interrupted-error": ends(hostabi.Turn{Interrupted: true, Fault: outage}),
	"outage":            ends(hostabi.Turn{Fault: outage}, hostabi.Message{Text: "task"}, said("", "error")),
	"outage-after-text": ends(hostabi.Turn{Fault: outage}, said("h", "error")),
	"outage-after-tool": ends(hostabi.Turn{Fault: outage}, said("", "tool-calls", editUse)),
	"outage-after-all":  ends(hostabi.Turn{Fault: outage}, said("hi", "stop")),
	"forbidden":         ends(hostabi.Turn{Fault: &hostabi.Fault{Type: "provider", Status: 403, Message: "no"}}),
	"replies-twice":     ends(hostabi.Turn{}, said("", "tool-calls", hostabi.ToolUse{Name: "read"}), said("hi", "stop")),
	"refused":           ends(hostabi.Turn{Fault: unknown}),
	"no-model":          ends(hostabi.Turn{Fault: &hostabi.Fault{Type: "provider", Status: 404, Message: "no such model"}}),
	"too-long":          ends(hostabi.Turn{Fault: tooLong}),
	"no-summary":        ends(hostabi.Turn{Fault: noSummary}),
	"host-fails":        func(s *story) Event { return TurnEnded{s.turn, hostabi.Reply{Error: "gone"}} },
	"old-turn-ends":     func(s *story) Event { return TurnEnded{s.turn - 1, hostabi.Reply{}} },

	"step":                 stepAfter(hostabi.Step{}),
	"step-with-usage":      stepAfter(hostabi.Step{Usage: &hostabi.Usage{Input: 3}}),
	"step-after-tool":      stepAfter(hostabi.Step{}, said("", "tool-calls", editUse)),
	"step-after-submit":    stepAfter(hostabi.Step{}, said("", "tool-calls", submitUse)),
	"step-after-same":      stepAfter(hostabi.Step{}, hostabi.Message{ID: "same", Assistant: true, Finish: "tool-calls", Tools: []hostabi.ToolUse{submitUse}}),
	"step-after-error":     stepAfter(hostabi.Step{}, hostabi.Message{Assistant: true, Finish: "error", Fault: outage, Tools: []hostabi.ToolUse{submitUse}}),
	"step-after-break":     stepAfter(hostabi.Step{}, said("", "unknown")),
	"step-after-half-tool": stepAfter(hostabi.Step{}, said("", "unknown", editUse)),
	"step-after-summary":   stepAfter(hostabi.Step{}, said("", "stop"), summary),
	"summary":              stepAfter(hostabi.Step{Compaction: true}),
	"summary-after-reply":  stepAfter(hostabi.Step{Compaction: true}, said("", "stop"), summary),
	"summary-after-length": stepAfter(hostabi.Step{Compaction: true}, said("", "length"), summary),
	"idle":                 func(s *story) Event { return IdleRequested{s.request()} },

	"submits":     calls(permit.SubmitTool, `{"a":1}`),
	"launches":    calls("workflow", "{}"),
	"valid":       checks(&hostabi.Checked{Value: `{"a":1}`}),
	"valid-too":   checks(&hostabi.Checked{Value: `{"a":2}`}),
	"invalid":     checks(&hostabi.Checked{Error: "a: not a string"}),
	"not-json":    checks(&hostabi.Checked{Error: "not JSON"}),
	"not-checked": checks(nil),

	"message":       is(Steer{store.Message{From: "user", Text: "look"}, "<look>"}),
	"urgent":        is(Steer{store.Message{From: "user", Text: "now", Urgent: true}, "<now>"}),
	"second-landed": is(Steered{Index: 1, Error: "gone"}),
	"landed":        lands(""),
	"not-landed":    lands("gone"),

	"begins":       sees(hostabi.Activity{Kind: hostabi.ActivityStep, Model: &hostabi.Model{Provider: "p", ID: "m"}}),
	"begins-bare":  sees(hostabi.Activity{Kind: hostabi.ActivityStep}),
	"begins-blind": sees(hostabi.Activity{Kind: hostabi.ActivityStep, Model: &hostabi.Model{}}),
	"writes":       sees(hostabi.Activity{Kind: hostabi.ActivityText, Text: "0123456789é"}),
	"thinks":       sees(hostabi.Activity{Kind: hostabi.ActivityReasoning, Text: "hm"}),
	"compacts":     sees(hostabi.Activity{Kind: hostabi.ActivityCompaction}),
	"uses":         sees(hostabi.Activity{Kind: hostabi.ActivityUsage, Usage: &hostabi.Usage{Output: 2}}),
	"overflows":    sees(hostabi.Activity{Kind: hostabi.ActivityOverflow, Fault: tooLong}),
	"token-rate":   sees(hostabi.Activity{Kind: hostabi.ActivityOverflow, Fault: tokenRate}),
	"names-tool":   sees(hostabi.Activity{Kind: hostabi.ActivityToolInput, ID: "t", Tool: "shell"}),
	"starts-tool":  sees(hostabi.Activity{Kind: hostabi.ActivityToolStart, ID: "t", Text: `{"command":"ls"}`}),
	"starts-other": sees(hostabi.Activity{Kind: hostabi.ActivityToolStart, ID: "u", Tool: permit.SubmitTool, Text: `{"path":"secret"}`}),
	"starts-huge":  sees(hostabi.Activity{Kind: hostabi.ActivityToolStart, Tool: "write", Text: `{"path":"a","text":"` + strings.Repeat("x", 1<<16) + `"}`}),
	"ends-tool":    sees(hostabi.Activity{Kind: hostabi.ActivityToolEnd, ID: "t"}),
	"retries":      retries(outage, 2000),
	"retries-bare": retries(nil, 0),
	"retries-own":  retries(tooLong, 0),
	"retries-key":  retries(noCredit, 0),
	"retries-1m":   retries(outage, 60_000),
	"retries-late": retries(outage, 60_001),

	"asks":       sees(hostabi.Activity{Kind: hostabi.ActivityAsked, ID: "q", Tool: "shell", Resources: []string{"rm x"}}),
	"asks-other": sees(hostabi.Activity{Kind: hostabi.ActivityAsked, ID: "r", Tool: "edit", Resources: []string{"y"}}),
	"granted":    sees(hostabi.Activity{Kind: hostabi.ActivityAnswered, ID: "q"}),
	"rejected":   sees(hostabi.Activity{Kind: hostabi.ActivityAnswered, ID: "q", Failed: true}),
	"approved":   is(Relayed{ID: "q", Allow: true}),
	"declined":   is(Relayed{ID: "q", Why: "no"}),

	"background":       sees(hostabi.Activity{Kind: hostabi.ActivityBackground, ID: "b", Text: "serve"}),
	"background-other": sees(hostabi.Activity{Kind: hostabi.ActivityBackground, ID: "c", Text: "build"}),
	"background-ends":  sees(hostabi.Activity{Kind: hostabi.ActivityBackgroundEnded, ID: "b"}),
	"killed":           is(BackgroundEnded{}),
	"not-killed":       is(BackgroundEnded{`"serve"`, "no"}),

	"stall-timer":      is(Timer{Kind: StallTimer}),
	"interrupt-timer":  is(Timer{Kind: InterruptTimer}),
	"background-timer": is(Timer{Kind: BackgroundTimer}),
	"settle-timer":     is(Timer{Kind: SettleTimer}),
	"ask-timer":        is(Timer{AskTimer, "q"}),
}

// take gives the child the event of this name.
func (s *story) take(name string) (effects []Effect) {
	event := eventNamed(name)(s)
	if event == (Cleared{}) {
		s.at.Held = false
	}
	s.State, effects = Step(s.State, s.at, event, nil)
	for _, effect := range effects {
		switch e := effect.(type) {
		case Validate:
			s.validate = e
		case LeaveGate, Finish:
			s.at.Held = false
		case Create:
			s.history = nil
		}
	}
	return effects
}

var repeated = regexp.MustCompile(`(\d+)\*(\([^)]*\)|\S+)`)

// words spells a story out. 3*word and 3*(some words) repeat.
func words(story string) (all []string) {
	story = repeated.ReplaceAllStringFunc(story, func(match string) string {
		parts := repeated.FindStringSubmatch(match)
		count, _ := strconv.Atoi(parts[1])
		return strings.Repeat(strings.Trim(parts[2], "()")+" ", count)
	})
	for word := range strings.FieldsSeq(story) {
		all = append(all, strings.Fields(cmp.Or(shorthands[word], word))...)
	}
	return all
}

// show writes a value as its type and the fields that are set.
func show(value reflect.Value) string {
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		return show(value.Elem())
	case reflect.String:
		return strconv.Quote(text.Middle(value.String(), 110))
	case reflect.Slice:
		var items []string
		for i := range value.Len() {
			items = append(items, show(value.Index(i)))
		}
		return "[" + strings.Join(items, " ") + "]"
	case reflect.Struct:
		var fields []string
		for field, content := range value.Fields() {
			switch {
			case content.IsZero():
			case value.NumField() == 1:
				fields = append(fields, show(content))
			case content.Kind() == reflect.Bool:
				fields = append(fields, field.Name)
			default:
				fields = append(fields, field.Name+":"+show(content))
			}
		}
		return "(" + strings.Join(fields, " ") + ")"
	}
	return fmt.Sprint(value)
}

func showEffect(effect Effect) string {
	switch e := effect.(type) {
	case SetTimer:
		return fmt.Sprintf("SetTimer(%s %d)", e.Timer.Kind, e.Ms)
	case StopTimer:
		return fmt.Sprintf("StopTimer(%s)", e.Timer.Kind)
	case Respond:
		if plan := e.Response.Step; plan != nil {
			return fmt.Sprintf("Respond(%d halt=%v)", e.Request, plan.Halt)
		}
	}
	value := reflect.ValueOf(effect)
	return value.Type().Name() + strings.TrimSuffix(show(value), "()")
}
