// Package terminal serves `weft run`: it launches the command's run, stands in for
// opencode's prompts and forms, and stops the run if the command dies.
//
// It owns what each command has yet to hear or answer. It must not draw anything,
// or decide an exit status: those are the command's.
package terminal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/live"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const (
	lookAgainMs = 500
	// longestWaitMs is within what a proxy or a server lets a request take.
	longestWaitMs = 25_000
)

// Terminals is the commands that one process serves.
type Terminals struct{ all []*terminal }

// Find gives the record of the run to resume.
type Find func(asked string) (*store.Run, error)

type terminal struct {
	at      *host.Location
	session string
	job     *Job
	run     *live.Run
	stop    string // why it is to stop
	state   State
	told    int // the version that its watchers have had
	user    user

	watchers []*host.Request
	patience *loop.Timer
}

// New returns none.
func New() *Terminals { return &Terminals{} }

// Serve answers an Order.
func (ts *Terminals) Serve(request *host.Request, input string, launcher live.Launcher, find Find) {
	var order Order
	if err := store.Decode([]byte(input), &order); err != nil || order.Protocol != Protocol {
		request.Answer(store.JSON(State{Refusal: "this opencode has another version of Weft than the weft command; install the same in both places"}), nil)
		return
	}
	at := slices.IndexFunc(ts.all, func(t *terminal) bool { return t.session == order.Session })
	if at < 0 && order.Job == nil {
		request.Answer("", errors.New("the workflow engine has been restarted"))
		return
	} else if at < 0 {
		at, ts.all = len(ts.all), append(ts.all, &terminal{session: order.Session, job: order.Job})
		ts.all[at].start(launcher, find)
		ts.watchOver(ts.all[at])
	}
	t := ts.all[at]
	switch {
	case order.Answer != nil:
		t.user.answer(*order.Answer)
	case order.Stop != "":
		t.halt(order.Stop)
	case order.Seen >= t.state.Version:
		t.watchers = append(t.watchers, request)
		t.patience.Stop()
		t.patience = t.at.Loop.After(longestWaitMs, t.tell)
		return
	}
	request.Answer(store.JSON(t.state), nil)
}

// Advance tells each command what is new. It follows the runs' own.
func (ts *Terminals) Advance() {
	for _, t := range ts.all {
		if t.run != nil && t.run.Gone() {
			t.end()
		}
		if prompt := t.user.oldest(); prompt != t.state.Prompt {
			t.state.Prompt = prompt
			t.changed()
		}
		if t.told < t.state.Version {
			t.tell()
		}
	}
}

// watchOver forgets a command once it has died. Its run would go on spending with nobody to stop it.
func (ts *Terminals) watchOver(t *terminal) {
	t.at.Loop.After(lookAgainMs, func() {
		if t.job.Owner.Alive(t.at.Disk) {
			ts.watchOver(t)
			return
		}
		t.halt("the weft command ended")
		t.tell()
		ts.all = slices.DeleteFunc(ts.all, func(other *terminal) bool { return other == t })
	})
}

func (t *terminal) changed() { t.state.Version++ }

func (t *terminal) tell() {
	t.patience.Stop()
	for _, request := range t.watchers {
		request.Answer(store.JSON(t.state), nil)
	}
	t.watchers, t.told = nil, t.state.Version
}

func (t *terminal) start(launcher live.Launcher, find Find) {
	t.user = user{terminal: t, answers: t.job.Answers, always: map[string]bool{}}
	t.at = launcher.At.ForTerminal(&t.user, t.job.Concurrency)
	launcher.At = t.at
	request, err := t.request(find)
	if err != nil {
		t.launched(nil, err)
	} else {
		launcher.Launch(request, t.launched)
	}
}

func (t *terminal) request(find Find) (launch.Request, error) {
	at, job := t.at, t.job
	request := launch.Request{
		Session: t.session, Terminal: &job.Terminal, Source: job.Source, Name: job.Name, Args: job.Args,
		Budget: job.Budget, MaxCost: job.MaxCost, Granted: job.MaxCost, ResumeMode: job.ResumeMode,
	}
	switch {
	case !at.Private && !at.Options.RPCControl:
		return request, errors.New("this server takes no orders from outside, since the option rpcControl is off; leave out --server")
	case !job.Owner.Alive(at.Disk):
		return request, errors.New("this server is on another machine or in another container, and weft run has to share its files")
	case job.DataDir != "" && at.Disk.Follow(job.DataDir) != at.Disk.Follow(at.Store.Root):
		return request, fmt.Errorf("this server stores its runs in %s; leave out --data-dir or --server", at.Store.Root)
	}
	if job.Resume != "" {
		earlier, err := find(job.Resume)
		if err != nil {
			return request, err
		}
		request.Resume = earlier.RunID
		if was := earlier.Terminal; was != nil {
			job.Agent, job.Model = cmp.Or(job.Agent, was.Agent), cmp.Or(job.Model, was.Model)
		}
	}
	request.Agent = job.Agent
	return request, nil
}

func (t *terminal) launched(r *live.Run, err error) {
	t.changed()
	if err != nil {
		t.state.Refusal = err.Error()
		return
	}
	t.run, t.state.RunID, t.state.DataDir = r, r.Record.RunID, t.at.Store.Root
	for _, advice := range r.Advice {
		r.Feed.Warn(advice)
	}
	if t.stop != "" {
		r.Stop(t.stop)
	}
}

func (t *terminal) end() {
	r := t.run
	t.run, t.state.End = nil, &End{Run: r.Record, Changed: r.Changed(), BudgetSpent: r.Account.BudgetSpent(), Unused: t.user.answers}
	if !t.at.Disk.Exists(r.Dir.File(store.ResultFile)) {
		t.state.End.Unstored = r.Result()
	}
	t.changed()
}

func (t *terminal) halt(reason string) {
	t.stop = reason
	if t.run != nil {
		t.run.Stop(reason)
	} else { // its launch may be waiting for approval
		t.user.refuseAll()
	}
}
