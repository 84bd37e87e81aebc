package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/agent"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/schemas"
	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
	"github.com/opencode-weft/weft/wasm/internal/engine/throttle"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// rig is one agent's throttle.Run and call.Journal. Its sessions are "child1", "child2" and so on.
type rig struct {
	*hosttest.Host
	run     agent.Run
	group   *agent.Group
	agent   *agent.Agent
	call    call.Call
	created int
	events  []string
	written func()
	result  *call.Result
}

func start(t *testing.T, settings string, c hostabi.Call) *rig {
	r := &rig{Host: hosttest.New(t, hostabi.Open{Options: settings})}
	r.Exec = machine.Trees{}.On(r.Memory)
	r.Write(hosttest.Project+"/.git/index", "")
	at, record := r.At, &store.Run{RunView: hostabi.RunView{RunID: "wf_a", ParentSessionID: "main"}}
	dir, shared := r.StoreRun(*record, ""), throttle.New(at.Loop)
	feed := progress.NewFeed(at.Process, dir, &record.RunView)
	account, _ := spending.Open(spending.Limits{})
	r.run = agent.Run{
		At: at, Record: record, Feed: feed, Roster: roster.New(at, dir, record, feed, account), Queue: shared.NewQueue(r, account, &at.Options),
		Schemas: schemas.New(at.NewSandbox(), r.Warn), Sessions: agent.NewSessions(at.Process, func(session string) { r.Note("deleted", session) }),
	}
	access.Describe(at, "main", "", nil, func(who access.Session, _ error) { r.run.Who = who })
	r.Reply(r.One("Describe"), hosttest.Parent())
	r.run.Tree = workspace.Open(at).NewTree(workspace.Run{Record: record, Dir: dir, Who: r.run.Who, Warn: feed.Warn, Save: func() {}})
	r.Advance = func() { shared.OpenGates(); r.run.Queue.Schedule() }
	r.group = agent.NewGroup(r.run)
	made := r.group.New(&c)
	made.Admit(call.Place{Journal: r})
	made.Start(func(result call.Result) { r.result = &result })
	r.call, r.agent = made, r.group.Live(0)
	return r
}

func (r *rig) Paused() bool                           { return false }
func (r *rig) Settling() bool                         { return false }
func (r *rig) Replaying() bool                        { return false }
func (r *rig) PauseFor(cause string)                  { r.Note("pause", cause) }
func (r *rig) Throttled(string)                       {}
func (r *rig) Warn(warning string)                    { r.Note("warn", warning) }
func (r *rig) Note(lineType, text string)             { r.events = append(r.events, lineType+":"+text) }
func (r *rig) Started(session string, written func()) { r.Note("start", session); r.written = written }
func (*rig) AfterReplay(next func())                  { next() }

func (*rig) Doubt() string { return "" }

func (*rig) Begin(string) error { return nil }

func (r *rig) Progress(journal.Progress) {}

func (r *rig) Trace(journal.Trace) {}

func (r *rig) Intend(call.Result) error { return nil }

func (r *rig) create() *hostabi.Create {
	r.created++
	create := r.One("Create")
	r.Reply(create, hostabi.Reply{Session: r.session()})
	return create.Create
}

func (r *rig) session() string { return fmt.Sprint("child", r.created) }

// open takes the agent as far as a new session's first prompt, which must not come before the session's line is written.
func (r *rig) open() hostabi.Effect {
	r.create()
	r.None("Prompt")
	r.written()
	return r.One("Prompt")
}

func (r *rig) observe(activity hostabi.Activity) {
	activity.Session = r.session()
	r.run.Sessions.Observe(&activity)
}

func (r *rig) serve(asked hostabi.Request) string {
	asked.Session = r.session()
	if !r.run.Sessions.Has(&asked) {
		return "no agent"
	}
	request := r.Request(asked.Session)
	r.run.Sessions.Serve(request, &asked)
	return store.JSON(r.ResponseTo(request.ID))
}

func (r *rig) outcome() string {
	r.Settle()
	result := "none"
	if got := r.result; got != nil {
		result = fmt.Sprintf("%s %s%s model=%s edited=%v steered=%v", got.Status, got.Value, got.Error, got.Model, got.Edited, got.Steered)
	}
	tickets := r.run.Queue.Active() + r.run.Queue.Queued()
	return fmt.Sprintf("%s live=%v tickets=%d %v %v", result, r.group.Live(0) != nil, tickets, r.events, r.run.Record.Warnings)
}

func said(words string, took bool) string { return fmt.Sprint(took, " ", words) }

var (
	task        = hostabi.Call{Prompt: "Do it", Options: hostabi.AgentOptions{Label: "a"}}
	interrupted = hostabi.Reply{Turn: &hostabi.Turn{Interrupted: true, Usage: hostabi.Usage{Output: 10}}}
)

func TestFromTheQueueToTheResult(t *testing.T) {
	r := start(t, "", task)
	create := r.create()
	r.Mentions(fmt.Sprint(create.Title, "|", create.Parent, "|", create.Model), "[wf:wf_a] a|main|fake/main")
	r.written()
	prompt := r.One("Prompt")
	r.Mentions(prompt.Prompt.Text, "Do it")
	r.Mentions(r.serve(hostabi.Request{Step: &hostabi.Step{}}), `"Halt":false`, "workflow_submit")
	r.Mentions(r.serve(hostabi.Request{Tool: &hostabi.ToolCall{Name: "workflow"}}), "cannot launch")
	r.Mentions(r.serve(hostabi.Request{Command: &hostabi.CommandCall{}}), "no agent")
	r.observe(hostabi.Activity{Kind: hostabi.ActivityToolStart, ID: "1", Tool: "edit", Text: "{}"})
	r.observe(hostabi.Activity{Kind: hostabi.ActivityToolEnd, ID: "1"})
	r.Mentions(store.JSON(r.run.Feed.Agents()), `"status":"running"`, `"sessionID":"child1"`, `"toolCalls":1`)
	reply := hosttest.FinalReply("done", hostabi.Usage{})
	reply.Turn.Model = &hostabi.Model{Provider: "fake", ID: "other"}
	r.Reply(prompt, reply)
	r.Mentions(r.outcome(), `completed "done" model=fake/other edited=true steered=false live=false tickets=0 [start:child1 edit:]`, "requested fake/main")
	r.Mentions(r.One("Release").Release.Session, "child1")
	r.Mentions(r.serve(hostabi.Request{Step: &hostabi.Step{}}), "no agent")
}

func TestAnAgentThatCannotRunHasNoSession(t *testing.T) {
	for want, options := range map[string]hostabi.AgentOptions{
		"nobody/none":          {Model: "nobody/none"},
		"needs a git worktree": {Worktree: true},
	} {
		r := start(t, "", hostabi.Call{Options: options})
		r.Exec = nil
		r.Mentions(r.outcome(), "failed", want, "live=false tickets=0")
		r.None("Create")
	}
}

func TestCancel(t *testing.T) {
	const gone = "none live=false tickets=0"
	for name, c := range map[string]struct {
		reach func(*rig) (then func())
		want  string
	}{
		"in the queue":     {func(*rig) func() { return func() {} }, gone},
		"before a session": {func(r *rig) func() { r.Settle(); return func() { r.create(); r.written(); r.One("Release") } }, gone},
		"in mid-turn": {func(r *rig) func() {
			prompt := r.open()
			return func() { r.One("Interrupt"); r.Reply(prompt, interrupted) }
		}, gone},
		"too late to save anything": {func(r *rig) func() {
			prompt := r.open()
			return func() { r.Reply(prompt, hosttest.FinalReply("paid", hostabi.Usage{})) }
		}, `completed "paid"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, "", task)
			then := c.reach(r)
			r.Mentions(fmt.Sprint(r.call.Cancel(), r.call.Cancel()), "true false")
			then()
			r.Mentions(r.outcome(), c.want)
			r.None("Create")
			r.None("Prompt")
		})
	}
}

func TestOrders(t *testing.T) {
	r := start(t, "", task)
	r.Mentions(said(r.agent.Steer(store.Message{From: "user", Text: "early"})), "true held")
	r.Mentions(said(r.agent.Restart("user")), "false only an agent that is in mid-turn")
	prompt := r.open()
	r.Mentions(prompt.Prompt.Text, "Do it", "early")

	r.Mentions(said(r.agent.Steer(store.Message{From: "user", Text: "later"})), "true sent")
	steer := r.One("Steer")
	r.Mentions(steer.Steer.Text, "later")
	r.Reply(steer, hostabi.Reply{})

	r.Mentions(said(r.agent.Restart("user")), "true restarted")
	r.Reply(prompt, interrupted)
	r.Mentions(r.One("Release").Release.Session, "child1")
	prompt = r.open()
	r.Mentions(prompt.Prompt.Text, "Do it", "early", "later")

	r.Mentions(said(r.agent.Dismiss("user")), "true stopped")
	r.Mentions(said(r.agent.Steer(store.Message{Text: "too late"})), "false refused (finishing")
	r.Reply(prompt, interrupted)
	r.Mentions(r.outcome(), "failed stopped by the user", "steered=true", "[message:early start:child1 message:later start:child2]")
	r.Mentions(store.JSON(r.run.Record.Usage), `"output":20`)
}

func TestARootChildsRequestIsRelayed(t *testing.T) {
	for name, c := range map[string]struct {
		then func(r *rig, ask hostabi.Effect)
		want string // the child's answers, and how many questions are withdrawn
	}{
		"approved":   {func(r *rig, ask hostabi.Effect) { r.Reply(ask, hostabi.Reply{}) }, "[{child1 p true }] 0"},
		"refused":    {func(r *rig, ask hostabi.Effect) { r.Reply(ask, hostabi.Reply{Error: "no"}) }, "[{child1 p false " + prompts.NotApproved + "}] 0"},
		"unanswered": {func(r *rig, _ hostabi.Effect) { r.Sleep(5000) }, "[{child1 p false " + prompts.Unanswered(5000) + "}] 1"},
		"answered in the child": {func(r *rig, _ hostabi.Effect) {
			r.observe(hostabi.Activity{Kind: hostabi.ActivityAnswered, ID: "p"})
		}, "[] 1"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, `{"childSessions": "root", "permissionWaitMs": 5000}`, task)
			r.open()
			r.observe(hostabi.Activity{Kind: hostabi.ActivityAsked, ID: "p", Tool: "shell", Resources: []string{"make"}})
			ask := r.One("Ask")
			r.Mentions(store.JSON(ask.Ask), `"Session":"main"`, "asks for shell make", `"Force":true`)
			c.then(r, ask)
			var answers []hostabi.Answer
			for _, effect := range r.Take("Answer") {
				answers = append(answers, *effect.Answer)
			}
			r.Mentions(fmt.Sprint(answers, len(r.Take("Withdraw"))), c.want)
		})
	}
}

func TestAnIsolatedAgentsSessionIsInItsWorktree(t *testing.T) {
	r := start(t, "", hostabi.Call{Prompt: "Fix /project now", Options: hostabi.AgentOptions{Worktree: true}})
	worktree := r.At.Store.Worktree("wf_a", 0)
	r.Mentions(r.create().Directory, worktree)
	r.written()
	r.Mentions(r.One("Prompt").Prompt.Text, "Fix "+worktree+" now")
	r.Mentions(r.serve(hostabi.Request{Admit: &hostabi.ToolCall{Name: "write", Input: `{"filePath":"/project/a"}`}}), `!"Error":""`, "worktree")
}

func TestAFailureOfTheHostLooksForADeletedParentFirst(t *testing.T) {
	r := start(t, "", task)
	r.Reply(r.One("Create"), hostabi.Reply{Error: "gone"})
	r.Sleep(1000)
	r.Mentions(r.outcome(), "none live=true")
	r.Reply(r.One("Describe"), hostabi.Reply{Error: "gone", Missing: true})
	r.Mentions(r.outcome(), "could not be created: gone", "[deleted:main]")
}

func TestABackgroundCommandIsEndedAndItsSessionHalted(t *testing.T) {
	r := start(t, "", task)
	prompt := r.open()
	r.observe(hostabi.Activity{Kind: hostabi.ActivityBackground, ID: "1", Text: "serve"})
	r.Reply(prompt, hosttest.FinalReply("done", hostabi.Usage{}))
	r.Mentions(said(r.agent.Dismiss("user")), "false it is finishing")
	r.Reply(r.One("EndBackground"), hostabi.Reply{})
	r.Mentions(fmt.Sprint(r.run.Sessions.Halts("child1"), " ", r.outcome()), `true completed "done"`)
}

func TestAnOrphanIsHaltedOnceAndForAWhile(t *testing.T) {
	h := hosttest.New(t, hostabi.Open{})
	sessions := agent.NewSessions(h.At.Process, nil)
	var halts []bool
	for range 3 {
		sessions.HaltOrphan(h.At, "orphan")
		halts = append(halts, sessions.Halts("orphan"))
		h.Sleep(child.OrphanMs / 2)
	}
	h.One("Interrupt")
	h.Mentions(fmt.Sprint(halts, sessions.Halts("other")), "[true true false] false")
}

func TestAProviderCheckHasNoToolsAndIsChargedToItsAgent(t *testing.T) {
	r := start(t, "", task)
	r.open()
	var heard []string
	end := r.agent.Requester().CheckProvider(func() { heard = append(heard, "sent") }, func(*hostabi.Turn) { heard = append(heard, "done") })
	create := r.create()
	r.Mentions(fmt.Sprint(create.Title, create.Rules), "provider check[{* * deny}]")
	r.Reply(r.One("Prompt"), hosttest.FinalReply("ok", hostabi.Usage{Output: 3}))
	end()
	r.Mentions(strings.Join(append(heard, r.One("Release").Release.Session, store.JSON(r.run.Feed.Agents()[0].Spend)), " "), `sent done child2 {"tokens":3`)
}
