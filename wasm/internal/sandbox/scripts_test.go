package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

// The files in testdata hold cases, each starting at a line `// --- name`. A case lists all that it
// causes: `//! kind COLUMN text` on the line that a problem points at, and `//> kind text` for each
// other note, in order. In the text, … stands for anything. Cases in read/ are whole files and
// are inspected; those in lint/ and run/ get a meta block unless they begin with one.
func TestScripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*/*.js")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		mode := filepath.Base(filepath.Dir(file))
		for _, chunk := range strings.Split("\n"+string(content), "\n// --- ")[1:] {
			name, body, _ := strings.Cut(chunk, "\n")
			t.Run(mode+"/"+name, func(t *testing.T) { checkCase(t, mode, body) })
		}
	}
}

func checkCase(t *testing.T, mode, body string) {
	var code, wantPlaced, wantOther []string
	if mode != "read" && !strings.HasPrefix(body, "export") {
		code = append(code, header)
	}
	for line := range strings.SplitSeq(body, "\n") {
		if note, ok := strings.CutPrefix(line, "//> "); ok {
			wantOther = append(wantOther, note)
			continue
		}
		parts := strings.Split(line, " //! ")
		code = append(code, parts[0])
		for _, problem := range parts[1:] {
			kind, rest, _ := strings.Cut(problem, " ")
			wantPlaced = append(wantPlaced, fmt.Sprintf("%s %d:%s", kind, len(code), rest))
		}
	}
	script := strings.Join(code, "\n")
	got := observe(t, mode, script)
	compare(t, got.placed, wantPlaced)
	compare(t, got.other, wantOther)
	if windows := observe(t, mode, "\ufeff"+strings.ReplaceAll(script, "\n", "\r\n")); !reflect.DeepEqual(windows, got) {
		t.Errorf("with a BOM and CRLF: %+v", windows)
	}
}

type transcript struct{ placed, other, keys []string }

func observe(t *testing.T, mode, script string) (got transcript) {
	d := newDriver(t)
	if mode == "run" {
		for _, note := range d.run(script) {
			got.add(note)
		}
		return got
	}
	found := d.inspect(script, mode == "lint")
	for _, problem := range found.Problems {
		got.problem(map[bool]string{true: "warning", false: "error"}[problem.Warning], &problem)
	}
	if mode == "read" && len(found.Problems) == 0 {
		meta, _ := json.Marshal(found.Meta)
		got.other = append(got.other, "meta "+string(meta))
	}
	return got
}

func (tr *transcript) problem(kind string, p *hostabi.Problem) {
	message := strings.TrimSuffix(p.Message+" Fix: "+p.Fix, " Fix: ")
	if p.File == "test.js" && p.Line > 0 {
		tr.placed = append(tr.placed, fmt.Sprintf("%s %d:%d %s", kind, p.Line, p.Column, message))
	} else {
		tr.other = append(tr.other, fmt.Sprintf("%s %s:%d:%d %s", kind, p.File, p.Line, p.Column, message))
	}
}

func (tr *transcript) add(note hostabi.Note) {
	say := func(format string, args ...any) {
		tr.other = append(tr.other, strings.TrimSpace(fmt.Sprintf(format, args...)))
	}
	switch {
	case note.Call != nil:
		tr.keys = append(tr.keys, note.Call.Key)
		say("call %q%s%s", note.Call.Prompt, setFields(note.Call.Options), setFields(hostabi.Call{Stage: note.Call.Stage, Workflow: note.Call.Workflow, Schema: note.Call.Schema}))
	case note.Errand != nil:
		rest := *note.Errand
		rest.ID, rest.Kind, rest.Key = 0, "", ""
		tr.keys = append(tr.keys, note.Errand.Key)
		say("%s%s", note.Errand.Kind, setFields(rest))
	case note.Timer != nil:
		say("timer %d", note.Timer.DelayMs)
	case note.Cancel != 0:
		say("cancel %d", note.Cancel)
	case note.Load != nil:
		say("load %s%s", note.Load.Name, note.Load.Path)
	case note.Phase != nil:
		say("phase %s", note.Phase.Text)
	case note.Log != nil:
		say("log %s", note.Log.Text)
	case note.Warning != nil:
		say("warning %s", note.Warning.Text)
	case note.Returned != nil:
		say("returned %s", note.Returned.Value)
	case note.Refused != nil:
		tr.problem("refused", note.Refused)
	case note.Dropped != nil:
		tr.problem("dropped", note.Dropped)
	case note.Failed != nil:
		tr.problem("failed", note.Failed)
	}
}

func setFields(record any) (out string) {
	for field, value := range reflect.ValueOf(record).Fields() {
		if inner := reflect.Indirect(value); inner.Kind() == reflect.Struct {
			out += setFields(inner.Interface())
		} else if !value.IsZero() {
			out += fmt.Sprintf(" %s=%v", field.Name, inner)
		}
	}
	return out
}

func compare(t *testing.T, got, want []string) {
	t.Helper()
	matches := func(got, want string) bool {
		return regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$").MatchString(got)
	}
	if !slices.EqualFunc(got, want, matches) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
