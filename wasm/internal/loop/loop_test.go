package loop

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

// recorder is a host that keeps its effects.
type recorder struct {
	hostabi.Host
	effects []hostabi.Effect
}

func (r *recorder) Emit(effect hostabi.Effect) { r.effects = append(r.effects, effect) }

// play runs batches, which ";" separates, and tells what came of each: "a@5" for a timer
// that fired at that time, and "alarm@5". The steps of a batch are:
//
//	5, 5/3         the time is 5, and the machine has slept for 3 since the last batch
//	a=5, -a        set a timer for 5 ms, and stop it
//	call, reply    send an effect, and answer it
//	virtual        detach the loop from the host's clock
func play(batches string) string {
	host := &recorder{}
	l, set := New(host), map[string]*Timer{}
	var told, news []string
	var call int
	for batch := range strings.SplitSeq(batches, ";") {
		for step := range strings.FieldsSeq(batch) {
			name, ms, isTimer := strings.Cut(step, "=")
			switch now, asleep, _ := strings.Cut(step, "/"); {
			case isTimer:
				set[name] = l.After(number(ms), func() { news = append(news, fmt.Sprint(name, "@", l.Now())) })
			case step[0] == '-':
				set[step[1:]].Stop()
			case step == "call":
				call = l.Call(hostabi.Effect{}, func(hostabi.Reply) {})
			case step == "reply":
				l.Reply(hostabi.Reply{ID: call})
			case step == "virtual":
				l.Virtualize()
			default:
				l.Advance(number(now), number(asleep))
			}
		}
		for host.effects = nil; l.FireNext(); {
		}
		for _, effect := range host.effects {
			news = append(news, fmt.Sprint("alarm@", effect.Alarm.At))
		}
		told, news = append(told, strings.Join(news, " ")), nil
	}
	return strings.Join(told, "; ")
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func TestTimers(t *testing.T) {
	for _, c := range []struct{ name, batches, want string }{
		{"one fires when it is due", "100 a=10; 109; 110; 200", "alarm@110; ; a@110; "},
		{"the earliest is first, then the one set first", "1 a=3 b=2 c=2 d=1 e=2 f=2; 9", "alarm@2; d@9 b@9 c@9 e@9 f@9 a@9"},
		{"one alarm serves all", "1 a=10 b=20; 11; 21", "alarm@11; a@11 alarm@21; b@21"},
		{"only an earlier time moves it", "1 a=10; b=20; c=10; d=5", "alarm@11; ; ; alarm@6"},
		{"a stopped timer leaves its alarm", "1 a=10 b=20; -a; 11; 21", "alarm@11; ; alarm@21; b@21"},
		{"a stop takes no other timer", "1 a=4 b=3 c=2 d=1 -c -c -unset; 2; -d; 9", "alarm@2; d@2 alarm@4; ; b@9 a@9"},
		{"a negative delay is none", "100 a=0 b=-5", "a@100 b@100"},
		{"a huge delay is a century", fmt.Sprint("1 a=", int64(math.MaxInt64)), "alarm@3153600000001"},
		{"sleep does not count", "100 a=10; 1005/900; 1010", "alarm@110; alarm@1010; a@1010"},
		{"nor for a timer that is set after it", "100; 1000/900 a=10; 1010", "; alarm@1010; a@1010"},
		{"the alarm is set again when the clock goes back", "100 a=10; 50; 110", "alarm@110; alarm@110; a@110"},
		{"a reply that is awaited holds no timer", "1 call a=0", "a@1"},
		{"but it holds virtual ones, which then move the time", "1 virtual call a=500 b=20; 9000; reply", "; ; b@21 a@501"},
	} {
		if got := play(c.batches); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestTheTwoClocks(t *testing.T) {
	l := New(&recorder{})
	for _, c := range []struct {
		name                   string
		at, asleep, now, awake int64
	}{
		{"both run", 100, 0, 100, 100},
		{"one stands still in sleep", 200, 60, 200, 140},
		{"no more is slept than has passed", 210, 500, 210, 140},
		{"neither runs backwards", 50, 20, 210, 140},
		{"negative sleep is none", 220, -30, 220, 150},
	} {
		if l.Advance(c.at, c.asleep); l.Now() != c.now || l.Awake() != c.awake {
			t.Errorf("%s: it is %d, and %d awake", c.name, l.Now(), l.Awake())
		}
	}
}

func TestATimerIsNotPendingWhileItFires(t *testing.T) {
	l := New(&recorder{})
	var timer *Timer
	var pending []bool
	timer = l.After(0, func() { pending = append(pending, timer.Pending()) })
	pending = append(pending, timer.Pending())
	if l.FireNext(); fmt.Sprint(pending) != "[true false]" {
		t.Errorf("before and in its callback: %v", pending)
	}
}

func TestEachCallGetsItsOwnReplyOnce(t *testing.T) {
	host := &recorder{}
	l := New(host)
	var got []string
	call := func(name string) int {
		return l.Call(hostabi.Effect{}, func(reply hostabi.Reply) { got = append(got, name+":"+reply.Error) })
	}
	a, b := call("a"), call("b")
	l.Emit(hostabi.Effect{})
	if sent := host.effects; len(sent) != 3 || sent[0].ID != a || sent[1].ID != b || sent[2].ID != 0 {
		t.Errorf("the calls %d and %d and one effect are sent as %+v", a, b, sent)
	}
	for _, reply := range []hostabi.Reply{{ID: b, Error: "first"}, {ID: b, Error: "again"}, {ID: 0}, {ID: 99}, {ID: a, Error: "second"}} {
		l.Reply(reply)
	}
	if fmt.Sprint(got) != "[b:first a:second]" {
		t.Errorf("got %v", got)
	}
}
