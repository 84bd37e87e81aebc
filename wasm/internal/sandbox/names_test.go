package sandbox

import (
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/script"
)

func TestAScriptsOwnNameWins(t *testing.T) {
	const own, use = "() => 'own'", "; return X()"
	forms := []string{
		"const X = " + own + use,
		"let X; X = " + own + use,
		"{ var X = " + own + " }" + use,
		"var X; X ??= " + own + use,
		"return X(); function X() { return 'own' }",
		"async function X() { return 'own' }" + use,
		"class X { static a = 'own' }; return X.a",
		"const { X } = { X: " + own + " }" + use,
		"const { a: [X = " + own + "] } = { a: [] }" + use,
		"const [...X] = ['own']; return X[0]",
		"return ((X) => X())(" + own + ")",
		"try { throw " + own + " } catch (X) { return X() }",
		"for (const X of ['own']) return X",
		"globalThis.X = " + own + use,
		"globalThis.X ??= " + own + use,
		"globalThis['X'] ||= " + own + use,
		"globalThis.X = globalThis.X || (" + own + ")" + use,
		"if (typeof X === 'undefined') globalThis.X = " + own + use,
		"Object.assign(globalThis, { X: " + own + " })" + use,
		"Object.defineProperty(globalThis, 'X', { value: " + own + " })" + use,
	}
	t.Cleanup(func() { delete(children, "own") })
	for _, kind := range script.Errands {
		for _, form := range forms {
			body := header + strings.ReplaceAll(form, "X", string(kind))
			if problems := newDriver(t).inspect(body, true).Problems; len(problems) > 0 {
				t.Errorf("%s: %+v", body, problems)
			}
			children["own"] = body
			for _, whole := range []string{body, header + "return workflow('own')"} {
				if notes := newDriver(t).run(whole); notes[len(notes)-1].Returned == nil || notes[len(notes)-1].Returned.Value != `"own"` {
					t.Errorf("%s, run as %s: %+v", body, whole, notes)
				}
			}
		}
	}
}

func TestADeclarationHoldsOnlyInItsOwnWorkflow(t *testing.T) {
	notes := newDriver(t).run(header + "const shell = 1; await workflow('runner')")
	if sent := count(notes, func(n hostabi.Note) bool { return n.Errand != nil }); sent != 2 {
		t.Errorf("%d errands: %+v", sent, notes)
	}
}

func TestWithoutAccessOnlyAskAndMergeAreThere(t *testing.T) {
	for body, want := range map[string]string{
		"return [typeof shell, typeof readFile, typeof writeFile, typeof glob, typeof now, typeof ask].join()": "undefined,undefined,undefined,undefined,undefined,function",
		"return mergeWorktree.name":                            `returned "mergeWorktree"`,
		"await shell('a')":                                     "ReferenceError: shell is not defined, because the option scriptAccess is off",
		"try { now() } catch (error) { return error.message }": "scriptAccess",
		"Date.now()":                                           "Pass the time in through args: now() needs the option scriptAccess",
		"other()":                                              "other is not defined|",
	} {
		d := newDriver(t)
		d.inspect(header+body, false)
		var got transcript
		got.add(d.ask(hostabi.SandboxRequest{Start: &hostabi.Start{NoAccess: true}})[0])
		if all := strings.Join(append(got.placed, got.other...), "") + "|"; !strings.Contains(all, want) {
			t.Errorf("%s gave %s, want %s", body, all, want)
		}
	}
}
