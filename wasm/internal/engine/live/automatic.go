package live

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/recovery"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// ResumeUnasked is recovery.Recovery.Resume.
func (l Launcher) ResumeUnasked(record *store.Run, done func(refusal error)) {
	session := record.ParentSessionID
	l.At.Call(hostabi.Effect{Describe: &hostabi.Describe{Session: session}}, func(reply hostabi.Reply) {
		if reply.Missing {
			done(nil)
			return
		}
		if reply.Parent != nil && l.cannotAsk(record, reply.Parent) {
			done(errors.New("it may need the user's approval, which this opencode can ask for only once the model has called a workflow tool"))
			return
		}
		request := launch.Request{Session: session, Resume: record.RunID, ResumeMode: record.ResumeMode, Automatic: record.Automatic + 1}
		l.Relaunch(request, func(r *Run, err error) {
			if err == nil {
				l.At.Show(session, fmt.Sprintf("Workflow %s was interrupted, and goes on by itself as run %s (autoResume, try %d of %d). End it with /workflows stop %[2]s.",
					r.Record.Name, r.Record.RunID, request.Automatic, recovery.MaxAutomatic))
			}
			done(err)
		})
	})
}

// cannotAsk reports whether a script looks as if it needs a prompt, on a host that has none before a session's first tool call.
func (l Launcher) cannotAsk(record *store.Run, parent *hostabi.Parent) bool {
	if l.At.Traits.ForcesPrompts {
		return false
	}
	script, _ := l.At.Disk.Read(l.At.Store.Dir(record.ParentSessionID, record.RunID).File(store.ScriptFile), hostabi.MaxScriptBytes) // the launch reports a failure
	has := func(word string) bool { return bytes.Contains(script, []byte(word)) }
	rules := access.PermitsAt(l.At, permit.Effective(parent))
	return (has("shell(") || has("verifyDiff")) && rules.Asks(l.At.Dialect.Shell) || has("writeFile(") && rules.Asks("edit")
}

// admitAutomatic gives what has been spent since somebody last launched or resumed the run that a plan resumes unasked.
func (l Launcher) admitAutomatic(plan *launch.Plan) (spent float64, err error) {
	if plan.Automatic == 0 {
		return 0, nil
	}
	earlier := plan.Resumed.Record
	if earlier.RunID != plan.Resume {
		return 0, fmt.Errorf("it has been resumed already, as %s", earlier.RunID)
	}
	spent = earlier.Spend.Cost
	for range plan.Automatic - 1 {
		_, earlier, err = l.At.Store.Find(earlier.ResumedFrom)
		if err != nil {
			return 0, fmt.Errorf("what it has spent so far could not be read: %w", err)
		}
		spent += earlier.Spend.Cost
	}
	plan.Warnings = append(plan.Warnings, fmt.Sprintf(
		"Run %s was interrupted, and the option autoResume has resumed it as this run (try %d of %d). The $%.4f spent before counts toward maxCost.",
		plan.Resume, plan.Automatic, recovery.MaxAutomatic, spent))
	return spent, nil
}
