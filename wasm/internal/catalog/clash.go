package catalog

import (
	"fmt"
	"slices"
	"strings"
)

// No plugin call lists the commands that opencode has without Weft's, so these are those of 2.2.5 and 1.19.5.
var (
	serverCommands = []string{"init", "review"}
	tuiCommands    = strings.Fields(`agents btw cd clear compact connect continue copy debug diff editor exit export fork help
		mcps models new open plugins quit redo reload rename restart resume sessions settings skills stats status terminal
		themes timeline undo update usage variants worktrees`)
)

// Clash says which of opencode's own commands has the workflow's name, or gives "".
func (w Workflow) Clash() string {
	switch {
	case slices.Contains(serverCommands, w.Name):
		return fmt.Sprintf("The workflow %s hides opencode's own /%s; give it another name to keep both.", w.Path, w.Name)
	case slices.Contains(tuiCommands, w.Name):
		return fmt.Sprintf("The workflow %s and /%s of opencode's TUI hide one another; give it another name to keep both.", w.Path, w.Name)
	}
	return ""
}
