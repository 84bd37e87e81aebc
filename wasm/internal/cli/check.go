package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// verdict is one file's entry in the JSON of weft check.
type verdict struct {
	File        string        `json:"file"`
	OK          bool          `json:"ok"`
	Meta        *hostabi.Meta `json:"meta"`
	Diagnostics []diagnostic  `json:"diagnostics"`
}

type diagnostic struct {
	Severity string `json:"severity"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Message  string `json:"message"`
}

type checker struct {
	*Command
	*reader
	files    []string
	verdicts []verdict
}

func defineCheck(c *Command, flags *pflag.FlagSet) func([]string) error {
	jsonFlag(flags)
	return func(files []string) error {
		if len(files) == 0 {
			return misuse("FILE is missing")
		}
		k := &checker{Command: c, reader: c.newReader(c.settings()), files: files}
		k.checkRest()
		return nil
	}
}

func (k *checker) checkRest() {
	for len(k.verdicts) < len(k.files) {
		source, err := k.readScript(k.files[len(k.verdicts)])
		if err != nil {
			k.record(nil, err)
			continue
		}
		k.inspect(hostabi.Inspect{Source: source, Lint: true}, func(found *hostabi.Inspection, err error) {
			k.record(found, err)
			k.checkRest()
		})
		return
	}
	k.sandbox.Close()
	k.finish()
}

func (k *checker) record(found *hostabi.Inspection, err error) {
	if err != nil {
		found = &hostabi.Inspection{Problems: []hostabi.Problem{{Message: err.Error()}}}
	}
	v := verdict{File: k.files[len(k.verdicts)], OK: true, Meta: found.Meta, Diagnostics: []diagnostic{}}
	var out strings.Builder
	for _, p := range found.Problems {
		// A problem with the whole file stands at its start.
		d := diagnostic{severityOf(p), max(p.Line, 1), max(p.Column, 1), p.Message}
		v.OK = v.OK && p.Warning
		if p.Fix != "" {
			d.Message += "\nFix: " + p.Fix
		}
		v.Diagnostics = append(v.Diagnostics, d)
		p.File = v.File
		out.WriteString(k.describe(p, d.Severity))
	}
	k.verdicts = append(k.verdicts, v)
	if v.OK && v.Meta != nil {
		note := text.Line(v.Meta.Name, 80)
		if len(v.Diagnostics) > 0 {
			note += ", " + text.Count(len(v.Diagnostics), "warning")
		}
		fmt.Fprintf(&out, "%s: %s (%s)\n", k.out.paint(bold, v.File), k.out.paint(green, "ok"), note)
	}
	if !k.json {
		k.print(out.String())
	}
}

// describe gives a problem in the form that editors and CI systems recognize.
func (c *Command) describe(p hostabi.Problem, severity string) string {
	colour := red
	if p.Warning {
		colour = yellow
	}
	message := strings.TrimPrefix(p.Message, p.File+": ")
	out := c.out.paint(bold, text.Place(p)) + ": " + c.out.paint(colour, severity) + ": " + c.out.paint(plain, message) + "\n"
	if p.Excerpt != "" {
		out += c.out.paint(plain, indent("  ", p.Excerpt))
	}
	if p.Fix != "" {
		out += c.out.paint(plain, indent("  ", "Fix: "+p.Fix))
	}
	return out
}

func (k *checker) finish() {
	bad := len(slices.DeleteFunc(slices.Clone(k.verdicts), func(v verdict) bool { return v.OK }))
	if k.json {
		k.printJSON(k.verdicts)
	} else if len(k.files) > 1 {
		k.print(fmt.Sprintf("\n%s checked, %d with errors\n", text.Count(len(k.files), "file"), bad))
	}
	k.exit(min(bad, exitFailed))
}
