package harness

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

// Child is a session that the engine created. Its methods act as its model.
type Child struct {
	hostabi.Create
	ID       string
	Messages []hostabi.Message
	Results  []string         // of its tool calls
	Plan     hostabi.StepPlan // of its latest model request
	Requests int              // made to its model
	Usage    hostabi.Usage
	Released bool
	Deleted  bool // by the user, so that its marks are void
	// Past is the history that it was created with. Session is the ID of the child whose session it has taken up, or its own.
	Past    []hostabi.Message
	Session string
	// Earlier is the child that it goes on from, after a cut.
	Earlier *Child
	// Background is its commands that still run, by ID.
	Background []string
	// PerStep is what each finished model request consumes.
	PerStep hostabi.Usage
	// Late keeps the end of a turn from the engine until Flush.
	Late bool

	location *Location
	process  *Process
	turn     int // the Prompt effect that is pending
	open     int // the index of the answer being written, plus one
	begun    bool
	inTool   bool
	asking   string
	inbox    []string
	held     func()
	commands int
	family   int // of the host that made it
	revived  bool
	// successor has taken up its session.
	successor *Child
}

func (l *Location) create(spec hostabi.Create) *Child {
	w := l.Process.world
	c := &Child{
		Create: spec, ID: fmt.Sprint("ses_child", len(w.Children)), location: l, process: l.Process, family: l.HostTraits().Family,
		PerStep: hostabi.Usage{Input: 100, Output: 10, NanoUSD: 10_000_000},
	}
	// opencode loads the plugin again for a worktree, and that instance gets the child's requests.
	if open := l.Open; spec.Directory != "" {
		open.Directory, open.Project = spec.Directory, spec.Directory
		c.location = l.Process.Open(open)
	}
	c.Session, w.Children = c.ID, append(w.Children, c)
	return c
}

func (w *World) child(id string) *Child {
	var index int
	if _, err := fmt.Sscanf(id, "ses_child%d", &index); err != nil || index >= len(w.Children) {
		w.Fatalf("an effect names %q, which is no child", id)
	}
	c := w.Children[index]
	for c.successor != nil {
		c = c.successor
	}
	return c
}

// Label is the child's title without the run's tag.
func (c *Child) Label() string {
	_, label, _ := strings.Cut(c.Title, "] ")
	return label
}

// Busy reports whether a turn is under way.
func (c *Child) Busy() bool { return c.turn != 0 }

// Thinking reports whether a model request waits for the model.
func (c *Child) Thinking() bool { return c.open != 0 && !c.inTool }

// InTool reports whether a tool call has started and not ended.
func (c *Child) InTool() bool { return c.inTool }

func (c *Child) prompt(effect int, text string) {
	if c.Busy() || c.Released {
		c.process.world.Fatalf("%s was prompted while busy or after its release", c.ID)
	}
	if c.turn = effect; text != "" {
		c.inbox = append(c.inbox, text)
	}
	if !c.unread() {
		c.endTurn(hostabi.Turn{})
		return
	}
	c.step()
}

// steer parks a message. v1 stores it in the history at once, read or not.
func (c *Child) steer(text string) {
	if c.location.v1() {
		c.Messages = append(c.Messages, hostabi.Message{Text: text})
	} else {
		c.inbox = append(c.inbox, text)
	}
}

func (c *Child) unread() bool {
	return len(c.inbox) > 0 || len(c.Messages) > 0 && !c.Messages[len(c.Messages)-1].Assistant
}

func (c *Child) step() {
	for _, text := range c.inbox {
		c.Messages = append(c.Messages, hostabi.Message{Text: text})
	}
	c.inbox = nil
	turn := c.turn
	c.location.Request(hostabi.Request{Session: c.Session, Step: c.progress()}).Then = func(response *hostabi.Response) {
		if c.turn != turn {
			return
		}
		if c.Plan = (hostabi.StepPlan{}); response.Step != nil {
			c.Plan = *response.Step
		}
		if c.Plan.Halt {
			c.Interrupt()
			return
		}
		c.Messages = append(c.Messages, hostabi.Message{ID: fmt.Sprint("msg_", c.ID, "_", c.Requests), Assistant: true})
		c.open, c.begun = len(c.Messages), false
		c.Requests++
		if model := c.process.world.Model; model != nil {
			model(c)
		}
	}
}

func (c *Child) progress() *hostabi.Step {
	usage := c.Usage
	return &hostabi.Step{Recent: slices.Clone(c.Messages[max(0, len(c.Messages)-8):]), Usage: &usage}
}

func (c *Child) report(activity hostabi.Activity) {
	switch activity.Session = c.Session; {
	case c.Released:
	case c.process.world.Trailing:
		c.process.tasks = append(c.process.tasks, task{lane: "news " + c.Session, news: &activity})
	default:
		c.process.Send(hostabi.Event{Activity: &activity})
	}
}

// Begin starts the model's response, if it has not started, and gives the message being written.
func (c *Child) Begin() *hostabi.Message {
	if c.open == 0 {
		c.process.world.Fatalf("%s (%s) has no model request open", c.ID, c.Label())
	}
	if model := c.Model; !c.begun {
		c.begun = true
		c.report(hostabi.Activity{Kind: hostabi.ActivityStep, Model: &model})
	}
	return &c.Messages[c.open-1]
}

// Stream sends a piece of text or reasoning.
func (c *Child) Stream(kind hostabi.ActivityKind, text string) {
	if message := c.Begin(); kind == hostabi.ActivityText {
		message.Text += text
	}
	c.report(hostabi.Activity{Kind: kind, Text: text})
}

func (c *Child) endStep(finish string) {
	c.Begin().Finish, c.open = finish, 0
	c.Usage = sum(c.Usage, c.PerStep)
	c.report(hostabi.Activity{Kind: hostabi.ActivityUsage, Usage: new(c.Usage)})
}

func sum(a, b hostabi.Usage) hostabi.Usage {
	return hostabi.Usage{
		Input: a.Input + b.Input, Output: a.Output + b.Output, Reasoning: a.Reasoning + b.Reasoning,
		CacheRead: a.CacheRead + b.CacheRead, CacheWrite: a.CacheWrite + b.CacheWrite, NanoUSD: a.NanoUSD + b.NanoUSD,
	}
}

// Reply answers with text. That ends the turn, unless a steering message waits.
func (c *Child) Reply(text string) {
	c.Stream(hostabi.ActivityText, text)
	c.endStep("stop")
	c.idle()
}

// Cut answers with text that ends for another reason, such as the output limit. opencode leaves it at that.
func (c *Child) Cut(text, finish string) {
	c.Stream(hostabi.ActivityText, text)
	c.endStep(finish)
	c.idle()
}

func (c *Child) idle() {
	turn := c.turn
	goOn := func(*hostabi.Response) {
		if c.turn == turn && c.unread() {
			c.step()
		} else if c.turn == turn {
			c.endTurn(hostabi.Turn{})
		}
	}
	if c.commands > 0 && !c.unread() {
		c.location.Request(hostabi.Request{Session: c.Session, Idle: &hostabi.Idle{}}).Then = goOn
	} else {
		goOn(nil)
	}
}

// StartBackground runs a command that goes on after its tool call.
func (c *Child) StartBackground(command string) {
	c.commands++
	id := fmt.Sprint("sh_", c.commands)
	c.StartTool("shell", "{}")
	c.Background = append(c.Background, id)
	c.process.Send(hostabi.Event{Activity: &hostabi.Activity{Session: c.Session, Kind: hostabi.ActivityBackground, ID: id, Text: command}})
	c.EndTool("moved to the background", true)
}

// EndBackground ends the oldest such command, and leaves its outcome for the next step.
func (c *Child) EndBackground() {
	c.inbox = append(c.inbox, "<shell>ended</shell>")
	c.report(hostabi.Activity{Kind: hostabi.ActivityBackgroundEnded, ID: c.Background[0]})
	c.Background = c.Background[1:]
}

// Garble calls a tool with input that is not JSON, which opencode refuses by itself.
func (c *Child) Garble(name string) {
	c.Begin().Tools = []hostabi.ToolUse{{Name: name}}
	c.report(hostabi.Activity{Kind: hostabi.ActivityToolInput, ID: c.toolID(), Tool: name})
	c.EndTool("the input is not JSON", false)
}

func (c *Child) toolID() string { return fmt.Sprint("call_", c.Requests) }

// StartTool begins a tool call.
func (c *Child) StartTool(name, input string) {
	c.Begin().Tools, c.inTool = []hostabi.ToolUse{{Name: name}}, true
	c.report(hostabi.Activity{Kind: hostabi.ActivityToolStart, ID: c.toolID(), Tool: name, Text: input})
}

// EndTool ends the tool call, which leads to the next model request.
func (c *Child) EndTool(result string, completed bool) {
	c.closeTool(result, completed)
	c.step()
}

func (c *Child) closeTool(result string, completed bool) {
	c.Begin().Tools[0].Completed, c.inTool, c.Results = completed, false, append(c.Results, result)
	c.report(hostabi.Activity{Kind: hostabi.ActivityToolEnd, ID: c.toolID(), Failed: !completed})
	c.endStep("tool-calls")
}

// Use makes a whole tool call. The engine may refuse it, and then act is not called.
func (c *Child) Use(name, input string, act func() (result string)) {
	c.StartTool(name, input)
	c.Admit(name, input, func(done func(result string)) { done(act()) })
}

// Admit goes on with a tool call that has started, and of which the engine wants to hear. act may take its time.
func (c *Child) Admit(name, input string, act func(done func(result string))) {
	call, turn := &hostabi.ToolCall{Name: name, Input: input, Agent: c.Agent, ID: c.toolID()}, c.turn
	then := func(request hostabi.Request, next func(*hostabi.Response)) {
		c.location.Request(request).Then = func(response *hostabi.Response) {
			if c.turn == turn {
				next(response)
			}
		}
	}
	then(hostabi.Request{Session: c.Session, Admit: call}, func(response *hostabi.Response) {
		if response.Error != "" {
			c.EndTool(response.Error, false)
			return
		}
		act(func(result string) {
			if slices.Contains(c.Announce, name) {
				then(hostabi.Request{Session: c.Session, Ran: call}, func(*hostabi.Response) { c.EndTool(result, true) })
			} else {
				c.EndTool(result, true)
			}
		})
	})
}

// Command is a line as the child's shell tool would run it, given the host's PATH.
func (c *Child) Command(line, path string) hostabi.Exec {
	env := map[string]string{}
	if maps.Copy(env, c.Env); c.PathFirst != "" {
		env["PATH"] = c.PathFirst + ":" + path
	}
	return hostabi.Exec{Argv: []string{line}, Shell: true, Dir: cmp.Or(c.Directory, c.location.Directory), Env: env, TimeoutMs: 60_000, MaxOutput: 1 << 20}
}

// Call calls one of Weft's own tools.
func (c *Child) Call(name, input string) {
	c.StartTool(name, input)
	turn := c.turn
	c.location.Request(hostabi.Request{Session: c.Session, Tool: &hostabi.ToolCall{Name: name, Input: input, Agent: c.Agent}}).Then = func(response *hostabi.Response) {
		if c.turn == turn {
			c.EndTool(response.Text+response.Error, response.Error == "")
		}
	}
}

// Retry fails the model request in a way that opencode tries again.
func (c *Child) Retry(fault hostabi.Fault) {
	c.Messages, c.open = slices.Delete(c.Messages, c.open-1, c.open), 0
	c.report(hostabi.Activity{Kind: hostabi.ActivityRetry, Fault: &fault, At: c.process.world.Now})
	c.step()
}

// Drop breaks the stream off after some text. opencode then asks the model to go on.
func (c *Child) Drop(text string) {
	c.Stream(hostabi.ActivityText, text)
	c.Begin().Fault, c.open = &hostabi.Fault{Type: "provider.transport", Message: "the connection closed"}, 0
	c.Messages = append(c.Messages, hostabi.Message{Text: "Continue.", Origin: hostabi.FromHost})
	c.step()
}

// Fail ends the turn with an error that opencode does not retry.
func (c *Child) Fail(fault hostabi.Fault) {
	c.Messages[c.open-1].Fault = &fault
	c.endTurn(hostabi.Turn{Fault: &fault})
}

// Interrupt cuts the turn short, if there is one.
func (c *Child) Interrupt() {
	if c.open != 0 {
		c.Messages[c.open-1].Fault = &hostabi.Fault{Type: "aborted", Message: "interrupted"}
	}
	if c.Busy() {
		c.endTurn(hostabi.Turn{Interrupted: true})
	}
}

func (c *Child) endTurn(turn hostabi.Turn) {
	effect, model := c.turn, c.Model
	turn.Messages, turn.Usage, turn.Model = slices.Clone(c.Messages), c.Usage, &model
	if c.Marks {
		turn.Mark = c.mark()
	}
	c.abandon()
	if c.held = func() { c.process.reply(effect, hostabi.Reply{Turn: &turn}) }; !c.Late {
		c.Flush()
	}
}

// Flush tells the engine of a turn that has ended.
func (c *Child) Flush() {
	if c.Late = false; c.held != nil {
		c.held()
		c.held = nil
	}
}

func (c *Child) abandon() {
	c.turn, c.open, c.inTool = 0, 0, false
	c.dropPrompt()
}

// release ends the engine's interest. v1 then disposes of a worktree's instance.
func (c *Child) release() {
	if c.Released = true; c.Directory != "" && c.location.v1() {
		c.location.Request(hostabi.Request{Close: &hostabi.Close{}})
	}
}

// Revive has a new process continue a child of a dead one, as opencode's background service does.
func (c *Child) Revive(l *Location) {
	c.location, c.process, c.turn, c.Late, c.revived = l, l.Process, -1, true, true
	c.step()
}
