// Package choose turns what an agent() call asks for into an agent, a model and
// tools that this opencode has.
package choose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Turning a tool list into rules takes more than linear time, on the thread that all runs share.
const (
	maxTools      = 128
	maxToolLength = 200
)

// Setting is what one run chooses from. It reads agent files once.
type Setting struct {
	Disk            disk.Disk
	Options         *options.Options
	Dialect         permit.Dialect
	Parent          *hostabi.Parent
	Directory, Home string

	files  []agentFile
	listed bool
}

// Choice is how one child runs.
type Choice struct {
	Agent        string
	Model        hostabi.Model
	Instructions string     // from an agent file, to go before the prompt
	ToolLists    [][]string // for permit.Child
	Worktree     bool       // its agent file asks for isolation
	NeverAsks    bool
	MaxTurns     int      // 0 for no limit
	Steps        int      // the limit that opencode sets its agent; 0 for none
	Unpriced     bool     // opencode has no prices for the model
	Unmatched    bool     // no model has the name that was asked for, so it is the session's
	Warnings     []string // each says what was chosen in place of what was asked for
}

func (c *Choice) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// Choose resolves a call's options. The agent fails with the error.
func (s *Setting) Choose(o hostabi.AgentOptions) (Choice, error) {
	c := Choice{Agent: s.Parent.Agent, Model: s.Parent.Model}
	if name := strings.TrimSpace(o.AgentType); name != "" {
		file, err := s.chooseAgent(&c, name)
		if err != nil {
			return Choice{}, err
		} else if file != nil {
			c.Instructions, c.ToolLists = file.instructions, slices.Clone(file.toolLists)
			o.Model, o.Effort = cmp.Or(o.Model, file.model), cmp.Or(o.Effort, file.effort)
			c.Worktree, c.NeverAsks, c.MaxTurns = file.worktree && !o.InPlace, file.neverAsks, file.maxTurns
			if len(file.ignored) > 0 {
				c.warn("these fields of the agent file %q are ignored: %s", text.Line(file.stem, 100), text.Line(strings.Join(file.ignored, ", "), 400))
			}
		}
	}
	if o.Narrow {
		c.ToolLists = append(c.ToolLists, o.Tools)
	}
	entries := slices.Concat(c.ToolLists...)
	if len(entries) > maxTools || slices.ContainsFunc(entries, func(entry string) bool { return len(entry) > maxToolLength }) {
		return Choice{}, fmt.Errorf("the tool list is too long: the limit is %d entries of %d characters", maxTools, maxToolLength)
	}
	for _, entry := range entries {
		if near := s.Dialect.Misspelt(entry); near != "" {
			c.warn("the tool list names %q, which is not one of opencode's own tools. Did you mean %q?", text.Line(entry, 60), near)
		}
	}
	if err := s.chooseModel(&c, strings.TrimSpace(o.Model), strings.TrimSpace(o.Effort)); err != nil {
		return Choice{}, err
	}
	if agent := s.agent(c.Agent); agent != nil {
		c.Steps = agent.Steps
	}
	if info := s.info(c.Model.Provider, c.Model.ID); info != nil {
		c.Unpriced = info.Unpriced
	}
	return c, nil
}

const general = "general"

// claudeAgents maps Claude Code's own agent types to opencode's. Its Plan is a
// subagent that only reads, unlike opencode's primary agent plan.
var claudeAgents = map[string]string{"general-purpose": general, "claude": general, "Explore": "explore", "Plan": "explore"}

// chooseAgent sets the opencode agent for an agentType, or returns the agent
// file that defines it. Such a file shapes a child of the session's own agent.
func (s *Setting) chooseAgent(c *Choice, asked string) (*agentFile, error) {
	shown := text.Line(asked, 100)
	_, bare, namespaced := strings.Cut(asked, ":")
	names := []string{asked}
	if namespaced {
		names = append(names, bare)
	}
	for _, name := range names {
		if agent := s.agent(name); agent != nil && agent.ID == name && agent.Mode != "primary" {
			return nil, s.use(c, shown, agent)
		} else if file := s.agentFile(name); file != nil {
			return file, cmp.Or(file.err, s.permitted(cmp.Or(file.name, file.stem), file.stem, name, asked))
		} else if agent := s.agent(cmp.Or(claudeAgents[name], name)); agent != nil && (agent.Mode != "primary" || !namespaced) {
			return nil, s.use(c, shown, agent)
		}
	}
	if !namespaced && claudeAgents[asked] != general && !s.Options.Compat.UnknownAgentGeneral {
		known := s.agentNames()
		return nil, fmt.Errorf("unknown agentType %q.%s Available: %s", shown, text.Suggest(asked, known), cmp.Or(text.Line(strings.Join(known, ", "), 300), "none"))
	}
	if agent := s.agent(general); agent != nil {
		c.warn("agentType %q is not defined here, so it runs as opencode's %q agent", shown, agent.ID)
		return nil, s.use(c, agent.ID, agent)
	}
	c.warn("agentType %q is not defined here, so it runs as the session's agent, %q", shown, c.Agent)
	return nil, nil
}

// use runs the child as an opencode agent, if opencode's own subagent tool would.
func (s *Setting) use(c *Choice, asked string, agent *hostabi.AgentInfo) error {
	if agent.Mode == "primary" {
		return fmt.Errorf("agentType %q is a primary agent, which cannot run as a subagent; leave agentType out to use the session's agent", asked)
	}
	if asked != agent.ID {
		c.warn("agentType %q runs as opencode's %q agent", asked, agent.ID)
	}
	c.Agent = agent.ID
	if agent.Model != nil {
		c.Model = *agent.Model
	}
	return s.permitted(agent.ID)
}

// permitted lets "ask" pass: the launch was the moment to ask.
func (s *Setting) permitted(names ...string) error {
	if verdict, agent, _ := permit.ForNames(permit.Effective(s.Parent), s.Dialect.Subagent, names...); verdict == hostabi.Deny {
		return fmt.Errorf("this session's %s permission denies the agent %q", s.Dialect.Subagent, text.Line(agent, 100))
	}
	return nil
}

// agent finds an opencode agent, in another letter case if it must.
func (s *Setting) agent(id string) *hostabi.AgentInfo {
	var found *hostabi.AgentInfo
	for i := range s.Parent.Agents {
		if agent := &s.Parent.Agents[i]; agent.ID == id || found == nil && strings.EqualFold(agent.ID, id) {
			found = agent
		}
	}
	return found
}

func (s *Setting) agentNames() []string {
	var names []string
	for _, agent := range s.Parent.Agents {
		if agent.Mode != "primary" {
			names = append(names, agent.ID)
		}
	}
	for _, file := range s.files {
		names = append(names, cmp.Or(file.name, file.stem))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
