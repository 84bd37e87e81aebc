package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// unreadable is the status of a run whose record is damaged or too new.
const unreadable hostabi.RunStatus = "unreadable"

// listed is one run in the JSON of weft runs.
type listed struct {
	hostabi.RunView
	DryRun        bool   `json:"dryRun"`
	Error         string `json:"error,omitempty"`
	TranscriptDir string `json:"transcriptDir"`
}

func defineRuns(c *Command, flags *pflag.FlagSet) func([]string) error {
	dataDir := dataDirFlag(flags)
	jsonFlag(flags)
	return func(operands []string) error {
		if len(operands) > 0 {
			return misuse("weft runs takes no argument, but got %q; weft report shows one run", text.Line(operands[0], 60))
		}
		s, err := c.store(*dataDir)
		if err != nil {
			return err
		}
		entries, err := s.List("")
		if err != nil {
			return err
		}
		runs := []listed{}
		for entry := range entries {
			runs = append(runs, list(entry))
		}
		switch {
		case c.json:
			c.printJSON(runs)
		case len(runs) == 0:
			c.print(c.out.paint(plain, "No runs in "+s.Root+"\n"))
		default:
			c.print(c.table(runs) + c.questions(runs))
		}
		c.exit(exitOK)
		return nil
	}
}

func list(entry store.Entry) listed {
	row := listed{TranscriptDir: entry.Dir.Path}
	if entry.Err != nil {
		row.RunView = hostabi.RunView{RunID: entry.ID, Status: unreadable, Phases: []hostabi.PhaseView{}}
		row.Error = entry.Err.Error()
		return row
	}
	row.RunView, row.DryRun, row.Error = entry.Run.RunView, entry.Run.DryRun, entry.Run.Error
	// Until a run has ended, its feed is ahead of its record.
	if row.Status.Active() || row.Status == hostabi.RunInterrupted {
		if feed, err := view.Load(entry.Dir, entry.Run); err == nil {
			row.RunView = feed.Run
		}
	}
	row.RunID = entry.ID
	return row
}

// table puts the name last, so that the other columns line up whatever its script.
func (c *Command) table(runs []listed) string {
	rows := [][]string{{"RUN", "STATUS", "STARTED (UTC)", "TIME", "AGENTS", "ERRANDS", "TOKENS", "COST", "NAME"}}
	for _, run := range runs {
		rows = append(rows, c.cells(run))
	}
	if !slices.ContainsFunc(runs, func(run listed) bool { return run.Errands.Total > 0 }) {
		column := slices.Index(rows[0], "ERRANDS")
		for n := range rows {
			rows[n] = slices.Delete(rows[n], column, column+1)
		}
	}
	widths := make([]int, len(rows[0])-1)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], len(row[i]))
		}
	}
	var out strings.Builder
	for n, row := range rows {
		for i, cell := range row {
			colour := plain
			if n == 0 {
				colour = dim
			} else if i == 1 {
				colour = statusColour(runs[n-1].Status)
			}
			out.WriteString(c.out.paint(colour, cell))
			if i < len(widths) {
				out.WriteString(strings.Repeat(" ", widths[i]-len(cell)+2))
			}
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func completed(c hostabi.Counts) string { return fmt.Sprintf("%d/%d", c.Completed, c.Total) }

// questions lists what the runs wait to hear from their users.
func (c *Command) questions(runs []listed) (out string) {
	for _, run := range runs {
		for _, q := range view.Questions(&run.RunView) {
			out += "\n" + c.out.paint(yellow, run.RunID+" asks: "+text.Line(q.Text, text.ReasonWidth)) + "\n"
			if choices := view.Choices(q); choices != "" {
				out += c.out.paint(plain, indent("  ", choices))
			}
			out += c.out.paint(plain, indent("  ", "Answer in its session with "+view.AnswerCommand(&run.RunView, q)))
		}
	}
	return out
}

func (c *Command) cells(run listed) []string {
	if run.Status == unreadable {
		return []string{run.RunID, string(unreadable), "-", "-", "-", "-", "-", "-", text.Line(run.Error, 1000)}
	}
	cost, elapsed := view.Cost(run.Spend.Cost), "-"
	if run.DryRun {
		cost = "dry run"
	}
	if run.EndedAt != 0 || run.Status.Active() {
		elapsed = view.Elapsed(run.StartedAt, run.EndedAt, c.now)
	}
	return []string{
		run.RunID, text.Line(string(run.Status), 20), view.Date(run.StartedAt), elapsed,
		completed(run.Agents), completed(run.Errands), view.Tokens(run.Spend.Tokens), cost, cmp.Or(text.Line(run.Name, 60), "-"),
	}
}
