// Package differential runs the same JavaScript in Node and in the sandbox.
//
// Each line of testdata/*.js is an expression, or a function body in braces. The
// sandbox must give Node's value, or throw an error of the same name. After "~ " it
// may throw instead, since the feature is unsupported. After " //=> " stands the
// answer for a feature that is newer than the oldest Node that Weft supports.
package differential

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/native"
)

type snippet struct {
	code, pinned string
	mayThrow     bool
}

func TestSandboxAnswersAsNodeDoes(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.js")
	if len(files) == 0 {
		t.Fatal("no snippets")
	}
	prelude := read(t, "prelude.txt")
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var snippets []snippet
			var bodies []string
			for line := range strings.Lines(read(t, file)) {
				if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "//") {
					var s snippet
					line, s.mayThrow = strings.CutPrefix(line, "~ ")
					s.code, s.pinned, _ = strings.Cut(line, " //=> ")
					snippets = append(snippets, s)
					bodies = append(bodies, prelude+"return await outcome(async () => "+s.code+")")
				}
			}
			for i, want := range inNode(t, bodies) {
				s, got := snippets[i], inSandbox(t, bodies[i])
				if s.pinned != "" {
					want = s.pinned
				}
				if got != want && !(s.mayThrow && strings.HasPrefix(got, "throws ")) {
					t.Errorf("%s\n%s", s.code, difference(got, want))
				}
			}
		})
	}
}

func read(t *testing.T, file string) string {
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// difference shows both answers from shortly before where they part.
func difference(got, want string) string {
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	from := max(0, same-80)
	return "sandbox: " + got[from:min(len(got), same+160)] + "\n   node: " + want[from:min(len(want), same+160)]
}

const nodeRunner = `
const AsyncFunction = (async () => {}).constructor
const answers = []
for (const body of JSON.parse((await import("node:fs")).readFileSync(0, "utf8"))) {
  try { answers.push(await AsyncFunction('"use strict";' + body)()) } catch (error) { answers.push("throws " + error.name) }
}
console.log(JSON.stringify(answers))`

func inNode(t *testing.T, bodies []string) (answers []string) {
	input, _ := json.Marshal(bodies)
	command := exec.Command("node", "--input-type=module", "-e", nodeRunner)
	command.Env = append(os.Environ(), "TZ=UTC", "LC_ALL=en_US.UTF-8")
	command.Stdin, command.Stderr = bytes.NewReader(input), os.Stderr
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &answers)
	}
	if err != nil || len(answers) != len(bodies) {
		t.Fatalf("node gave %d answers for %d snippets: %v", len(answers), len(bodies), err)
	}
	return answers
}

// pipe keeps the last note.
type pipe struct {
	t    *testing.T
	last hostabi.Note
}

func (*pipe) Lap() {}

func (p *pipe) Send(notes []byte) {
	for len(notes) > 0 {
		var err error
		p.last = hostabi.Note{}
		if notes, err = p.last.UnmarshalMsg(notes); err != nil {
			p.t.Fatal(err)
		}
	}
}

func inSandbox(t *testing.T, body string) (answer string) {
	out := &pipe{t: t}
	handle := native.NewSandbox(out)
	ask := func(request hostabi.SandboxRequest) hostabi.Note {
		encoded, err := request.MarshalMsg(nil)
		if err != nil {
			t.Fatal(err)
		}
		handle(encoded)
		return out.last
	}
	source := hostabi.Source{File: "snippet.js", Text: []byte("export const meta = { name: 'a', description: 'b' };" + body)}
	if len(ask(hostabi.SandboxRequest{Inspect: &hostabi.Inspect{Source: source}}).Inspection.Problems) > 0 {
		return "throws SyntaxError"
	}
	end := ask(hostabi.SandboxRequest{Start: &hostabi.Start{}})
	if end.Failed != nil {
		return "throws " + end.Failed.Message
	}
	if end.Returned == nil || json.Unmarshal([]byte(end.Returned.Value), &answer) != nil {
		t.Fatalf("no answer: %+v", end)
	}
	return answer
}
