package choose

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const giveKey = "Log in with `opencode auth login`, or set the provider's key"

// Start checks the agent of a session that no model has answered in, and gives it its model: the one that is asked
// for, else its agent's, else its own. Unlike a call's, a name that cannot be had as it is written is an error.
func Start(parent *hostabi.Parent, o *options.Options, asked string) error {
	s := &Setting{Options: o, Parent: parent}
	agent := s.agent(parent.Agent)
	if agent == nil || agent.ID != parent.Agent {
		var known []string
		for _, a := range parent.Agents {
			known = append(known, a.ID)
		}
		return fmt.Errorf("opencode has no agent %q.%s", text.Line(parent.Agent, 100), text.Suggest(parent.Agent, known))
	}
	if len(parent.Models) == 0 {
		return errors.New("opencode offers no model, since no provider has a key. " + giveKey)
	}
	parent.Model = *cmp.Or(agent.Model, &parent.Model)
	name := cmp.Or(strings.TrimSpace(asked), parent.Model.String())
	if name == "" {
		return errors.New("opencode has no default model; name one with --model")
	}
	ref, _, _ := strings.Cut(name, "#")
	var c Choice
	err := s.chooseModel(&c, name, "")
	switch provider, _, isRef := strings.Cut(ref, "/"); {
	case err != nil && isRef && !slices.ContainsFunc(parent.Models, func(m hostabi.ModelInfo) bool { return m.Provider == provider }):
		return fmt.Errorf("the model %q cannot be used: opencode has no key for the provider %q, or does not know it. %s",
			text.Line(ref, 100), text.Line(provider, 100), giveKey)
	case err != nil:
		return err
	case c.Unmatched || !s.has(c.Model.Provider+"/"+c.Model.ID):
		return fmt.Errorf("unknown model %q: give it as provider/model, which `opencode models` lists", text.Line(ref, 100))
	case len(c.Warnings) > 0 && asked != "":
		return fmt.Errorf("the model %q cannot be used: opencode has only %s", text.Line(name, 100), s.describe(c.Model))
	}
	parent.Model = c.Model
	return nil
}

func (s *Setting) describe(model hostabi.Model) string {
	if variants := s.info(model.Provider, model.ID).Variants; len(variants) > 0 {
		return fmt.Sprintf("%s/%s, with the variants %s", model.Provider, model.ID, strings.Join(variants, ", "))
	}
	return model.String()
}
