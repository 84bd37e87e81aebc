// Package manual holds all text that teaches the parent model to use Weft.
package manual

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/catalog"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

var (
	//go:embed workflow.md
	description string
	//go:embed authoring.md
	authoring string
)

const authoringName = "workflow-authoring"

// Surface gives the tools, commands and skill of a location.
func Surface(o *options.Options, l catalog.Listing) hostabi.Surface {
	if o.Disabled {
		return hostabi.Surface{}
	}
	surface := hostabi.Surface{
		Tools: []hostabi.Tool{{Name: "workflow", Description: describe(o, l), Schema: launchSchema, Accepts: launchAccepts}, controlTool, submitTool},
		Commands: []hostabi.Command{
			{Name: "workflows", Description: "List this session's workflow runs (all: the project's), show one, or stop, pause, resume, restart, msg, save, diff or undo it"},
			{Name: authoringName, Description: "Load the reference for writing workflow scripts"},
		},
		Skills: []hostabi.Skill{{
			Name:        authoringName,
			Description: "Reference for workflow scripts: every global and option, resume, worktrees and patterns. Load it before writing more than a simple fan-out.",
			Content:     offered(authoring, o),
		}},
		DataDir: o.DataDir,
	}
	if o.Compat.Tools {
		surface.Tools = append(surface.Tools, drawersTools...)
	}
	for _, w := range l.Workflows {
		surface.Commands = append(surface.Commands, hostabi.Command{Name: w.Name, Description: summary(w) + argsNote(w, shapeOf(w))})
	}
	return surface
}

// offered drops what a page has between [access] and [/access] if scripts have no access, and the marks either way.
func offered(page string, o *options.Options) string {
	var out strings.Builder
	for page != "" {
		var always, marked string
		always, page, _ = strings.Cut(page, "[access]")
		marked, page, _ = strings.Cut(page, "[/access]")
		out.WriteString(always)
		if o.ScriptAccess {
			out.WriteString(marked)
		}
	}
	return out.String()
}

func describe(o *options.Options, l catalog.Listing) string {
	var out strings.Builder
	out.WriteString(offered(description, o))
	if under := options.Guidelines[o.SizeGuideline]; under > 0 {
		fmt.Fprintf(&out, "\nSize guideline: %s. Aim for fewer than %d agents unless the user asks for more.\n", o.SizeGuideline, under)
	} else {
		fmt.Fprintf(&out, "\nSize guideline: %s. Use as many agents as the task needs.\n", o.SizeGuideline)
	}
	if len(l.Workflows) > 0 {
		out.WriteString("\nSaved workflows, run by name:\n")
	}
	for _, w := range l.Workflows {
		fmt.Fprintf(&out, "- %s (%s): %s%s\n", w.Name, w.Origin, summary(w), argsNote(w, schemaOf(w, maxListedSchema)))
	}
	return strings.TrimSpace(out.String())
}

// summary is one line, so that a file cannot add entries or sections to a description.
func summary(w catalog.Workflow) string {
	line := text.Line(w.Meta.Description, 500)
	if when := text.Line(w.Meta.WhenToUse, 1000); when != "" {
		return line + " | " + when
	}
	return line
}

// How long a schema may be in every request, and in a command's prompt. Past that its shape stands for it.
const (
	maxListedSchema  = 2000
	maxInvokedSchema = 16000
)

// argsNote follows a summary. A bundled workflow, which every request lists, names its args more shortly in whenToUse.
func argsNote(w catalog.Workflow, args string) string {
	if args == "" || w.Path == "" && w.Origin == catalog.Bundled {
		return ""
	}
	return " | args: " + args
}

func shapeOf(w catalog.Workflow) string { return text.Line(text.FirstLine(w.Meta.ArgsUsage), 1000) }

// schemaOf gives one line, or "" for a workflow without an argsSchema.
func schemaOf(w catalog.Workflow, limit int) string {
	if schema := string(w.Meta.ArgsSchema); schema != "" && len(schema) <= limit {
		return "JSON Schema " + text.Line(schema, limit)
	}
	return shapeOf(w)
}

// Invoke gives the prompt for a saved workflow's command and the rest of its line.
func Invoke(w catalog.Workflow, line string) string {
	prompt := fmt.Sprintf("Run the saved workflow %s: call the workflow tool with name %s, then end your turn.\n\nIts description: %s\n\n",
		w.Name, strconv.Quote(w.Name), summary(w))
	line = strings.TrimSpace(line)
	schema := schemaOf(w, maxInvokedSchema)
	if schema != "" {
		prompt += "Its args: " + schema + "\n\n"
	}
	switch {
	case line == "" && schema != "":
		return prompt + "I gave no input, so leave args out. If the schema requires some, take them from our conversation or ask me."
	case line == "":
		return prompt + "I gave no input, so leave args out. If the description says that input is needed, take it from our conversation or ask me."
	case schema != "":
		return prompt + "My input follows. Shape it into args that fit the schema, and leave out what I did not give. " +
			"If something that it requires is missing, ask me.\n\n" + line
	}
	return prompt + "My input follows. If the description asks for structured args, shape the input into that JSON value; " +
		"otherwise pass it unchanged as the string args.\n\n" + line
}

// Resume gives the prompt that has the model resume a run for the user.
func Resume(runID string) string {
	return fmt.Sprintf("Resume the workflow run: call the workflow tool with only resumeFromRunId %q, then end your turn.", runID)
}

// Authoring gives the prompt for /workflow-authoring and the rest of its line.
func Authoring(o *options.Options, line string) string {
	page := offered(authoring, o)
	line = strings.TrimSpace(line)
	if line == "" {
		return page + "\n---\n\nKeep this reference in mind and ask me what the workflow should do. Launch nothing yet."
	}
	return page + "\n---\n\nUse this reference for my request:\n\n" + line
}
