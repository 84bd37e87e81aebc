package fault

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

// kindOnV2 is about what opencode 2 calls an error by its status.
func kindOnV2(status int) string {
	switch {
	case status == 401 || status == 403:
		return "provider.auth"
	case status == 402:
		return "provider.quota"
	case status == 429:
		return "provider.rate-limit"
	case status >= 500:
		return "provider.internal"
	}
	return "provider.invalid-request"
}

func TestProviderErrors(t *testing.T) {
	source, err := os.ReadFile("testdata/errors.txt")
	if err != nil {
		t.Fatal(err)
	}
	var want Class
	for line := range strings.Lines(string(source)) {
		fields := strings.Split(line, "|")
		if line[0] == '[' {
			want = Class(strings.Trim(line, "[]\n"))
		}
		if len(fields) != 4 {
			continue
		}
		status, _ := strconv.Atoi(strings.TrimSpace(fields[1]))
		message, veiled := strings.CutPrefix(strings.TrimSpace(fields[3]), "! ")
		body := fmt.Sprintf(`{"error":{"code":%q,"message":%q}}`, strings.TrimSpace(fields[2]), message)
		for _, kind := range []string{"APIError", kindOnV2(status)} {
			if got := Classify(&hostabi.Fault{Type: kind, Status: status, Message: message, Body: body}); got.Class != want {
				t.Errorf("%s as %s: got %+v, want %s", line, kind, got, want)
			}
		}
		// A message that says too little must leave opencode to go on trying, after which the whole error is known.
		got := Classify(&hostabi.Fault{Type: "retry", Message: message}).Class
		if retried := status == 429 || status >= 500; retried && (!veiled && got != want || veiled && got != SlowDown && got != Outage) {
			t.Errorf("%s as a retry: got %s, want %s", line, got, want)
		}
	}
}

func TestOtherSigns(t *testing.T) {
	for _, c := range []struct {
		fault hostabi.Fault
		want  Verdict
	}{
		{hostabi.Fault{Status: 429, Headers: "Retry-After: 20\n"}, Verdict{Class: SlowDown, Cause: slow.Cause, RetryAfterMs: 20_000}},
		{hostabi.Fault{Status: 429, Headers: "retry-after-ms: 7200000\n"}, Verdict{Class: WaitForUser, Cause: exhausted.Cause, RetryAfterMs: 7_200_000}},
		{hostabi.Fault{Status: 429, Headers: "x-ratelimit-limit-tokens-per-day: 5\n"}, slow},
		{hostabi.Fault{Status: 400, Headers: "x-amzn-errortype: ThrottlingException:x\n"}, slow},
		{hostabi.Fault{Status: 403, Message: "<html>Forbidden</html>"}, forbidden},
		{hostabi.Fault{Type: "provider.unknown", Status: 200, Body: `{"error":{"code":502,"message":"no"}}`}, down},
		{hostabi.Fault{Type: "provider.unknown", Status: 200, Message: "Provider reported an error (finish_reason: error)"}, broken},
		{hostabi.Fault{Type: "provider.invalid-output", Status: 200, Message: "Gemini stopped with MALFORMED_FUNCTION_CALL"}, broken},
		{hostabi.Fault{Type: "provider.transport", Message: "the line closed"}, down},
		{hostabi.Fault{Type: "APIError", Message: "Cannot connect to API"}, down},
		{hostabi.Fault{Type: "UnknownError", Message: `{"type":"overloaded_error"}`}, slow},
		{hostabi.Fault{Type: "ContextOverflowError", Message: "Too many tokens, please wait"}, slow},
		{hostabi.Fault{Type: "ContextOverflowError", Message: "Too large to compact"}, overflow},
		{hostabi.Fault{Type: "ContentFilterError"}, filtered},
		{hostabi.Fault{Type: "output-limit"}, cutOff},
		{hostabi.Fault{Type: "ProviderAuthError"}, unknown},
		{hostabi.Fault{Type: "unknown", Message: "disk quota exceeded; the database is busy"}, Verdict{Class: ThisAgent}},
	} {
		if got := Classify(&c.fault); got != c.want {
			t.Errorf("%+v:\n got %+v\nwant %+v", c.fault, got, c.want)
		}
	}
}

func TestDescribePutsTheCauseOnTheFirstLine(t *testing.T) {
	for want, fault := range map[string]hostabi.Fault{
		"no (HTTP 400)\na trace":                    {Status: 400, Message: "no\na trace"},
		"it failed: ---- a bad pattern (HTTP 500)":  {Status: 500, Message: "it failed: \n----\na bad pattern"},
		"Provider returned error: no such function": {Message: "Provider returned error", Body: `{"error":{"metadata":{"raw":"no such function"}}}`},
	} {
		if got := Describe(&fault); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLikenessIgnoresFiguresAndIDs(t *testing.T) {
	of := func(message string) string { return Likeness(&hostabi.Fault{Status: 400, Message: message}) }
	if of("Refused 12 tokens (req a1b2)") != of("refused 907 tokens (req 77ff)") || of("refused") == of("malformed") {
		t.Error(of("Refused 12 tokens (req a1b2)"))
	}
}
