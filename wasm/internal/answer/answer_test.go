package answer

import (
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
)

type transcript = []hostabi.Message

func step(text, finish string) hostabi.Message {
	return hostabi.Message{Assistant: true, Text: text, Finish: finish}
}

func says(text string) hostabi.Message { return step(text, "stop") }

func cut(text string) hostabi.Message { return step(text, "length") }

func faulty(text, kind string) hostabi.Message {
	return hostabi.Message{Assistant: true, Text: text, Finish: "error", Fault: &hostabi.Fault{Type: kind}}
}

func calls(text string) hostabi.Message {
	return hostabi.Message{Assistant: true, Text: text, Finish: "tool-calls", Tools: []hostabi.ToolUse{{Name: "read"}}}
}

var (
	task      = hostabi.Message{Text: "the task"}
	steer     = hostabi.Message{Text: prompts.Frame("user", "be brief")}
	rest      = hostabi.Message{Text: prompts.Rest}
	again     = hostabi.Message{Text: prompts.Continue}
	host      = hostabi.Message{Text: "go on", Origin: hostabi.FromHost}
	compact   = hostabi.Message{Origin: hostabi.FromCompaction}
	summary   = hostabi.Message{Assistant: true, Text: "a summary", Origin: hostabi.FromCompaction}
	signOff   = hostabi.Message{Assistant: true, Text: "out of steps", Finish: "stop", LastStep: true}
	reasoning = hostabi.Message{Assistant: true, Finish: "stop", Reasoned: true}
)

func TestOf(t *testing.T) {
	whole := func(text string) Answer { return Answer{Text: text, Last: text} }
	for name, c := range map[string]struct {
		transcript
		want Answer
	}{
		"nothing":                  {transcript{task}, Answer{Lack: Empty}},
		"the last message":         {transcript{task, calls("let me look"), says("done")}, whole("done")},
		"words before a tool call": {transcript{task, calls("let me look")}, Answer{Lack: Empty, Last: "let me look"}},
		"a report, then nothing":   {transcript{task, calls("three leaks"), says(" \n")}, Answer{Lack: Empty, Last: "three leaks"}},
		"reasoning only":           {transcript{task, reasoning}, Answer{Lack: OnlyReasoning}},
		"a step limit":             {transcript{task, calls(""), signOff}, Answer{Lack: StepLimit, Last: "out of steps"}},
		"a content filter":         {transcript{task, step("the start", "content-filter")}, Answer{Lack: Filtered, Last: "the start"}},
		"interrupted":              {transcript{task, faulty("half", "aborted")}, Answer{Lack: Empty, Last: "half"}},

		"commentary before the final message": {transcript{task, {Assistant: true, Commentary: "looking", Text: "found", Finish: "stop"}}, whole("found")},
		"commentary only":                     {transcript{task, {Assistant: true, Commentary: "looking", Finish: "stop"}}, Answer{Lack: OnlyComments, Last: "looking"}},

		"MALFORMED_FUNCTION_CALL on v1": {transcript{task, step("I will call", "error")}, Answer{Lack: ErrorFinish, Last: "I will call"}},
		"MALFORMED_FUNCTION_CALL on v2": {transcript{task, faulty("I will call", "provider.invalid-output")}, Answer{Lack: ErrorFinish, Last: "I will call"}},

		"continued by opencode":           {transcript{task, cut("a"), host, cut("b"), host, says("c")}, whole("abc")},
		"continued by Weft":               {transcript{task, cut("a"), rest, says("b")}, whole("ab")},
		"yet to be continued":             {transcript{task, cut("a"), rest, cut("b")}, Answer{Lack: OutputLimit, GoOn: prompts.Rest, Last: "ab"}},
		"continued with nothing":          {transcript{task, cut("a"), host, says("")}, Answer{Lack: OutputLimit, Last: "a"}},
		"cut off while it reasoned":       {transcript{task, cut(""), host, says("b")}, whole("b")},
		"begun again":                     {transcript{task, cut("The list: a, "), host, says("The list: a, b")}, whole("The list: a, b")},
		"a short part that recurs":        {transcript{task, cut("ha"), host, says("ha!")}, whole("haha!")},
		"a dropped stream":                {transcript{task, faulty("a", "provider.transport"), host, says("b")}, whole("ab")},
		"an unknown finish on v1":         {transcript{task, step("a", "unknown"), says("b")}, whole("ab")},
		"cut off before more work":        {transcript{task, cut("a"), host, calls(""), says("b")}, whole("b")},
		"asked for the whole once more":   {transcript{task, faulty("a", "provider.internal"), again, says("ab")}, whole("ab")},
		"steered after a cut":             {transcript{task, cut("a"), host, steer, says("brief")}, whole("brief")},
		"steered after an answer":         {transcript{task, says("long"), steer, says("brief")}, whole("brief")},
		"steered into silence":            {transcript{task, says("long"), steer, says("")}, Answer{Lack: Empty, Last: "long"}},
		"woken by its command":            {transcript{task, says("I will wait"), host, says("built")}, whole("built")},
		"woken, and compacted":            {transcript{task, says("I will wait"), host, compact, says("built")}, whole("built")},
		"compacted at work":               {transcript{task, calls(""), compact, summary, compact, says("done")}, whole("done")},
		"compacted in a continuation":     {transcript{task, cut("a"), host, compact, says("b")}, whole("ab")},
		"compacted after the answer":      {transcript{task, says("done"), compact, summary, compact, calls(""), says("nothing is left")}, whole("done")},
		"compacted twice after it":        {transcript{task, says("done"), compact, summary, compact, says("no"), compact, summary, compact, says("no")}, whole("done")},
		"compacted, and then steered":     {transcript{task, says("long"), compact, summary, compact, steer, says("brief")}, whole("brief")},
		"compacted after an output limit": {transcript{task, cut("a"), compact, summary, compact, says("nothing is left")}, Answer{Lack: OutputLimit, GoOn: prompts.Continue, Last: "a"}},
	} {
		if got := Of(c.transcript); got != c.want {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, c.want)
		}
	}
}
