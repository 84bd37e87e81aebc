// Package call is the one interface between a script's calls and what carries
// them out. Each folder below it is a kind of call.
//
// It owns no state. A call must not know the order in which results reach the
// script, and writes to the journal only through its Place.
package call

import (
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
)

// Call is one thing that a script waits for. It is admitted, and then either started or reused.
type Call interface {
	// Key is what the call has in common with the same call of an earlier run. Journals store it.
	Key() (Class, string)
	// Admit gives the call its place, at the moment when the script makes it. A call that refuses gets nothing more.
	Admit(Place) (refusal *hostabi.Throw)
	// Start carries it out. done is called at most once, and maybe at once.
	Start(done func(Result))
	// Reuse says that the script has received this value from an earlier run.
	Reuse(value string) Result
	// Cancel says that the script will never get the result, and reports whether that has cut work short.
	// A result that is already paid for may still be given.
	Cancel() bool
}

// Termed is Work with more to say of itself than its key.
type Termed interface{ Terms() journal.Terms }

// Picky is Work that may turn down an old result which the resume rule would let it reuse.
type Picky interface {
	// Objects gives the reason why it has to run again, or "". It comes before Admit, and never for a result that is pinned.
	Objects(old *journal.Entry) (reason string)
}

// Wrapper is Work that gives the script something else than the value which the journal keeps.
type Wrapper interface {
	// Wrap is Result.Given for the value of Place.Old.
	Wrap(value string) string
	// Wraps reports whether that is ever more than "".
	Wraps() bool
}

// Class is how a call's result is ordered and stored.
type Class int

const (
	// Work is an agent or an errand. It has an index in the views, and its result is journaled before the script sees it.
	Work Class = iota
	// Wait only takes time. It has a position in the journal, but losing that costs only the wait.
	Wait
	// Lookup is answered afresh in every run, one at a time and before anything else. It has no key or position.
	Lookup
)

// Place is where a call stands in its run, and in those before it.
type Place struct {
	ID      journal.ID
	Index   int // of Work
	Journal Journal

	Old       *journal.Entry  // the result that it will reuse, if any
	Rerun     string          // in a resumed run, why there is none
	Touched   bool            // an earlier attempt has left changes in the tree
	NonZero   *journal.Entry  // for a command with a Doubt, the result of the attempt that did not exit with 0
	Unsettled string          // the plan of an earlier attempt's merge, of which the user's files may hold a part
	CutOff    *journal.CutOff // what is left of an earlier attempt of an agent's
	Found     journal.Finding // what the changes from outside mean for it
}

// Journal takes the lines that a call has to write before its result.
type Journal interface {
	// Note adds a line of one of package journal's types.
	Note(lineType, text string)
	// Started adds a session, and calls written once the line is in the file, so that a child which outlives this process can be found.
	Started(session string, written func())
	// Progress adds how far an agent has come. It is in the file before the host gets any effect of this batch.
	Progress(journal.Progress)
	// Trace adds to what the call has seen and done, for a resume that finds it cut off.
	Trace(journal.Trace)
	// Intend durably adds the result that the call has if its merge lands.
	Intend(Result) error
	// AfterReplay calls next, maybe at once, when no old result is left waiting, and no great mass of new ones.
	// It does not if the run ends first.
	AfterReplay(next func())
	// Doubt says why the call needs the user's yes before it begins, or is "". It is final AfterReplay.
	Doubt() string
	// Begin says that the call is about to have its effect, which is noted durably where a resume needs to know. After an error it must not.
	Begin(label string) error
}

// Result is how a call ended, and what the journal keeps of that.
type Result struct {
	Outcome
	Impact
	Source       *hostabi.Source // of a nested workflow
	Label, Model string
	Steered      bool
	NonZero      bool // it is a command's, which ran and did not exit with 0
	Facts        journal.Facts
	// Given is the JSON that the script gets in place of the Value or the Throw, if set.
	Given string
}

// Impact is what a call did to the working tree.
type Impact struct {
	Edited bool // with an edit tool, or by a merge
	Wrote  bool // by any means
}

// Outcome is what the script gets.
type Outcome struct {
	Status    hostabi.AgentStatus
	Value     string // JSON; "" gives the script null
	Error     string
	Kind      Kind // of an agent's failure
	Throw     *hostabi.Throw
	Abandoned bool // the run ended first, so the call has no result
}

// RunEnded is the outcome of work that is cancelled.
var RunEnded = Outcome{Status: hostabi.AgentStopped, Kind: Stopped, Error: "the run ended", Abandoned: true}

// Success is an outcome with a JSON value.
func Success(value string) Outcome { return Outcome{Status: hostabi.AgentCompleted, Value: value} }

// Failure is an outcome that gives the script null.
func Failure(format string, args ...any) Outcome {
	return Outcome{Status: hostabi.AgentFailed, Error: fmt.Sprintf(format, args...)}
}

// Completed reports whether the call has succeeded.
func (o Outcome) Completed() bool { return o.Status == hostabi.AgentCompleted }
