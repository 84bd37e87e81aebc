package agent

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/engine/throttle"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// minCachedBytes is about 1,000 tokens. Less is not worth a cache breakpoint.
const minCachedBytes = 4000

func (a *attempt) structured() bool { return a.call.SchemaID != "" }

// shapesSubmit reports whether its schema is shown as workflow_submit's. Tools come first in a provider's
// cached prefix, so all turns and forks see that tool as it is registered, with or without a schema.
func (a *attempt) shapesSubmit() bool { return a.run.At.Traits.ShapesTools && !a.isTurn() }

func (a *attempt) nested() bool {
	choice := a.run.At.Options.ChildSessions
	return choice == "nested" || choice != "root" && a.run.At.Traits.NestsQuietly
}

func (a *attempt) permissions() permit.Child {
	return permit.Child{Agent: a.choice.Agent, ToolLists: a.choice.ToolLists, Submit: a.structured() || a.isTurn(), NeverAsks: a.choice.NeverAsks, Fence: a.workspace.Fence()}
}

// task is the rules that the agent's child lives by.
func (a *attempt) task() *child.Task {
	at, o := a.run.At, &a.run.At.Options
	task := &child.Task{
		Name: a.row.Name(), Structured: a.structured(), MaxAttempts: o.MaxStructuredOutputRetries, Throws: !o.Compat.SchemaFailureNull,
		MaxTurns: a.choice.MaxTurns, StallMs: cmp.Or(a.call.Options.StallMs, o.StallMs), PermissionWaitMs: o.PermissionWaitMs, LongestWaitMs: throttle.LongestWaitMs(o),
		Relays:    !a.nested() || at.Terminal != nil || at.Headless && a.workspace.Isolated() && !at.Traits.AnswersWorktrees,
		Continues: a.course.From != nil, Yields: a.yields, Repairs: a.call.Options.Repair > 0,
		Plan: hostabi.StepPlan{Hide: a.grant.hidden},
	}
	if a.structured() && !a.isTurn() {
		task.Plan.Tools = []hostabi.Tool{{Name: permit.SubmitTool, Description: prompts.SubmitTool, Schema: a.run.Schemas.Get(a.call.SchemaID).Portable}}
	}
	return task
}

// briefing is a prompts.Task or a prompts.Turn.
type briefing interface {
	Standing() string
	First() (shared, own string)
}

// brief is what its model is asked to do.
func (a *attempt) brief() briefing {
	w := a.workspace
	brief := prompts.Task{Instructions: w.Localize(a.choice.Instructions), Diff: w.Diff(), Prompt: w.Localize(a.call.Prompt), Earlier: append(w.Left(), w.Remains()...), Structured: a.structured()}
	if !a.shapesSubmit() {
		brief.Schema = a.run.Schemas.Get(a.call.SchemaID).Written
	}
	if !a.isTurn() {
		return brief
	}
	was, is := w.Moved()
	return prompts.Turn{Task: brief, Continues: a.past.copied, Retold: a.past.retold, Was: was, Is: is}
}

func (a *attempt) frame(message store.Message) string {
	return prompts.Frame(message.From, a.workspace.Localize(message.Text))
}

func (a *attempt) sessionSpec(title string, rules []hostabi.Rule) *hostabi.Create {
	run := a.run.Record
	create := &hostabi.Create{
		Title: fmt.Sprintf("[wf:%s] %s", run.RunID, title), RunID: run.RunID,
		Agent: a.choice.Agent, Model: a.choice.Model, Rules: rules, Steps: a.choice.Steps, CacheKey: run.ParentSessionID,
	}
	if a.nested() {
		create.Parent = run.ParentSessionID
	}
	return create
}

// grant is a child's permission rules, and the tools that it is not shown. Most agents of a run have the same.
type grant struct {
	rules  []hostabi.Rule
	hidden []string
}

// grantKey is a permit.Child that can be compared.
type grantKey struct {
	agent, fence, tools string
	submit, neverAsks   bool
}

func listsKey(lists [][]string) string {
	if len(lists) == 0 {
		return ""
	}
	return fmt.Sprintf("%q", lists)
}

func (g *Group) grantFor(c permit.Child) *grant {
	key, dialect := grantKey{c.Agent, c.Fence, listsKey(c.ToolLists), c.Submit, c.NeverAsks}, g.run.At.Dialect
	if g.grants[key] == nil {
		hidden := permit.Hidden(dialect, c)
		if !c.Submit {
			hidden = append(hidden, permit.SubmitTool)
		}
		g.grants[key] = &grant{permit.ForChild(dialect, g.run.Who.Parent, c), hidden}
	}
	return g.grants[key]
}

func (a *attempt) promptFor(p child.Prompt) *hostabi.Prompt {
	prompt, parts := &hostabi.Prompt{Session: p.Session}, []string{p.Text}
	if p.First {
		shared, own := a.brief().First()
		// Other models cache any prefix by themselves. The breakpoint takes the place of the one after the agent's own prompt.
		explicit := strings.Contains(strings.ToLower(a.choice.Model.ID), "claude")
		if explicit && !a.workspace.Isolated() && !a.past.copied && len(shared) >= max(minCachedBytes, len(own)) {
			prompt.Shared = shared
		}
		parts[0] = shared + own
	}
	for _, message := range p.Messages {
		parts = append(parts, a.frame(message))
	}
	prompt.Text = strings.TrimPrefix(strings.Join(parts, "\n\n"), "\n\n")
	return prompt
}
