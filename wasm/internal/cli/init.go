package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/wasm/internal/catalog"
	words "github.com/opencode-weft/weft/wasm/internal/shell"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// creation is the JSON of weft init.
type creation struct {
	Name    string   `json:"name,omitempty"`
	File    string   `json:"file,omitempty"`
	Types   string   `json:"types"`
	Written []string `json:"written"`
	Next    []string `json:"next"`
	Notes   []string `json:"notes"`
}

func defineInit(c *Command, flags *pflag.FlagSet) func([]string) error {
	personal := flags.Bool("personal", false, "write to your own folder of workflows, not the project's")
	onlyTypes := flags.Bool("types", false, "write only weft.d.ts, in place of another version's")
	jsonFlag(flags)
	return func(operands []string) error {
		scope := catalog.Project
		if *personal {
			scope = catalog.Personal
		}
		if *onlyTypes && len(operands) > 0 {
			return misuse("--types takes no NAME, but got %q", text.Line(operands[0], 60))
		} else if *onlyTypes {
			c.created(c.catalog().WriteTypes(scope))
			return nil
		}
		name, err := one(operands, "NAME")
		if err == nil {
			c.catalog().Create(name, scope, c.created)
		}
		return err
	}
}

func (c *Command) created(made catalog.Created, err error) {
	if errors.As(err, new(catalog.NameError)) {
		err = usageError{err}
	}
	if err != nil {
		c.fail(err)
		return
	}
	short := func(file string) string { return strings.TrimPrefix(file, c.term.Directory+"/") }
	out := creation{Name: made.Name, File: made.Script, Types: made.Types, Written: []string{}, Next: []string{}, Notes: append([]string{}, made.Notes...)}
	if made.Script != "" {
		out.Written = append(out.Written, made.Script)
		out.Next = []string{"weft check " + words.Argument(short(made.Script)), "weft dry-run " + made.Name, "weft run " + made.Name}
	}
	if made.WroteTypes {
		out.Written = append(out.Written, made.Types)
	}
	for _, note := range out.Notes {
		c.warn("weft: " + note + "\n")
	}
	if c.json {
		c.printJSON(out)
		c.exit(exitOK)
		return
	}
	var page strings.Builder
	for _, file := range out.Written {
		fmt.Fprintf(&page, "Wrote %s\n", c.out.paint(bold, short(file)))
	}
	if len(out.Written) == 0 {
		fmt.Fprintf(&page, "%s is up to date\n", c.out.paint(bold, short(made.Types)))
	}
	if made.Script == "" {
		page.WriteString("\nBegin each script in that folder with:\n  /// <reference path=\"./weft.d.ts\" />\n")
	} else {
		page.WriteString("\nNext:\n" + c.out.paint(plain, indent("  ", strings.Join(out.Next, "\n"))))
	}
	c.print(page.String())
	c.exit(exitOK)
}
