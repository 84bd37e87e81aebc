package cli

import (
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/engine/amend"
	sh "github.com/opencode-weft/weft/wasm/internal/shell"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// defineAmend is diff, apply and undo.
func defineAmend(c *Command, flags *pflag.FlagSet) func([]string) error {
	request := amend.Request{Verb: c.verb.name}
	if request.Verb != amend.Undo {
		flags.StringVar(&request.Agent, "agent", "", "the agent `A`, by its index or label")
	}
	dataDir := dataDirFlag(flags)
	jsonFlag(flags)
	request.Spell = func(verb, runID, agent string) string {
		command := "weft " + verb + " " + runID
		if agent != "" {
			command += " --agent " + agent
		}
		if *dataDir != "" {
			command += " --data-dir " + sh.Quote([]string{*dataDir})
		}
		return command
	}
	return func(operands []string) error {
		id, err := one(operands, "RUN_ID")
		if err != nil {
			return err
		} else if request.Verb == amend.Apply && request.Agent == "" {
			return misuse("--agent is missing: give the index or label of the agent whose worktree was kept")
		}
		s, found, err := c.findRun(*dataDir, id)
		if err != nil {
			return err
		}
		request.Run = changes.Run{Dir: found.Dir, Record: found.Run}
		c.next = amend.Start(c.host, &c.boot, c.now, s, request, c.amended)
		return nil
	}
}

// patched is the JSON of weft diff. A patch that is not UTF-8 comes in both forms.
type patched struct {
	amend.Result
	Patch string `json:"patch"`
	Exact []byte `json:"patchBase64,omitempty"`
}

func (c *Command) amended(r amend.Result) {
	isDiff := c.verb.name == amend.Diff
	switch {
	case c.json && isDiff && utf8.Valid(r.Patch):
		c.printJSON(patched{r, string(r.Patch), nil})
	case c.json && isDiff:
		c.printJSON(patched{r, string(r.Patch), r.Patch})
	case c.json:
		c.printJSON(r)
	case r.Error != "":
	case !isDiff:
		c.print(c.out.paint(plain, r.Summary+"\n"))
	case len(r.Patch) == 0:
		c.warn("weft: " + r.Summary + "\n")
	case c.term.StdoutTTY:
		c.print(c.paintPatch(r.Patch))
	default:
		c.host.Emit(hostabi.Effect{Print: &hostabi.Print{Data: r.Patch}})
	}
	code := exitOK
	if r.Error != "" {
		c.warn("weft: " + r.Error + "\n")
		code = exitFailed
	}
	for _, note := range r.Notes {
		c.warn("weft: " + note + "\n")
	}
	c.exit(code)
}

var patchColours = map[hostabi.LineStyle]string{
	hostabi.LinePlain: plain, hostabi.LineHeading: bold, hostabi.LineHunk: dim, hostabi.LineAdded: green, hostabi.LineRemoved: red,
}

func (c *Command) paintPatch(patch []byte) string {
	var out strings.Builder
	for _, line := range view.PatchLines(patch) {
		out.WriteString(c.out.paint(patchColours[line.Style], line.Text) + "\n")
	}
	return out.String()
}
