package health

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/wasm/internal/fault"
)

// trial is a route with senders named by a letter, and a clock.
type trial struct {
	Route
	senders [26]Sender
	now     int64
	own     string // the senders whose error has proved to be their own
}

func (tr *trial) sender(name byte) *Sender { return &tr.senders[name-'a'] }

// play takes steps such as "+5", for five seconds, and "a:500", in which a sends a request and gets that status.
// After the status, "!" says that opencode gives up, and "~" that others are using the provider.
// "a:send" and "a:answered" are the halves of "a:200".
func play(steps string) *trial {
	tr := &trial{}
	for step := range strings.FieldsSeq(steps) {
		if seconds, err := strconv.Atoi(step); err == nil {
			tr.now += int64(seconds) * 1000
			continue
		}
		switch s, act := tr.sender(step[0]), step[2:]; act {
		case "send":
			tr.Sent(s)
		case "answered":
			tr.Answered(s)
		case "200":
			tr.Sent(s)
			tr.Answered(s)
		case "leave":
			tr.Leave(s)
		case "appoint":
			tr.Appoint(s)
		case "dismiss":
			tr.Dismiss(s)
		default:
			tr.Sent(s)
			class := map[string]fault.Class{"429": fault.SlowDown, "500": fault.Outage}[act[:3]]
			failure := Failure{Verdict: fault.Verdict{Class: class}, Message: step, At: tr.now, Final: strings.Contains(act, "!"), Crowded: strings.Contains(act, "~")}
			if tr.Failed(s, failure) {
				tr.own += step[:1]
			}
		}
	}
	return tr
}

func TestOutage(t *testing.T) {
	for _, c := range []struct {
		name, steps    string
		troubled, down bool
		held           string // of a, b and c
	}{
		{"a new route is healthy", "", false, false, ""},
		{"one sender's failures are no outage", "a:500 a:500", true, false, ""},
		{"it waits once opencode has given up", "a:500!", true, false, "a"},
		{"two senders' failures are one", "a:500 b:500", true, true, "abc"},
		{"unless there was an answer in between", "a:500 c:200 b:500", true, false, ""},
		{"rate limits are none while opencode retries", "a:429 b:500 c:429", true, false, ""},
		{"but are when it gives up", "a:429! b:429!", true, true, "abc"},
		{"only the probe may send", "a:500! b:500 a:appoint", true, true, "bc"},
		{"until it fails", "a:500 b:500 c:appoint c:429", true, true, "abc"},
		{"or is dismissed", "a:500 b:500 c:appoint c:dismiss", true, true, "abc"},
		{"or leaves", "a:500 b:500 c:appoint c:leave", true, true, "abc"},
		{"whatever others do", "a:500 b:500 c:appoint a:500 a:dismiss b:leave", true, true, "ab"},
		{"any answer releases all", "a:500! b:500! c:200", false, false, ""},
		{"the trouble leaves with the last that failed", "a:500 a:500 b:500 a:leave b:leave", false, false, ""},
	} {
		tr, held := play(c.steps), ""
		for _, name := range []byte("abc") {
			if tr.Holds(tr.sender(name)) {
				held += string(name)
			}
		}
		if tr.Troubled() != c.troubled || tr.Down() != c.down || held != c.held {
			t.Errorf("%s: troubled %v, down %v, held %q", c.name, tr.Troubled(), tr.Down(), held)
		}
	}
}

func TestAnErrorThatKeepsHittingOneSenderIsItsOwn(t *testing.T) {
	times := func(count int, steps string) string { return strings.Repeat(steps+" ", count) }
	for _, c := range []struct{ name, steps, own string }{
		{"after three repeats with answers in between", times(4, "a:500! b:200"), "a"},
		{"not after two", times(3, "b:200 a:500!"), ""},
		{"not without those answers", "b:200 " + times(20, "a:500!"), ""},
		{"nor for answers to older requests", "b:send c:send d:send a:500! b:answered a:500! c:answered a:500! d:answered a:500!", ""},
		{"which undo no newer answer", "c:send " + times(3, "a:500! b:200") + "c:answered a:500!", "a"},
		{"its own answer starts the count again", times(3, "a:500! b:200") + "a:200 " + times(3, "a:500! b:200"), ""},
		{"not while opencode still retries", times(10, "a:500 b:200"), ""},
		{"which it does ten times", times(11, "a:500 b:200"), "a"},
		{"only a failure that follows an answer decides", times(5, "a:500 b:200") + "a:500 a:500!", ""},
		{"a rate limit gets a minute", "+100 " + times(3, "a:429! b:200") + "+59 a:429!", ""},
		{"and no more", times(3, "a:429! b:200") + "+60 a:429!", "a"},
		{"or 15 while others use the provider", "+100 a:429!~ +899 " + times(9, "b:200 a:429!~"), ""},
		{"and then three repeats", "a:429!~ +900 " + times(3, "b:200 a:429!~"), "a"},
		{"other errors get no such time", times(4, "a:500!~ b:200"), "a"},
	} {
		if got := play(c.steps).own; got != c.own {
			t.Errorf("%s: the error is the own of %q, want %q", c.name, got, c.own)
		}
	}
}

func TestProbesAreTwoToThirtySecondsApart(t *testing.T) {
	const probe = " a:appoint a:500"
	for steps, want := range map[string]string{
		"":                                   "none",
		"+10 a:500":                          "12000",
		"a:500 +1 b:500":                     "2000",
		"a:500 a:appoint":                    "none",
		"a:500 +2" + probe:                   "6000",
		"a:500" + strings.Repeat(probe, 3):   "16000",
		"a:500" + strings.Repeat(probe, 4):   "30000",
		"a:500" + strings.Repeat(probe, 100): "30000",
		"a:500" + probe + " b:200":           "none",
		"a:500" + probe + " b:200 a:500":     "2000",
	} {
		got := "none"
		if at, wanted := play(steps).NextProbe(); wanted {
			got = fmt.Sprint(at)
		}
		if got != want {
			t.Errorf("%.60s: the next probe is at %s, want %s", steps, got, want)
		}
	}
}

func TestASendersOwnBackoff(t *testing.T) {
	for steps, want := range map[string]int64{
		"a:500": 0, "+1 a:500!": 3000, "a:500! a:500 a:500!": 4000, "a:500! b:200": 2000, "a:500! a:200": 0, "a:500! a:leave": 0,
	} {
		if got := play(steps).sender('a').NotBefore(); got != want {
			t.Errorf("%s: it ends at %d, want %d", steps, got, want)
		}
	}
	var s Sender
	if new(Route).Failed(&s, Failure{Verdict: fault.Verdict{RetryAfterMs: 45_000}, At: 1000, Final: true}); s.NotBefore() != 46_000 {
		t.Errorf("with Retry-After it ends at %d", s.NotBefore())
	}
}

func TestTheProbeGoesToWhoeverHasFailedLeast(t *testing.T) {
	for _, steps := range []string{"b:500", "b:500 b:500 a:500", "a:500 b:500", "a:500 a:500 a:200 b:500"} {
		tr := play(steps)
		if a, b := tr.sender('a'), tr.sender('b'); !a.Before(b) || b.Before(a) || a.Before(a) || a.Failures() > b.Failures() {
			t.Errorf("%s: a should come before b", steps)
		}
	}
}

func TestHowLongTheTroubleHasLasted(t *testing.T) {
	tr := play("c:500 c:200 +10 a:500 +20 b:429 +40")
	if all, part := tr.Lasted(0), tr.Lasted(25_000); all != 20_000 || part != 5000 || tr.Latest().Message != "b:429" {
		t.Errorf("%d ms in all, %d from 25 s on, and lastly %+v", all, part, tr.Latest())
	}
}
