package source

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/opencode-weft/weft/hostabi"
)

const header = "export const meta = { name: 'a', description: 'b' };\n"

func read(text string) *Script {
	s := Read(hostabi.Source{File: "a.js", Text: []byte(text)})
	if len(s.Problems) == 0 {
		s.Compile()
	}
	return s
}

func TestNameOffsetsCountTheSavedBytes(t *testing.T) {
	const script = "// é😀\r\n\r\nexport const meta = {\r\n  description: 'name', name: `né`,\r\n}\r\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(script)
	for saved, want := range map[string]string{
		script:                  "`né`",
		"\ufeff" + script:       "`né`",
		"/*\xff*/" + script:     "`né`",
		script + "let a: b = 1": "`né`",
		utf16:                   "`\x00n\x00\xe9\x00`\x00",
	} {
		if s := read(saved); s.Meta == nil || s.Meta.Name != "né" || saved[s.NameStart:s.NameEnd] != want {
			t.Errorf("%q: meta %+v, name at %q", saved, s.Meta, saved[s.NameStart:s.NameEnd])
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	for _, unit := range []string{"[", "(", "{", "`${", "f(", "!", "- ", "a=>", "a=", "a?b:", "a**", "new ", "await\n", "if(a)", "if(a)\n", "if(a);else ", "if(a){}else ",
		"do\n", "a:\n", "a+", "a+\n", "a.", "a?.", "a()+", "a in ", "a``+", "class extends "} {
		if s := read(header + strings.Repeat(unit, 50_000)); len(s.Problems) != 1 || !strings.Contains(s.Problems[0].Message, "nested too deeply") || s.Problems[0].Line < 2 {
			t.Errorf("%q: %+v", unit, s.Problems)
		}
	}
	if s := read(header + "/" + strings.Repeat("(", 50_000) + "/"); len(s.Problems) != 1 || !strings.Contains(s.Problems[0].Message, "nested too deeply") {
		t.Errorf("a regular expression: %+v", s.Problems)
	}
}

func TestLongIsNotDeep(t *testing.T) {
	for _, unit := range []string{"a = -1\n", "a = b();", "if (a) b()\n", "if (a) {}", "if (a) {} else {}\n", "await a.b(`${c}`)\n", "a = [1]\n", "a = 'b'\n", "a++\n", "a = () => {}\n", "log('[(', /[(]\\(/) // {\n"} {
		if s := read(header + strings.Repeat(unit, 5000)); len(s.Problems) > 0 {
			t.Errorf("%q: %+v", unit, s.Problems)
		}
	}
	for _, script := range []string{
		"[" + strings.Repeat("{ a: -1 }, ", 20_000) + "]",
		"switch (a) {" + strings.Repeat("case 1: ", 5000) + "}",
		"class A {" + strings.Repeat("a = 1\n", 5000) + "}",
		"a = " + strings.Repeat("'line' + b.c(d) +\n", 450) + "''",
		"a = " + strings.Repeat("{ a: ", hostabi.MaxJSONDepth) + "1" + strings.Repeat("}", hostabi.MaxJSONDepth),
	} {
		if s := read(header + script); len(s.Problems) > 0 {
			t.Errorf("%.30q: %+v", script, s.Problems)
		}
	}
}

func TestOversize(t *testing.T) {
	fits := header + strings.Repeat(" ", hostabi.MaxScriptBytes-len(header))
	if s := read(fits); len(s.Problems) > 0 {
		t.Errorf("at the limit: %+v", s.Problems)
	}
	if s := read(fits + " "); len(s.Problems) != 1 || !strings.Contains(s.Problems[0].Message, "2 MiB") {
		t.Errorf("past the limit: %+v", s.Problems)
	}
}

func TestExcerpt(t *testing.T) {
	for line, want := range map[string]string{
		"\tlog('中\x1b', 1 2) // c":                                    "  log('中', 1 2) // c\n" + strings.Repeat(" ", 14) + "^",
		strings.Repeat("a;", 500) + "1 2" + strings.Repeat(";b", 500): "…" + strings.Repeat("a;", 34) + "1 2" + strings.Repeat(";b", 34) + "…\n" + strings.Repeat(" ", 71) + "^",
	} {
		if got := read(header + line + "\nnext").Problems[0].Excerpt; got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"", header, "\ufeff#!x\r\n" + header, "\xff\xfea\x00", header + "}); (function () {", header + "let a: b = `${/[`]/}`",
		"export const meta = { name: `a`, description: 'b', phases: ['c', { title: 'd' }], e: [-1, null] }\nimport 'f'",
		header + "async function* g({ a = 1 }, ...b) { try { yield* a?.b?.(...c) } catch ({ d }) { throw 1 } }; class A { static { for (const x of []); } }",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := read(text)
		if s.Meta == nil && len(s.Problems) == 0 {
			t.Fatal("neither a meta block nor a problem")
		}
		if s.Meta != nil && !(0 < s.NameStart && s.NameStart < s.NameEnd && s.NameEnd <= len(text)) {
			t.Fatalf("the name is at %d to %d", s.NameStart, s.NameEnd)
		}
		for _, problem := range s.Problems {
			if problem.Message == "" || problem.Line < 1 || problem.Column < 1 {
				t.Fatalf("%+v", problem)
			}
		}
	})
}
