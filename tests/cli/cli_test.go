// Package cli_test runs the scenarios in testdata against the shipped dist/cli.js.
//
// Beside testscript's own commands, a scenario has:
//
//	weft STATUS ARG...        run the command, and expect this exit status
//	json PATH VALUE           expect this JSON at a path of the last output; * maps over an array
//	json PATH ~ REGEXP        expect a match there
//	keep NAME PATH            set a variable to the string at that path
//	resave HOW FROM TO        copy a file with CRLF, as bom (UTF-8), utf16le or utf16be
//	repeat FILE COUNT TEXT    append TEXT to a file COUNT times
package cli_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestW13Command(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	build := exec.Command("go", "run", "./build", "engine", "sandbox", "cli", "sandbox-worker", "mirror-worker")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("HOME", env.WorkDir+"/home")
			env.Setenv("RUNS", env.WorkDir+"/home/.local/share/opencode-weft")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"weft": weft, "json": expectJSON, "keep": keep, "resave": resave, "repeat": repeat,
		},
	})
}

var stackTrace = regexp.MustCompile(`goroutine \d|panic:|internal error|\.go:\d|wasm-function|cli\.js:\d`)

func weft(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	var exit *exec.ExitError
	// V8's optimizing compiler would take most of the CPU time of such short runs.
	command := []string{"--liftoff-only", ts.Getenv("ROOT") + "/dist/cli.js"}
	if err := ts.Exec("node", append(command, args[1:]...)...); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
	if output := ts.ReadFile("stdout") + ts.ReadFile("stderr"); stackTrace.MatchString(output) || strings.Contains(output, "\x1b") {
		ts.Fatalf("the output has a stack trace or an escape character")
	}
}

func at(ts *testscript.TestScript, path string) any {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	return walk(ts, value, strings.FieldsFunc(path, func(r rune) bool { return r == '.' }))
}

func walk(ts *testscript.TestScript, value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	fields, _ := value.(map[string]any)
	items, isArray := value.([]any)
	if field, ok := fields[path[0]]; ok {
		return walk(ts, field, path[1:])
	} else if i, err := strconv.Atoi(path[0]); err == nil && i < len(items) {
		return walk(ts, items[i], path[1:])
	} else if !isArray || path[0] != "*" {
		ts.Fatalf("no %q in %v", path[0], value)
	}
	all := []any{}
	for _, item := range items {
		all = append(all, walk(ts, item, path[1:]))
	}
	return all
}

func expectJSON(ts *testscript.TestScript, _ bool, args []string) {
	got := at(ts, args[0])
	encoded, _ := json.Marshal(got)
	var want any
	if args[1] == "~" {
		if !regexp.MustCompile(args[2]).Match(encoded) {
			ts.Fatalf("%s is %s", args[0], encoded)
		}
	} else if ts.Check(json.Unmarshal([]byte(args[1]), &want)); !reflect.DeepEqual(got, want) {
		ts.Fatalf("%s is %s", args[0], encoded)
	}
}

func keep(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], at(ts, args[1]).(string))
}

func resave(ts *testscript.TestScript, _ bool, args []string) {
	saved, err := map[string]encoding.Encoding{
		"bom":     unicode.UTF8BOM,
		"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"utf16be": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}[args[0]].NewEncoder().String(strings.ReplaceAll(ts.ReadFile(args[1]), "\n", "\r\n"))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), []byte(saved), 0o666))
}

func repeat(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[1])
	ts.Check(err)
	before, _ := os.ReadFile(ts.MkAbs(args[0]))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), append(before, strings.Repeat(args[2], count)...), 0o666))
}
