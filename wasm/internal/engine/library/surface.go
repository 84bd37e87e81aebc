package library

import (
	"path"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/catalog"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/manual"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// surfaceOf is the manual's surface, with the rules and files that stand in for what the host cannot do.
func surfaceOf(at *host.Location, listing catalog.Listing) *hostabi.Surface {
	surface := manual.Surface(&at.Options, listing)
	if !at.Traits.ShapesTools {
		surface.Rules = append(surface.Rules, hostabi.Rule{Action: permit.SubmitTool, Resource: "*", Effect: hostabi.Deny})
	}
	if !at.Traits.ForcesPrompts {
		surface.Rules = append(surface.Rules, access.ForcingRule, access.ShowingRule)
	}
	if !at.Traits.TakesSkills {
		for i, skill := range surface.Skills {
			surface.Skills[i].Path = writeSkill(at, skill)
		}
	}
	return &surface
}

// writeSkill gives the skill's file, or "". Without it there is no skill, and the command still gives the same text.
func writeSkill(at *host.Location, skill hostabi.Skill) string {
	file := at.Store.Skill(skill.Name)
	content := "---\nname: " + skill.Name + "\ndescription: " + store.JSON(skill.Description) + "\n---\n" + skill.Content
	// The path is in every system prompt, so another one would cost each chat its prompt cache.
	for _, known := range slices.DeleteFunc([]string{at.Process.Boot.Skill, file}, func(name string) bool { return name == "" }) {
		if stored, _ := at.Disk.Read(known, hostabi.MaxScriptBytes); string(stored) == content {
			return known
		}
	}
	if err := at.Disk.Mkdir(path.Dir(file)); err != nil {
		return ""
	}
	if err := at.Disk.Write(file, []byte(content)); err != nil {
		return ""
	}
	return file
}
