package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/catalog"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// offered is one file in the JSON of weft list. One that does not run by name has an error, and no name or meta.
type offered struct {
	Name   *string `json:"name"` // with its namespace, in place of the meta's
	Origin string  `json:"origin"`
	Path   *string `json:"path"`
	*hostabi.Meta
	Warning string `json:"warning,omitempty"`
	Error   string `json:"error,omitempty"`
}

func defineList(c *Command, flags *pflag.FlagSet) func([]string) error {
	jsonFlag(flags)
	return func(operands []string) error {
		if len(operands) > 0 {
			return misuse("weft list takes no argument, but got %q", text.Line(operands[0], 60))
		}
		c.catalog().Scan(func(listing catalog.Listing) {
			if c.json {
				c.printJSON(offers(listing))
			} else {
				c.print(c.workflows(listing))
			}
			c.exit(exitOK)
		})
		return nil
	}
}

func offers(listing catalog.Listing) (all []offered) {
	for _, w := range listing.Workflows {
		entry := offered{Name: &w.Name, Origin: w.Origin, Meta: &w.Meta, Warning: w.Clash()}
		if w.Path != "" {
			entry.Path = &w.Path
		}
		all = append(all, entry)
	}
	for _, file := range listing.Skipped {
		all = append(all, offered{Origin: file.Origin, Path: &file.Path, Error: file.Reason})
	}
	return all
}

func (c *Command) workflows(listing catalog.Listing) string {
	var blocks []string
	for _, w := range listing.Workflows {
		blocks = append(blocks, c.workflow(w))
	}
	if len(listing.Skipped) > 0 {
		block := c.out.paint(yellow, "Not registered") + "\n"
		for _, file := range listing.Skipped {
			block += c.out.paint(plain, fmt.Sprintf("  %s: %s\n", c.nearPath(file.Path), text.Line(file.Reason, text.ReasonWidth)))
		}
		blocks = append(blocks, block)
	}
	return strings.Join(blocks, "\n")
}

func (c *Command) workflow(w catalog.Workflow) string {
	from := text.Line(w.Origin, text.NameWidth)
	if w.Path != "" {
		from += ", " + c.nearPath(w.Path)
	}
	lines := []string{text.Line(w.Meta.Description, text.ReasonWidth)}
	// A bundled workflow's whenToUse only repeats its args.
	if when := text.Line(w.Meta.WhenToUse, 1000); when != "" && w.Path != "" {
		lines = append(lines, when)
	}
	if w.Meta.ArgsUsage != "" {
		lines = append(lines, "args: "+strings.ReplaceAll(w.Meta.ArgsUsage, "\n", "\n  "))
	}
	out := c.out.paint(bold, w.Name) + " " + c.out.paint(dim, "("+from+")") + "\n" + c.out.paint(plain, indent("  ", strings.Join(lines, "\n")))
	if clash := w.Clash(); clash != "" {
		out += "  " + c.out.paint(yellow, text.Line(clash, 1000)) + "\n"
	}
	return out
}

// nearPath gives a path as one line, from the current folder if it is in there.
func (c *Command) nearPath(file string) string {
	return text.Line(strings.TrimPrefix(file, c.term.Directory+"/"), 1000)
}
