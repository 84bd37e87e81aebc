package sim

import (
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
)

// treeLedger is what the checks of the tree know. It comes from the host's side of the ABI alone.
type treeLedger struct {
	works   []*work
	latest  map[string]*work // by prompt
	touches [treeFiles]int   // how often the user has changed each file
	cutAt   map[[2]int]int   // by call and file: those touches when a command of the call was first cut off there
	runs    int
	writers int // how many results of writers the script has had for the first time

	// Of the present run: the prompts of its calls, the writers' results so far, and those before each call.
	prompts  map[int]string
	received []int
	before   map[string][]int
	missing  map[int]bool // the calls whose edit was not whole at its start
}

// work is one paid attempt at a call, through all the runs that it goes on in.
type work struct {
	*site
	serial, run int
	child       *harness.Child
	todo        []int
	saw         map[int][]string
	touches     map[int]int

	unsure    bool // its session does not show whether its last step was made
	delivered bool
	// When the script last called for it: the writers' results that it had had, and treeLedger.writers.
	after   []int
	writers int
}

var (
	taskOf      = regexp.MustCompile(`(?m)^task \d+ .*$`)
	serialOf    = regexp.MustCompile(`\|(\d+)\|`)
	unsureOf    = regexp.MustCompile(`look at them first[^\]]*`)
	contestedOf = regexp.MustCompile(`your version stays.*`)
	remainOf    = regexp.MustCompile(`still in these[^\]]*`)
)

func newTreeLedger() treeLedger {
	return treeLedger{latest: map[string]*work{}, cutAt: map[[2]int]int{}}
}

func recoverInto(reason *failure) {
	if cause := recover(); cause != nil {
		var ours bool
		if *reason, ours = cause.(failure); !ours {
			*reason = failure(fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()))
		}
	}
}

func (t *tree) beginRun() {
	t.runs, t.prompts, t.received, t.before, t.missing = t.runs+1, map[int]string{}, nil, map[string][]int{}, map[int]bool{}
	for _, c := range t.sites[1:] {
		t.missing[c.line] = slices.ContainsFunc(c.writes, func(file int) bool { return t.get(file)[c.line] == "" })
	}
}

func (t *tree) anythingDone() bool {
	return slices.ContainsFunc(t.works, func(w *work) bool { return w.delivered || len(w.saw) > 0 })
}

// mixed reports whether a save may have passed for a part of a command that was cut off, and the user has changed the file since.
func (t *tree) mixed(c *site, file int) bool {
	at, cut := t.cutAt[[2]int{c.line, file}]
	return cut && t.touches[file] >= at+2
}

func (w *work) answer() string {
	if !w.echoes {
		return fmt.Sprintf("same|%d|", w.serial)
	}
	return fmt.Sprintf("%08x|%d|", crc32.ChecksumIEEE(fmt.Append(nil, w.saw)), w.serial)
}

func (t *tree) newWork(c *site, prompt string) *work {
	w := &work{
		site: c, serial: len(t.works), run: t.runs, todo: slices.Concat(c.reads, c.writes), saw: map[int][]string{}, touches: map[int]int{},
		after: t.before[prompt], writers: t.writers,
	}
	t.works, t.latest[prompt] = append(t.works, w), w
	return w
}

// workOf gives the attempt that a child is at. One that starts over knows of its earlier edits only what it is told.
func (t *tree) workOf(c *site, child *harness.Child) *work {
	history := slices.Concat(child.Past, child.Messages)
	prompt := strings.TrimSpace(taskOf.FindString(history[0].Text))
	w := t.latest[prompt]
	if w != nil && (w.child == child && w.run == t.runs || slices.ContainsFunc(history, func(m hostabi.Message) bool { return len(m.Tools) > 0 })) {
		if w.run != t.runs {
			t.tally["agents that went on"]++
			t.checkReads(w)
		}
		w.child, w.run = child, t.runs
		return w
	}
	t.logf("call %d starts: %q", c.line, history[0].Text[strings.Index(history[0].Text, prompt):])
	if w != nil {
		t.checkRepeat(w, prompt)
	}
	w = t.newWork(c, prompt)
	w.child = child
	remain := remainOf.FindString(history[0].Text)
	w.todo = slices.DeleteFunc(w.todo, func(file int) bool {
		return strings.Contains(remain, fileName(file)) || strings.Contains(unsureOf.FindString(history[0].Text), fileName(file)) && t.get(file)[c.line] != ""
	})
	for _, file := range c.writes {
		if !slices.Contains(w.todo, file) { // it answers for the edits that it has inherited
			w.touches[file] = t.touches[file]
		}
	}
	if remain != "" {
		t.tally["changes that remained"]++
	}
	return w
}

// checkRepeat wants a reason why an attempt's call is paid for again.
func (t *tree) checkRepeat(old *work, prompt string) {
	touched := slices.ContainsFunc(slices.Collect(maps.Keys(old.touches)), func(file int) bool { return old.touches[file] != t.touches[file] })
	unseen := old.writers != t.writers || slices.ContainsFunc(t.before[prompt], func(serial int) bool { return !slices.Contains(old.after, serial) })
	switch {
	case len(old.saw) == 0 && !old.delivered:
	case old.writes != nil && old.delivered && t.missing[old.line]:
		t.tally["writers run again"]++
	case (old.writes == nil || !old.delivered) && (touched || unseen):
		t.tally["readers run again"]++
	case slices.ContainsFunc(old.writes, func(file int) bool { return t.mixed(old.site, file) }):
		t.tally["mixed changes run again"]++
	default:
		t.fatalf("call %d is paid for twice", old.line)
	}
}

// checkReads wants each file that a reader saw to be as it was, but for the run's own later writes.
func (t *tree) checkReads(w *work) {
	for _, file := range w.reads {
		for line, text := range w.saw[file] {
			if now := t.get(file)[line]; now != text && (line == 0 || now == "") {
				t.fatalf("call %d is reused, although line %d of %s has gone from %q to %q", w.line, line, fileName(file), text, now)
			}
		}
	}
}

func (t *tree) checkCompleted(notice string) {
	t.tally["completed"]++
	// A run that completes need not hand on the results of calls that its script no longer makes.
	maps.DeleteFunc(t.latest, func(prompt string, _ *work) bool { _, called := t.before[prompt]; return !called })
	for _, c := range t.sites[1:] {
		for _, file := range c.writes {
			warned := slices.ContainsFunc(contestedOf.FindAllString(notice, -1), func(warning string) bool { return strings.Contains(warning, fileName(file)) })
			if t.get(file)[c.line] == "" && !(warned && t.mixed(c, file)) {
				t.fatalf("the run has completed without the edit of %s by call %d", fileName(file), c.line)
			}
		}
	}
}

// heard follows what the script calls and is given.
func (t *tree) heard(_ harness.Sandbox, encoded []byte, answer hostabi.SandboxResult) {
	var request hostabi.SandboxRequest
	if _, err := request.UnmarshalMsg(encoded); err != nil {
		t.fatalf("a sandbox request cannot be read: %v", err)
	}
	for notes, taken := answer.Notes, 0; len(notes) > 0; {
		var note hostabi.Note
		var err error
		if notes, err = note.UnmarshalMsg(notes); err != nil {
			t.fatalf("a note cannot be read: %v", err)
		}
		if note.Took {
			t.took(request.Settle.Results[taken])
			taken++
		} else if note.Call != nil {
			prompt := strings.TrimSpace(note.Call.Prompt)
			t.prompts[note.Call.ID], t.before[prompt] = prompt, slices.Clone(t.received)
		}
	}
}

func (t *tree) took(result hostabi.Result) {
	found := serialOf.FindStringSubmatch(result.Value)
	if found == nil {
		t.fatalf("the script gets %s %v", result.Value, result.Throw)
	}
	serial, _ := strconv.Atoi(found[1])
	w := t.works[serial]
	t.logf("the script gets the result of call %d, from run %d of %d", w.line, w.run, t.runs)
	if w.kind != "read" { // a command is taken for a writer when another call writes beside it
		t.received = append(t.received, serial)
		if !w.delivered {
			t.writers++
		}
	}
	if w.run != t.runs {
		t.tally[map[bool]string{true: "readers reused", false: "writers reused"}[w.writes == nil]]++
		t.checkReads(w)
	}
	if w.delivered {
		w.writers, t.latest[t.prompts[result.ID]] = t.writers, w // a later attempt may have been cut off, and is not needed now
	}
	w.delivered, w.after = true, t.before[t.prompts[result.ID]]
}
