package sandbox

import (
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

func count(notes []hostabi.Note, is func(hostabi.Note) bool) (n int) {
	for _, note := range notes {
		if is(note) {
			n++
		}
	}
	return n
}

func took(note hostabi.Note) bool { return note.Took }

func results(ids ...int) (all []hostabi.Result) {
	for _, id := range ids {
		all = append(all, hostabi.Result{ID: id, Value: `"r"`})
	}
	return all
}

func TestSettleStopsWhereTheEngineMustLook(t *testing.T) {
	const three = "const [a, b, c] = ['a', 'b', 'c'].map((p) => agent(p));"
	for name, c := range map[string]struct {
		script  string
		careful bool
		taken   int
	}{
		"carefully, at an errand": {"await b; await now()", true, 2},
		"not at a call":           {"await a; await agent('d')", false, 3},
		"carefully, at a call":    {"await b; await agent('d')", true, 2},
		"carefully, at a timer":   {"await a; await new Promise((r) => setTimeout(r))", true, 1},
		"carefully, at a cancel":  {"const t = setTimeout(log); await a; clearTimeout(t); await c", true, 1},
		"carefully, not at a log": {"log(await a); await c", true, 3},
		"at a load":               {"await a; await workflow('echo')", false, 1},
		"at the end":              {"await b", false, 2},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(t)
			d.start(header + three + c.script)
			if notes := d.settle(c.careful, results(1, 2, 3)...); count(notes, took) != c.taken || !notes[0].Took {
				t.Errorf("took %d results, want %d", count(notes, took), c.taken)
			}
		})
	}
}

func TestOnlyAnAgentsOrErrandsResultRenewsTheAllowance(t *testing.T) {
	d := newDriver(t)
	d.start(header + "setTimeout(log); workflow('empty'); agent('broke').catch(log); agent('a'); await now()")
	empty := &hostabi.Source{File: "empty.js", Text: []byte(children["empty"])}
	for _, c := range []struct {
		result hostabi.Result
		laps   int
	}{
		{hostabi.Result{ID: 1}, 0},
		{hostabi.Result{ID: 2, Source: empty}, 0},
		{hostabi.Result{ID: 3, Throw: &hostabi.Throw{Name: "BudgetExhaustedError", Refusal: true}}, 0},
		{hostabi.Result{ID: 4, Value: "null"}, 1},
		{hostabi.Result{ID: 5, Value: "1"}, 1},
	} {
		d.laps = 0
		if d.settle(false, c.result); d.laps != c.laps {
			t.Errorf("result %d: %d laps, want %d", c.result.ID, d.laps, c.laps)
		}
	}
}

func keyOf(t *testing.T, arguments string) string {
	notes := newDriver(t).start(header + "await agent(" + arguments + ")")
	return notes[len(notes)-1].Call.Key
}

// Journals hold these keys. If this test fails, every stored run pays again on resume.
func TestKeysNeverChange(t *testing.T) {
	for arguments, want := range map[string]string{
		`'a'`:          "3524d6f207bc5a5cf7bb8011153c44fb",
		`'é😀\ud83d\n'`: "f052d8a7da589b529b0260aa23e93468",
		`'a', { model: 'm', effort: 'low', agentType: 't', tools: ['read'], isolation: 'worktree', merge: true, verifyDiff: { check: 'c' },
			contextDiff: false, other: [1.5, null], schema: { type: 'object', properties: { n: { maximum: 1e21 } } } }`: "af748cc4c98181be30ba54a0b6c4b390",
	} {
		if got := keyOf(t, arguments); got != want {
			t.Errorf("agent(%s) has the key %s, want %s", arguments, got, want)
		}
	}
}

func TestKeysTellCallsApart(t *testing.T) {
	var seen []string
	for _, same := range [][]string{
		{`'a'`, `'a', {}`, `'a', { label: 'l', phase: 'p', stallMs: 5, model: undefined, schema: null }`},
		{`'a', { model: 'm', effort: 'low' }`, `'a', { effort: 'low', model: 'm' }`},
		{`'a', { schema: { type: 'object', required: ['x'] } }`, `'a', { schema: { required: ['x'], type: 'object' } }`},
		{`'a', { schema: { type: 'object', required: ['y'] } }`},
		{`'😀'`, `'\ud83d' + '\ude00'`},
		{`'a '`}, {`'\ud83d'`}, {`'\ud83e'`}, {`'\ufffd'`}, {`'a', { tools: [] }`}, {`'a', { model: 'low' }`}, {`'a', { effort: 'low' }`},
	} {
		key := keyOf(t, same[0])
		if slices.Contains(seen, key) {
			t.Errorf("agent(%s) shares its key with another call", same[0])
		}
		seen = append(seen, key)
		for _, arguments := range same[1:] {
			if keyOf(t, arguments) != key {
				t.Errorf("agent(%s) and agent(%s) have different keys", same[0], arguments)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	logs := func(note hostabi.Note) bool { return note.Log != nil }
	calls := func(note hostabi.Note) bool { return note.Call != nil }
	warnings := func(note hostabi.Note) bool { return note.Warning != nil }
	for name, c := range map[string]struct {
		script  string
		counted func(hostabi.Note) bool
		count   int
		failure string // empty if the script returns
	}{
		"agents":          {"for (;;) await agent('a')", calls, 20, "AgentCapError: the run has reached its limit of 20 agents"},
		"nested agents":   {"for (;;) await workflow('echo')", calls, 20, "AgentCapError"},
		"refusals":        {"for (;;) try { await agent() } catch {}", func(n hostabi.Note) bool { return n.Refused != nil }, hostabi.MaxRefusals, "10000 refused calls"},
		"timers":          {"for (;;) try { clearTimeout(setTimeout(log)) } catch {}", func(n hostabi.Note) bool { return n.Timer != nil }, hostabi.MaxTimers, "100000 timers"},
		"errands":         {"await Promise.all(Array.from({ length: 100001 }, now))", func(n hostabi.Note) bool { return n.Errand != nil }, hostabi.MaxErrands, "100000 calls of shell"},
		"bad errands":     {"for (;;) try { await shell() } catch {}", func(n hostabi.Note) bool { return n.Errand != nil }, 0, "10000 refused calls"},
		"logs by errands": {"for (let i = 0; i < 30; i++) { await now(); log('a'.repeat(1e7)) }", logs, 30, ""},
		"throws in turn":  {"await parallel(Array(4096).fill(() => { throw 1 }), { maxConcurrency: 1 })", func(n hostabi.Note) bool { return n.Dropped != nil }, 4096, ""},
		"loads":           {"for (;;) await workflow('empty')", func(n hostabi.Note) bool { return n.Load != nil }, 10_000, "10000 workflow() calls"},
		"a long log":      {"for (let i = 0; i < 50000; i++) log('a')", logs, hostabi.MaxLogLines, ""},
		"its one warning": {"for (let i = 0; i < 50000; i++) log('a')", warnings, 1, ""},
		"a log flood":     {"for (;;) try { log('a') } catch {}", logs, hostabi.MaxLogLines, "log limit"},
		"huge lines":      {"const s = 'a'.repeat(1e7); for (;;) log(s)", func(n hostabi.Note) bool { return n.Log != nil && len(n.Log.Text) > 30_000 }, 0, "log limit"},
		"a phase flood":   {"for (let i = 0; ; i++) phase(i)", func(n hostabi.Note) bool { return n.Phase != nil }, 10_000, "log limit"},
		"warnings":        {"for (let i = 0; i < 500; i++) Promise.reject(i)", warnings, 101, ""},
		"dropped items":   {"for (let i = 0; i < 3; i++) await pipeline(Array(4000), (x) => x.y)", func(n hostabi.Note) bool { return n.Dropped != nil }, 10_000, ""},
	} {
		t.Run(name, func(t *testing.T) {
			notes := newDriver(t).run(header + c.script)
			if got := count(notes, c.counted); got != c.count {
				t.Errorf("%d notes, want %d", got, c.count)
			}
			end := notes[len(notes)-1]
			if c.failure == "" && end.Returned == nil || c.failure != "" && (end.Failed == nil || !strings.Contains(end.Failed.Message, c.failure) || end.Failed.Line == 0) {
				t.Errorf("ended with %+v, want %q", end.Failed, c.failure)
			}
		})
	}
}

func TestPendingPromptsAreBounded(t *testing.T) {
	d := newDriver(t)
	d.inspect(header+"const p = 'a'.repeat(2 ** 23); await Promise.all(Array.from({ length: 33 }, (_, i) => i % 2 ? agent(p) : shell(p)))", false)
	notes := d.ask(hostabi.SandboxRequest{Start: &hostabi.Start{MaxAgents: 100}})
	if end := notes[len(notes)-1].Failed; count(notes, func(n hostabi.Note) bool { return n.Call != nil || n.Errand != nil }) != 32 || end == nil || !strings.Contains(end.Message, "256 MiB") {
		t.Errorf("%d notes, ending with %+v", len(notes), end)
	}
}

func TestRequestsOutOfTurnFail(t *testing.T) {
	d := newDriver(t)
	d.inspect(header, false)
	d.inspect("", false)
	for _, request := range []hostabi.SandboxRequest{{}, {Start: &hostabi.Start{}}, {Settle: &hostabi.Settle{}}} {
		if notes := d.ask(request); len(notes) != 1 || notes[0].Failed == nil {
			t.Errorf("%+v gave %+v", request, notes)
		}
	}
	if checked := d.ask(hostabi.SandboxRequest{Sample: &hostabi.Sample{Schema: "unknown"}})[0].Checked; checked.Error == "" {
		t.Errorf("an unknown schema gave %+v", checked)
	}
}
