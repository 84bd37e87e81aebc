package engine

import (
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

// The engine's behaviour is tested through its ABI in tests/. These are its tables.

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		fault hostabi.Fault
		want  faultKind
	}{
		{hostabi.Fault{Type: "provider.rate-limit", Status: 429, Message: "slow down"}, rateLimit},
		{hostabi.Fault{Type: "retry", Message: "Too Many Requests"}, rateLimit},
		{hostabi.Fault{Status: 429, Message: "Quota exceeded for requests per minute"}, rateLimit},
		{hostabi.Fault{Status: 429, Body: `{"error":{"code":"insufficient_quota"}}`}, quota},
		{hostabi.Fault{Type: "retry", Message: "You exceeded your current quota"}, quota},
		{hostabi.Fault{Status: 400, Message: "Your credit balance is too low"}, quota},
		{hostabi.Fault{Status: 429, Message: "Token rate limit exceeded. Please retry after 6 seconds, or see /quotaincrease"}, rateLimit},
		{hostabi.Fault{Type: "retry", Message: "Resource has been exhausted (e.g. check quota)."}, rateLimit},
		{hostabi.Fault{Status: 400, Message: "API key not valid"}, auth},
		{hostabi.Fault{Status: 403, Message: "The security token included in the request is expired"}, auth},
		{hostabi.Fault{Status: 400, Message: "max_tokens is invalid"}, terminal},
		{hostabi.Fault{Status: 402}, quota},
		{hostabi.Fault{Type: "ProviderAuthError"}, auth},
		{hostabi.Fault{Type: "APIError", Status: 401}, auth},
		{hostabi.Fault{Status: 400, Message: "bad request"}, terminal},
		{hostabi.Fault{Type: "generate", Message: "disk quota exceeded"}, terminal},
		{hostabi.Fault{Type: "retry", Message: "connection reset"}, terminal},
	} {
		if got := classify(&c.fault); got != c.want {
			t.Errorf("classify(%+v) = %d, want %d", c.fault, got, c.want)
		}
	}
}

func TestAnswerOf(t *testing.T) {
	says := func(text string) hostabi.Message { return hostabi.Message{Assistant: true, Text: text, Finish: "stop"} }
	dropped := hostabi.Message{Assistant: true, Text: "first ", Fault: &hostabi.Fault{Type: "provider.transport"}}
	calls := hostabi.Message{Assistant: true, Text: "let me look", Tools: []hostabi.ToolUse{{Name: "read"}}, Finish: "tool-calls"}
	steer := hostabi.Message{Text: "<orchestrator-message from=\"user\">\nx\n</orchestrator-message>"}
	for name, c := range map[string]struct {
		history []hostabi.Message
		want    string
	}{
		"the last message":           {[]hostabi.Message{{Text: "task"}, calls, says("done")}, "done"},
		"a dropped stream is joined": {[]hostabi.Message{dropped, {Text: "go on"}, says("second")}, "first second"},
		"but not across steering":    {[]hostabi.Message{dropped, steer, says("new")}, "new"},
		"words before a tool call":   {[]hostabi.Message{says("old"), calls}, ""},
		"blank":                      {[]hostabi.Message{says("old"), steer, says(" \n")}, ""},
	} {
		if got := answerOf(c.history); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestHostsThatNestChildren(t *testing.T) {
	for version, want := range map[string]bool{"1": true, "1.19.5": true, "2.2.5": true, "2.3.0": false, "2.10.1": false, "3.0.0": false, "local": false} {
		if got := traitsOf(version).nests; got != want {
			t.Errorf("%s: got %v, want %v", version, got, want)
		}
	}
}
