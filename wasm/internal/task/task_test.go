package task

import (
	"strings"
	"testing"
)

func TestTasksTakeTurnsInOrder(t *testing.T) {
	var r Runner
	var m Mutex
	var log []string
	var wakes []func()
	for _, name := range []string{"a", "b", "c"} {
		r.Go(func() {
			defer r.Lock(&m)()
			log = append(log, name+" in")
			r.Await(func(resume func()) { resume() })
			r.Await(func(resume func()) { wakes = append(wakes, resume) })
		}, func() { log = append(log, name+" done") })
	}
	for i := 0; i < len(wakes); i++ {
		wakes[i]()
	}
	if got := strings.Join(log, ", "); got != "a in, a done, b in, b done, c in, c done" {
		t.Fatal(got)
	}
}

func TestCloseUnwindsWithoutFinishing(t *testing.T) {
	var r Runner
	var m Mutex
	unwound := 0
	for range 3 {
		r.Go(func() {
			defer func() { unwound++ }()
			defer r.Lock(&m)()
			r.Await(func(func()) {})
			t.Error("a task went on")
		}, func() { t.Error("a task finished") })
	}
	if r.Close(); unwound != 3 {
		t.Fatalf("%d of 3 tasks were unwound", unwound)
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "broken" {
			t.Fatalf("got %v", cause)
		}
	}()
	new(Runner).Go(func() { panic("broken") }, func() {})
}
