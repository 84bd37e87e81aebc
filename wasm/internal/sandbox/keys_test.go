package sandbox

import (
	"slices"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

// lastCall runs a script, and gives its last Call or Errand.
func lastCall(t *testing.T, script string) (call hostabi.Call) {
	for _, note := range newDriver(t).run(header + script) {
		if note.Call != nil {
			call = *note.Call
		} else if note.Errand != nil {
			call = hostabi.Call{Key: note.Errand.Key}
		} else if note.Failed != nil {
			t.Fatalf("%s: %s", script, note.Failed.Message)
		}
	}
	return call
}

// Journals hold these keys too.
func TestKeysOfErrandsAndTurnsNeverChange(t *testing.T) {
	for script, want := range map[string]string{
		`await shell('a', { cwd: 'b', env: { C: 'd' }, stdin: 'e' })`: "shell:f32fcb54e0d48860bb9d84061c191354",
		`await shell(['a', 'b'])`:                                     "shell:cb82a0636b0be0f33dfaef74094fa2a9",
		`await readFile('a')`:                                         "readFile:3a7dc799e2d2a7377c118f55c8f70a67",
		`await writeFile('a', 'b')`:                                   "writeFile:4abec75f033751ac77e595deb4f305ba",
		`await glob('a')`:                                             "glob:3a7dc799e2d2a7377c118f55c8f70a67",
		`await now()`:                                                 "now:bb9504f4c472d8f0577276ddd5f25918",
		`await ask('a', { options: ['b', 'c'] })`:                     "ask:5b497e9750513e9eb03be65ea457fcf2",
		`await mergeWorktree({ ok: true, changed: [], worktree: '/w' }, { check: 'c' })`: "mergeWorktree:7565a6d2f4ec8bec452964665792260f",
		`await agent('a', { thread: 't' }); await agent('b', { thread: 't' })`:           "ece7743e95fbbea8a79108800e9a82e3",
		`await agent('a', { thread: 't' }); await agent('b', { fork: 't' })`:             "c64de7419ad0a83564db2279124043c1",
	} {
		if got := lastCall(t, script).Key; got != want {
			t.Errorf("%s has the key %s, want %s", script, got, want)
		}
	}
}

// These keys are from format 1, which knew none of these options.
func TestCallsAreFoundUnderTheirOldKeys(t *testing.T) {
	const first = `await agent('a', { thread: 't', model: 'm' }); `
	for script, want := range map[string]struct {
		old   string
		moved bool
	}{
		`await agent('a', { retries: 2, timeoutMs: 5, fallbackModels: ['m'], once: true, detail: true, other: 1 })`: {"7c83f533c421140c5ba3141eae2b1cd0", true},
		`await agent('a', { once: 'yes', retries: 99, detail: 'high' })`:                                            {"e204f78b96527da7b159fc4dd936cbbb", true},
		`await agent('a', { detail: 'high', retries: '3', thread: {}, fork: true, once: 0, timeoutMs: NaN })`:       {"594c2fdc347b21827b7a85b21be5115d", false},
		`await agent('a', { timeoutMs: Infinity, once: false })`:                                                    {"3524d6f207bc5a5cf7bb8011153c44fb", false},
		`await agent('a', { repair: 2, setup: 'npm ci', retries: 1 })`:                                              {"513070d9bb29ec1046efb30a7a54f59a", true},
		`await agent('a', { repair: true, setup: ['a'] })`:                                                          {"3a19ad94daf7cbbd10b69df3c9ccc745", false},
		first: {"2493e1120a850626ceb4b6b71607c73b", false},
		first + `await agent('b', { thread: 't' })`:           {"63f51f9f2de4fc7e959fdf4fa66aac7e", true},
		first + `await agent('b', { fork: 't', retries: 0 })`: {"168adf6805a845ac8d2d92a0d8b744a5", true},
	} {
		call := lastCall(t, script)
		if want.moved && (call.OldKey != want.old || call.Key == want.old) || !want.moved && (call.Key != want.old || call.OldKey != "") {
			t.Errorf("%s has the key %s and the old key %q, want %+v", script, call.Key, call.OldKey, want)
		}
	}
}

func TestKeysTellErrandsAndTurnsApart(t *testing.T) {
	const a, b = `await agent('a', { thread: 't' }); `, `await agent('b', { thread: 't' }); `
	const fork = `await agent('c', { fork: 't' }); `
	const merge = `await mergeWorktree({ ok: true, changed: [], worktree: `
	var seen []string
	for _, same := range [][]string{
		{`await shell('a')`, `await shell('a', { label: 'l', phase: 'p', timeoutMs: 1, once: true, env: { A: undefined }, stdin: '', other: 1 })`},
		{`await shell('a', { env: { A: 1, B: true } })`, `await shell('a', { env: { B: 'true', A: '1' } })`},
		{`await ask('a')`, `await ask('a', { default: 'b', timeoutMs: 1, label: 'l' })`},
		{`await shell(['a'])`}, {`await shell(['a b'])`}, {`await shell(['a', 'b'])`}, {`await shell('a', { cwd: 'b' })`}, {`await shell('a', { stdin: 'b' })`},
		{`await ask('a', { options: ['b'] })`}, {`await readFile('a')`}, {`await glob('a')`}, {`await writeFile('a', '')`}, {`await writeFile('a', 'b')`},
		{`await agent('a')`, `await agent('a', { retries: 1, timeoutMs: 1, fallbackModels: ['m'], once: 1, detail: true, repair: 1, setup: 's' })`},
		{merge + `'/a' })`, merge + `'/a', index: 1 }, { check: ' ', label: 'l' })`}, {merge + `'/b' })`}, {merge + `null })`}, {merge + `'/a' }, { check: 'c' })`},
		{a}, {b}, {a + a}, {b + b}, {a + fork, a + fork + fork}, {a + b + fork, `agent('a', { thread: 't' }); agent('b', { thread: 't' }); ` + fork},
		{
			a + b, a + fork + b,
			a + `await agent('x', { thread: 't', model: 'm' }).catch(log); ` + b,
			a + `await agent('broke', { thread: 't' }).catch(log); ` + b,
		},
		{a + `await agent('fail', { thread: 't' }); ` + b},
		{a + `await agent('c', { fork: 't', thread: 'u' }); await agent('b', { thread: 'u' })`},
		{b + `await agent('c', { fork: 't', thread: 'u' }); await agent('b', { thread: 'u' })`},
		{`await workflow('talker')`, `await workflow('talker'); await workflow('talker', 1)`},
	} {
		key := lastCall(t, same[0]).Key
		if slices.Contains(seen, key) {
			t.Errorf("%s shares its key with another call", same[0])
		}
		seen = append(seen, key)
		for _, script := range same[1:] {
			if lastCall(t, script).Key != key {
				t.Errorf("%s and %s have different keys", same[0], script)
			}
		}
	}
}

func TestANestedThreadsNameDoesNotDependOnTheOrderOfWorkflows(t *testing.T) {
	alone, second := lastCall(t, `await workflow('talker', 1)`), lastCall(t, `await workflow('talker', 2); await workflow('talker', 1)`)
	if alone.Options.Fork == "" || alone.Options.Fork != second.Options.Fork {
		t.Errorf("%q and %q", alone.Options.Fork, second.Options.Fork)
	}
}
