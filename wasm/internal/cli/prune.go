package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/wasm/internal/engine/prune"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const (
	defaultDays = 30
	mostDays    = 36_500
)

func definePrune(c *Command, flags *pflag.FlagSet) func([]string) error {
	var request prune.Request
	days := flags.String("older-than", "", fmt.Sprintf("remove runs that ended more than `DAYS` ago, or with 0 at any time (default %d)", defaultDays))
	flags.BoolVar(&request.DryRun, "dry-run", false, "say what would be removed, and remove nothing")
	flags.BoolVar(&request.Force, "force", false, "also remove worktrees with unmerged edits, which are then lost")
	dataDir := dataDirFlag(flags)
	jsonFlag(flags)
	return func(operands []string) error {
		if len(operands) > 0 {
			return misuse("weft prune takes no argument, but got %q; it goes by age, which --older-than gives", text.Line(operands[0], 60))
		}
		s, err := c.store(*dataDir)
		if err != nil {
			return err
		}
		request.Days = float64(cmp.Or(c.quietSettings().KeepDays, defaultDays))
		if *days != "" {
			request.Days, err = strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(*days), "d"), 64)
		}
		if valid := request.Days >= 0 && request.Days <= mostDays; err != nil || !valid {
			return misuse("--older-than must be a number of days from 0 to %d, not %q", mostDays, text.Line(*days, 60))
		}
		c.next = prune.Start(c.host, &c.boot, c.now, s, request, func(r prune.Result) { c.pruned(r, s.Root) })
		return nil
	}
}

func (c *Command) pruned(r prune.Result, root string) {
	if c.json {
		c.printJSON(r)
	} else {
		c.print(c.removed(r, root) + c.kept(r))
	}
	if r.Error != "" {
		c.warn(indent("weft: ", r.Error))
		c.exit(exitFailed)
	} else {
		c.exit(exitOK)
	}
}

func (c *Command) removed(r prune.Result, root string) string {
	if len(r.Removed) == 0 {
		return c.out.paint(plain, "Nothing to remove in "+root+"\n")
	}
	var out strings.Builder
	var runs, worktrees, sessions int
	var refs []string
	for _, line := range r.Removed {
		runs, worktrees, sessions, refs = runs+len(line.RunIDs), worktrees+len(line.Worktrees), sessions+line.Sessions, append(refs, line.Refs...)
		out.WriteString(c.prunedLine(line, size(line.Bytes), red))
	}
	did, frees := "Removed", "freed"
	if r.DryRun {
		did, frees = "Would remove", "would free"
	}
	summary := fmt.Sprintf("%s %s and %s, which %s about %s:", did, text.Count(runs, "run"), text.Count(worktrees, "worktree"), frees, size(r.Bytes))
	var notes string
	if sessions > 0 {
		notes += fmt.Sprintf("opencode then removes %s, at its next start in their project.\n", text.Count(sessions, "child session"))
	}
	if len(refs) > 0 {
		notes += "These refs stay, as they may be all that holds a commit. `git update-ref -d REF` deletes one.\n" + indent("  ", strings.Join(refs, "\n"))
	}
	return c.out.paint(bold, summary) + "\n" + out.String() + c.out.paint(plain, notes)
}

func (c *Command) kept(r prune.Result) string {
	var out, notes string
	var recent, others int
	for _, line := range r.Kept {
		if line.Detail == "" {
			recent += len(line.RunIDs)
			continue
		}
		others += len(line.RunIDs)
		out += c.prunedLine(line, line.Reason, yellow)
		if line.Reason == prune.Unmerged {
			notes = "weft diff RUN_ID --agent A shows a worktree's edits, weft apply merges them, and --force discards them.\n"
		}
	}
	if others > 0 {
		out = "\n" + c.out.paint(bold, "Keeping "+text.Count(others, "run")+":") + "\n" + out + notes
	}
	if recent > 0 {
		out += fmt.Sprintf("\nKeeping %s as too recent for --older-than %g.\n", text.Count(recent, "run"), r.Days)
	}
	return out
}

// prunedLine shows a line of runs by its newest.
func (c *Command) prunedLine(line prune.Line, fact, colour string) string {
	newest, name := len(line.RunIDs)-1, "(no record)"
	if line.Directory != "" {
		name = cmp.Or(text.Line(line.Name, 60), "-") + " in " + text.Line(line.Directory, 300)
	}
	out := c.out.paint(plain, fmt.Sprintf("  %s  %s  %10s  %s\n", line.RunIDs[newest], view.Date(line.EndedAt), fact, name))
	if newest > 0 {
		out += c.out.paint(dim, "    with the runs that it resumed: "+text.List(line.RunIDs[:newest])) + "\n"
	}
	if line.Detail != "" {
		out += c.out.paint(colour, strings.TrimSuffix(indent("    ", line.Detail), "\n")) + "\n"
	}
	return out
}

func size(bytes int64) string {
	amount, units := float64(bytes), []string{"kB", "MB", "GB", "TB"}
	for amount /= 1000; amount >= 999.95 && len(units) > 1; amount /= 1000 {
		units = units[1:]
	}
	return fmt.Sprintf("%.1f %s", amount, units[0])
}
