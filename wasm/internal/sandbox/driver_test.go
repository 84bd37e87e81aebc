package sandbox

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

const header = "export const meta = { name: 'test', description: 'A test' };"

// driver plays the engine.
type driver struct {
	t     testing.TB
	box   *Sandbox
	notes []hostabi.Note
	laps  int
}

func newDriver(t testing.TB) *driver {
	d := &driver{t: t}
	d.box = New(d)
	return d
}

func (d *driver) Lap() { d.laps++ }

func (d *driver) Send(data []byte) {
	for len(data) > 0 {
		var note hostabi.Note
		var err error
		if data, err = note.UnmarshalMsg(data); err != nil {
			d.t.Fatal(err)
		}
		d.notes = append(d.notes, note)
	}
}

func (d *driver) ask(request hostabi.SandboxRequest) []hostabi.Note {
	data, err := request.MarshalMsg(nil)
	if err != nil {
		d.t.Fatal(err)
	}
	d.notes = nil
	d.box.Handle(data)
	return d.notes
}

func (d *driver) inspect(script string, lint bool) *hostabi.Inspection {
	source := hostabi.Source{File: "test.js", Text: []byte(script)}
	return d.ask(hostabi.SandboxRequest{Inspect: &hostabi.Inspect{Source: source, Lint: lint}})[0].Inspection
}

func (d *driver) start(script string) []hostabi.Note {
	d.t.Helper()
	if problems := d.inspect(script, false).Problems; len(problems) > 0 {
		d.t.Fatalf("refused: %+v", problems)
	}
	return d.ask(hostabi.SandboxRequest{Start: &hostabi.Start{Args: `{"b":1,"a":[null]}`, Budget: 100, MaxAgents: 20}})
}

func (d *driver) settle(careful bool, results ...hostabi.Result) []hostabi.Note {
	return d.ask(hostabi.SandboxRequest{Settle: &hostabi.Settle{Results: results, Careful: careful}})
}

// children are the workflows that a test script can nest.
var children = map[string]string{
	"echo":   "export const meta = { name: 'echo', description: 'd' }\nphase('inner'); return [meta.name, typeof args, args, await agent('child')]",
	"nester": "export const meta = { name: 'nester', description: 'd' }\nreturn await workflow('echo').catch((e) => e.name)",
	"broken": "export const meta = { name: 'broken', description: 'd' }\nconst a: number = 1",
	"throws": "export const meta = { name: 'throws', description: 'd' }\n\n  throw new Error('from the child')",
	"runner": "export const meta = { name: 'runner', description: 'd' }\nphase('inner'); await shell('a'); await new Promise((r) => setTimeout(() => r(shell('b'))))",
	"talker": "export const meta = { name: 'talker', description: 'd' }\nawait agent('a', { thread: 't' }); await agent('b', { fork: 't' })",
	"empty":  "export const meta = { name: 'empty', description: 'd' }",
}

// run answers everything that a script asks for, first come first served, and returns its notes.
func (d *driver) run(script string) []hostabi.Note {
	d.t.Helper()
	notes := d.start(script)
	spent := int64(0)
	for i := 0; i < len(notes); i++ {
		if result, asks := d.answer(notes[i]); asks {
			if notes[i].Call != nil {
				spent += 30
			}
			result.Spent = spent
			notes = append(notes, d.settle(false, result)...)
		}
	}
	return slices.DeleteFunc(notes, func(note hostabi.Note) bool { return note.Took })
}

var errandValues = map[hostabi.ErrandKind]string{
	hostabi.ErrandShell: `{"exitCode":0,"stdout":"out"}`, hostabi.ErrandReadFile: `"text"`, hostabi.ErrandWriteFile: "null",
	hostabi.ErrandGlob: `["a.js"]`, hostabi.ErrandNow: "1700000000000", hostabi.ErrandAsk: `"yes"`,
	hostabi.ErrandMerge: `{"ok":true,"error":null,"changed":["a.js"]}`,
}

// answer gives a prompt back in capitals, unless it is "fail", "throw" or "broke", or has a schema.
func (d *driver) answer(note hostabi.Note) (result hostabi.Result, asks bool) {
	switch {
	case note.Timer != nil:
		result.ID = note.Timer.ID
	case note.Errand != nil:
		result = hostabi.Result{ID: note.Errand.ID, Value: errandValues[note.Errand.Kind]}
		if note.Errand.Path == ".env" {
			result.Throw = &hostabi.Throw{Name: "PermissionError", Message: "denied"}
		}
	case note.Load != nil:
		name := note.Load.Name + strings.TrimSuffix(note.Load.Path, ".js")
		result = hostabi.Result{ID: note.Load.ID, Source: &hostabi.Source{File: name + ".js", Text: []byte(children[name])}}
		if children[name] == "" {
			result = hostabi.Result{ID: note.Load.ID, Throw: &hostabi.Throw{Name: "Error", Message: "no such workflow"}}
		}
	case note.Call != nil:
		reply, _ := json.Marshal(strings.ToUpper(note.Call.Prompt))
		result = hostabi.Result{ID: note.Call.ID, Value: string(reply)}
		switch {
		case note.Call.Prompt == "fail":
			result.Value = "null"
		case note.Call.Prompt == "throw":
			result.Throw = &hostabi.Throw{Name: "Error", Message: "no valid answer"}
		case note.Call.Prompt == "broke":
			result.Throw = &hostabi.Throw{Name: "BudgetExhaustedError", Message: "spent", Refusal: true}
		case note.Call.SchemaID != "":
			result.Value = d.ask(hostabi.SandboxRequest{Sample: &hostabi.Sample{Schema: note.Call.SchemaID}})[0].Checked.Value
		}
	}
	return result, result.ID != 0
}
