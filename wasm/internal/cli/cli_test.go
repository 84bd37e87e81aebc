package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
	"github.com/opencode-weft/weft/wasm/internal/sandbox"
)

// shell hosts one command natively, on a clock that gains 200 ms with every batch.
// tests/cli runs the shipped command, but cannot give it a terminal.
type shell struct {
	stdout, stderr string
	code           int
	replies        []hostabi.Event
	sandboxes      map[int]*sandbox.Sandbox
	notes          []byte
}

func (s *shell) File(op hostabi.FileOp) hostabi.FileResult { return machine.File(op) }

func (s *shell) Send(notes []byte) { s.notes = append(s.notes, notes...) }

func (s *shell) Lap() {}

func (s *shell) Emit(e hostabi.Effect) {
	switch {
	case e.Exit != nil:
		s.code = e.Exit.Code
	case e.Print != nil && e.Print.Stderr:
		s.stderr += e.Print.Text
	case e.Print != nil:
		s.stdout += e.Print.Text
	case e.Sandbox != nil && !e.Sandbox.Close:
		if e.Sandbox.Open != nil {
			s.sandboxes[e.Sandbox.Sandbox] = sandbox.New(s)
		}
		s.notes = nil
		s.sandboxes[e.Sandbox.Sandbox].Handle(e.Sandbox.Request)
		s.replies = append(s.replies, hostabi.Event{Reply: &hostabi.Reply{ID: e.ID, Sandbox: &hostabi.SandboxResult{Notes: s.notes}}})
	}
}

func weft(dir string, terminal bool, env map[string]string, args ...string) *shell {
	s := &shell{code: -1, sandboxes: map[int]*sandbox.Sandbox{}}
	s.replies = []hostabi.Event{{Boot: &hostabi.Boot{Seed: strings.Join(args, " "), Home: dir, Env: env, Terminal: &hostabi.Terminal{
		Args: args, Directory: dir, Version: "1.2.3", StdoutTTY: terminal, StderrTTY: terminal,
	}}}}
	for command, now := New(s), int64(1e12); len(s.replies) > 0; now += 200 {
		batch := hostabi.Batch{Now: now, Events: s.replies}
		s.replies = nil
		command.Handle(batch)
	}
	return s
}

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	files["a.js"] = `export const meta = { name: "a", description: "d" }
phase("Work")
for (let i = 0; i < 5; i++) await agent("step " + i)
return args`
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestMistakesAreNamed(t *testing.T) {
	dir := folder(t, map[string]string{
		"object": `{"match":"a"}`, "null": `null`, "blank": "\n", "comma": "[\n {\"match\": \"é\",}\n]", "item": `[{}, "a"]`,
		"typo": `[{"mach":"a"}]`, "type": `[{"match":1}]`, "delay": `[{"delayMs":-1}]`, "tokens": `[{"tokens":"5"}]`,
		"both": `[{"reply":"a","fail":"b"}]`, "deep": strings.Repeat("[", 50_000), "latin": "caf\xe9", "bad.json": `{a: 1}`,
	})
	for line, want := range map[string]string{
		"chek a.js":                       `2 unknown command "chek". Did you mean "check"?`,
		"--data-dir x runs":               "2 a command must come before --data-dir",
		"check":                           "2 FILE is missing",
		"check a.js -x":                   "2 unknown shorthand flag",
		"runs extra":                      "2 takes no argument",
		"runs --data-dir a.js":            "2 is a file",
		"runs --data-dir=":                "2 --data-dir needs a value",
		"dry-run":                         "2 FILE or NAME is missing",
		"dry-run deep-reserch":            `1 unknown workflow "deep-reserch". Did you mean "deep-research"?`,
		"dry-run some/thing":              "1 some/thing: no such file",
		"dry-run a.js more":               `2 also got "more"`,
		"dry-run b.js":                    `1 b.js: no such file. Did you mean "a.js"?`,
		"dry-run a.js --data-dir a.js":    "1 a.js",
		"dry-run a.js --mock --budget 5":  "2 --mock needs a value",
		"dry-run a.js --budget 1k":        "2 --budget must be a whole number",
		"dry-run a.js --concurrency 0":    "2 from 1 to 256",
		"dry-run a.js --resume-mode keyd": `2 Did you mean "keyed"?`,
		"dry-run a.js --args @absent":     "2 --args: absent: no such file",
		"dry-run a.js --args @latin":      "2 not UTF-8",
		"dry-run a.js --args @deep":       "2 nested more than 200",
		"dry-run a.js --args @bad.json":   "2 not valid JSON: line 1, column 2",
		"dry-run a.js --mock object":      "2 must hold a JSON array",
		"dry-run a.js --mock null":        "2 must hold a JSON array",
		"dry-run a.js --mock blank":       "2 is empty",
		"dry-run a.js --mock comma":       "2 line 2, column 16",
		"dry-run a.js --mock item":        `2 rule 2: "a" is not an object`,
		"dry-run a.js --mock typo":        `2 rule 1: unknown field "mach". Did you mean "match"?`,
		"dry-run a.js --mock type":        "2 match must be a string, not 1",
		"dry-run a.js --mock delay":       "2 delayMs must be a number",
		"dry-run a.js --mock tokens":      "2 tokens must be a number",
		"dry-run a.js --mock both":        "2 both reply and fail",
		"dry-run a.js --mock deep":        "2 nested more than 200",
	} {
		code, want := int(want[0]-'0'), want[2:]
		if s := weft(dir, false, nil, strings.Fields(line)...); s.code != code || s.stdout != "" || !strings.Contains(s.stderr, want) {
			t.Errorf("weft %s: exit %d\n%s%s", line, s.code, s.stdout, s.stderr)
		}
		var answer struct{ Error string }
		if s := weft(dir, false, nil, strings.Fields(line+" --json")...); json.Unmarshal([]byte(s.stdout), &answer) != nil || !strings.Contains(answer.Error, want) {
			t.Errorf("weft %s --json: %s", line, s.stdout)
		}
	}
}

func TestArgs(t *testing.T) {
	dir := folder(t, map[string]string{})
	for value, want := range map[string]string{
		`{"b":1,"a":[2]}`: `{"b":1,"a":[2]}`, "42": "42", "false": "false", `"@me"`: `"@me"`, "two words": `"two words"`,
		"-5": "-5", "007": `"007"`, "{oops": `"{oops"`, `"[1]"`: "[1]", "": "null",
	} {
		if s := weft(dir, false, nil, "dry-run", "a.js", "--json", "--args", value); !strings.Contains(s.stdout, `"result":`+want+",") {
			t.Errorf("--args %s: %.150s", value, s.stdout)
		}
	}
}

func TestEveryCommandHasHelp(t *testing.T) {
	for _, v := range verbs() {
		s := weft("/", false, nil, v.name, "--help")
		_, described, _ := strings.Cut(s.stdout, "Options:")
		for _, flag := range regexp.MustCompile(`\[(-[a-z-]+)`).FindAllStringSubmatch(v.usage, -1) {
			if s.code != 0 || !strings.Contains(described, flag[1]) || weft("/", false, nil, "help", v.name).stdout != s.stdout {
				t.Errorf("%s is not in:\n%s", flag[1], s.stdout)
			}
		}
	}
}

func TestColourAndProgressNeedATerminal(t *testing.T) {
	for _, c := range []struct {
		terminal, colour, progress bool
		env                        map[string]string
	}{
		{false, false, false, nil},
		{true, true, true, nil},
		{true, false, true, map[string]string{"NO_COLOR": "1"}},
		{true, false, false, map[string]string{"TERM": "dumb"}},
	} {
		s := weft(folder(t, map[string]string{}), c.terminal, c.env, "dry-run", "a.js")
		progress := regexp.MustCompile(`\d/\d agent`).MatchString(s.stderr) && strings.HasSuffix(s.stderr, eraseLine)
		if s.code != 0 || strings.Contains(s.stdout, "\x1b[32mcompleted") != c.colour || progress != c.progress || !progress && s.stderr != "" {
			t.Errorf("%+v: %q %q", c, s.stdout, s.stderr)
		}
	}
}

func TestAReportIsAFileOnATerminal(t *testing.T) {
	dir := folder(t, map[string]string{})
	var run struct{ RunID string }
	_ = json.Unmarshal([]byte(weft(dir, false, nil, "dry-run", "a.js", "--json").stdout), &run)
	s := weft(dir, true, nil, "report", run.RunID)
	if page, _ := os.ReadFile(dir + "/" + run.RunID + ".html"); !strings.Contains(string(page), "step 4") || s.stdout != "Wrote "+run.RunID+".html\n" {
		t.Error(s.stdout, s.stderr)
	}
	if s := weft(dir, true, nil, "report", run.RunID, "-o", "absent/a.html"); s.code != 1 || !strings.Contains(s.stderr, "cannot write absent/a.html") {
		t.Error(s.code, s.stderr)
	}
	if s := weft(dir, true, nil, "report", "../x"); s.code != 1 || !strings.Contains(s.stderr, "there is no run") {
		t.Error(s.code, s.stderr)
	}
}

func TestRunsListsOpenQuestions(t *testing.T) {
	run := hostabi.RunView{RunID: "wf_1", Status: hostabi.RunRunning, Questions: []hostabi.QuestionView{{Index: 3, Text: "Ship\x1b[2J?", Options: []string{"Yes"}}}}
	ended := run
	ended.Status = hostabi.RunInterrupted
	got := new(Command).questions([]listed{{RunView: run}, {RunView: ended}})
	if want := "\nwf_1 asks: Ship[2J?\n  options: \"Yes\"\n  Answer in its session with /workflows answer wf_1 <text>\n"; got != want {
		t.Errorf("got %q", got)
	}
}
