package choose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// families are Claude Code's model aliases.
var families = []string{"sonnet", "opus", "haiku", "fable"}

// chooseModel applies the options model and effort to the model that c starts with.
func (s *Setting) chooseModel(c *Choice, asked, effort string) error {
	name, variant, _ := strings.Cut(asked, "#")
	if name != "" {
		if err := s.resolve(c, name); err != nil {
			return err
		}
	}
	switch {
	case variant != "":
		s.setVariant(c, "variant", variant)
		if effort != "" && effort != variant {
			c.warn("effort %q is ignored, because model %q names its own variant", text.Line(effort, 40), text.Line(asked, 100))
		}
	case effort != "":
		s.setVariant(c, "effort", effort)
	}
	return nil
}

func (s *Setting) resolve(c *Choice, name string) error {
	shown := text.Line(name, 100)
	// Claude Code marks a context size as in "sonnet[1m]".
	key, _, _ := strings.Cut(strings.ToLower(name), "[")
	switch ref := s.Options.Models[key]; {
	case ref != "":
		return s.useMapped(c, key, ref)
	case key == "inherit" || key == "default":
		c.Model = s.Parent.Model
		return nil
	case s.has(name):
		return s.useRef(c, name)
	case name == s.Parent.Model.ID:
		c.Model = s.Parent.Model
		return nil
	case s.info(s.Parent.Model.Provider, name) != nil: // a router's ids have slashes too
		return s.useRef(c, s.Parent.Model.Provider+"/"+name)
	case strings.Contains(name, "/"):
		return s.useRef(c, name)
	case dateOf(key) != "" && s.useBest(c, func(id string) bool { return sameRelease(id, key) && dateOf(id) == dateOf(key) }):
		return nil
	case !slices.Contains(families, key) && s.useBest(c, func(id string) bool { return sameRelease(id, key) }):
		return nil
	}
	for _, family := range families {
		if !hasWords(key, family) {
			continue
		}
		if ref := s.Options.Models[family]; ref != "" {
			if err := s.useMapped(c, family, ref); err != nil {
				return err
			}
		} else if !s.useBest(c, func(id string) bool { return hasWords(id, family) }) {
			break
		}
		if key != family {
			c.warn("model %q is not available, so its agents run on %s", shown, c.Model)
		}
		return nil
	}
	c.Model, c.Unmatched = s.Parent.Model, true
	c.warn("model %q matches no model of the provider %q, so its agents run on the session's model, %s; the option models can map it to another",
		shown, c.Model.Provider, c.Model)
	return nil
}

func (s *Setting) useMapped(c *Choice, alias, ref string) error {
	ref, variant, _ := strings.Cut(ref, "#")
	if err := s.useRef(c, ref); err != nil {
		return fmt.Errorf("the option models maps %q to an %w", alias, err)
	}
	if variant != "" {
		s.setVariant(c, "variant", variant)
	}
	return nil
}

// useRef takes provider/model as it is written. Nothing stands in for it, since
// another provider means another bill.
func (s *Setting) useRef(c *Choice, ref string) error {
	if len(s.Parent.Models) > 0 && !s.has(ref) {
		var known []string
		for _, m := range s.Parent.Models {
			known = append(known, m.Provider+"/"+m.ID)
		}
		return fmt.Errorf("unknown model %q: this opencode does not offer it.%s", text.Line(ref, 100), text.Suggest(ref, known))
	}
	provider, id, _ := strings.Cut(ref, "/")
	c.Model = hostabi.Model{Provider: provider, ID: id}
	return nil
}

func (s *Setting) has(ref string) bool {
	provider, id, _ := strings.Cut(ref, "/")
	return s.info(provider, id) != nil
}

func (s *Setting) info(provider, id string) *hostabi.ModelInfo {
	for i := range s.Parent.Models {
		if m := &s.Parent.Models[i]; m.Provider == provider && m.ID == id {
			return m
		}
	}
	return nil
}

// useBest takes a model of the session's provider that fits: the session's own,
// else the highest version, as near to the session's region as it is offered, under its plainest name.
func (s *Setting) useBest(c *Choice, fits func(id string) bool) bool {
	session := s.Parent.Model
	if fits(session.ID) {
		c.Model = session
		return true
	}
	var ids []string
	for _, m := range s.Parent.Models {
		if m.Provider == session.Provider && fits(m.ID) && nearness(m.ID, session.ID) > 0 {
			ids = append(ids, m.ID)
		}
	}
	if len(ids) == 0 {
		return false
	}
	c.Model = hostabi.Model{Provider: session.Provider, ID: slices.MaxFunc(ids, func(a, b string) int {
		return cmp.Or(slices.Compare(version(a), version(b)), nearness(a, session.ID)-nearness(b, session.ID), len(b)-len(a), strings.Compare(a, b))
	})}
	return true
}

func (s *Setting) setVariant(c *Choice, option, asked string) {
	var variants []string
	if info := s.info(c.Model.Provider, c.Model.ID); info != nil {
		variants = info.Variants
	}
	if at := slices.IndexFunc(variants, func(v string) bool { return strings.EqualFold(v, asked) }); at >= 0 {
		c.Model.Variant = variants[at]
	} else if asked == "default" {
		c.Model.Variant = ""
	} else {
		c.warn("%s %q is ignored: the model has no such variant (it has %s), so its agents run on %s",
			option, text.Line(asked, 40), cmp.Or(strings.Join(variants, ", "), "none"), c.Model)
	}
}
