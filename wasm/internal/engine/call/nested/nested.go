// Package nested is the kind of call behind workflow(): it loads another script into the run's sandbox.
//
// It owns which workflows the user has let a run call. It must not know what the loaded script then does.
package nested

import (
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/library"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/permit"
)

// Load is one workflow() call.
type Load struct {
	find      func(*Load, func(hostabi.Source, error))
	journal   call.Journal
	withdraw  access.Withdraw // the question that it waits for
	cancelled bool
}

// Unchecked returns a load that no session's rules apply to.
func Unchecked(scripts *library.Library, load *hostabi.Load) *Load {
	return &Load{find: func(_ *Load, done func(hostabi.Source, error)) { scripts.FindAny(load.Name, load.Path, done) }}
}

// Key is part of call.Call.
func (*Load) Key() (call.Class, string) { return call.Lookup, "" }

// Admit is part of call.Call.
func (l *Load) Admit(place call.Place) *hostabi.Throw {
	l.journal = place.Journal
	return nil
}

// Start is part of call.Call.
func (l *Load) Start(done func(call.Result)) {
	l.find(l, func(source hostabi.Source, err error) {
		switch {
		case l.cancelled:
		case err != nil:
			done(call.Result{Outcome: call.Outcome{Throw: &hostabi.Throw{Name: "Error", Message: fmt.Sprintf("workflow(): %v", err)}}})
		default:
			l.journal.Note(journal.TypeLoad, source.File)
			done(call.Result{Source: &source})
		}
	})
}

// Reuse is part of call.Call. A lookup is never reused.
func (*Load) Reuse(string) call.Result { return call.Result{} }

// Cancel is part of call.Call.
func (l *Load) Cancel() bool {
	l.cancelled = true
	if l.withdraw != nil {
		l.withdraw(errors.New("the run ended"))
	}
	return false
}

// Loader makes the loads of one run, under the rules of the session that launched it.
type Loader struct {
	at       *host.Location
	scripts  *library.Library
	who      access.Session
	caller   string
	approved map[string]bool
}

// NewLoader returns the loader of the workflow named caller. approved is what its launch has asked for.
func NewLoader(at *host.Location, scripts *library.Library, who access.Session, caller string, approved []permit.Need) *Loader {
	r := &Loader{at: at, scripts: scripts, who: who, caller: caller, approved: map[string]bool{}}
	for _, need := range approved {
		r.approved[need.Resource] = true
	}
	return r
}

// New returns a load that gives a script only if the session's rules let it run.
func (r *Loader) New(load *hostabi.Load) *Load {
	return &Load{find: func(l *Load, done func(hostabi.Source, error)) {
		who := r.who.Withdrawable(func(withdraw access.Withdraw) { l.withdraw = withdraw })
		r.scripts.Find(who, load.Name, load.Path, func(found library.Script, err error) {
			if err != nil || !who.Permits().RestrictsWorkflows() {
				done(found.Source, err)
				return
			}
			r.identify(found, func(workflow permit.Workflow, err error) {
				if err != nil {
					done(found.Source, err)
					return
				}
				r.approve(l, who, workflow, func(err error) { done(found.Source, err) })
			})
		})
	}}
}

// identify gives a script that is no saved workflow the name in its meta.
func (r *Loader) identify(found library.Script, done func(permit.Workflow, error)) {
	if len(found.Workflow.Saved) > 0 {
		done(found.Workflow, nil)
		return
	}
	r.scripts.Inspect(found.Source, func(read *hostabi.Inspection, err error) {
		if err == nil && read.Meta != nil { // without one it cannot run
			found.Workflow.Claimed = []string{read.Meta.Name}
		}
		done(found.Workflow, err)
	})
}

// approve asks for each workflow at most once in a run.
func (r *Loader) approve(l *Load, who access.Session, workflow permit.Workflow, done func(error)) {
	needs, err := who.Permits().ToNest(workflow)
	if err != nil || len(needs) == 0 || r.approved[needs[0].Resource] || l.cancelled {
		done(err)
		return
	}
	name := needs[0].Resource
	detail := fmt.Sprintf("Workflow %q calls the workflow %q", r.caller, name)
	r.at.Show(who.ID, detail)
	who.Approve(needs, detail, func(err error) {
		r.approved[name] = err == nil
		if err != nil {
			err = fmt.Errorf("the workflow %q was not approved: %w", name, err)
		}
		done(err)
	})
}
