// Package schemas has a run's sandbox apply the script's JSON Schemas to answers.
//
// It owns the text of each schema. It must not apply one itself, since a pattern can run for ever.
package schemas

import (
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/loop"
)

// Schema is a script's JSON Schema, and the form of it that a tool can have as its input.
type Schema struct{ Written, Portable string }

// Table is one run's schemas.
type Table struct {
	sandbox *loop.Sandbox
	fail    func(message string)
	byID    map[string]Schema
}

// New returns a table that calls fail when the sandbox does not survive a check.
func New(sandbox *loop.Sandbox, fail func(message string)) *Table {
	return &Table{sandbox: sandbox, fail: fail, byID: map[string]Schema{}}
}

// Add takes a call's schema, which only the first call with it carries.
func (t *Table) Add(c *hostabi.Call) {
	if c.Schema != "" {
		t.byID[c.SchemaID] = Schema{Written: c.Schema, Portable: c.Portable}
	}
}

// Get gives the schema with this ID, or for "" an empty one.
func (t *Table) Get(id string) Schema { return t.byID[id] }

// Validate checks the named agent's answer. done gets nil if the run has ended instead.
func (t *Table) Validate(agent string, answer hostabi.Validate, done func(*hostabi.Checked)) {
	if size := len(answer.Text); size > hostabi.MaxValueBytes {
		done(&hostabi.Checked{Error: fmt.Sprintf("it is too large: %d bytes, and the limit is %d MiB", size, hostabi.MaxValueBytes>>20)})
		return
	}
	t.check(agent, hostabi.SandboxRequest{Validate: &answer}, done)
}

// Sample finds a value that fits a schema, for the named agent. done is as for Validate.
func (t *Table) Sample(agent, id string, done func(*hostabi.Checked)) {
	t.check(agent, hostabi.SandboxRequest{Sample: &hostabi.Sample{Schema: id}}, done)
}

func (t *Table) check(agent string, request hostabi.SandboxRequest, done func(*hostabi.Checked)) {
	t.sandbox.Check(request, func(checked *hostabi.Checked, err error) {
		if err != nil {
			t.fail(fmt.Sprintf("checking the answer of agent %s against its schema failed: %v", agent, err))
		}
		done(checked)
	})
}
