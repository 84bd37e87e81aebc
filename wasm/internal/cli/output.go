package cli

import (
	"errors"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// A palette is whether to colour.
type palette bool

// SGR codes.
const (
	plain  = ""
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

// paint cleans s for a terminal and colours it. All text from scripts and files passes through here.
func (p palette) paint(colour, s string) string {
	s = text.Clean(s)
	if !p || colour == plain || s == "" {
		return s
	}
	return "\x1b[" + colour + "m" + s + "\x1b[0m"
}

func statusColour(status hostabi.RunStatus) string {
	switch status {
	case hostabi.RunCompleted:
		return green
	case hostabi.RunFailed, unreadable:
		return red
	}
	return yellow
}

func (c *Command) colourful() bool { return c.boot.Env["NO_COLOR"] == "" && !c.dumb() }

func (c *Command) dumb() bool { return c.boot.Env["TERM"] == "dumb" }

func (c *Command) print(s string) { c.host.Emit(hostabi.Effect{Print: &hostabi.Print{Text: s}}) }

func (c *Command) printErr(s string) {
	c.host.Emit(hostabi.Effect{Print: &hostabi.Print{Stderr: true, Text: s}})
}

func (c *Command) printJSON(value any) { c.print(string(store.Encode(value))) }

func (c *Command) warn(s string) { c.printErr(text.Clean(s)) }

func (c *Command) exit(code int) {
	c.exited = true
	c.host.Emit(hostabi.Effect{Exit: &hostabi.Exit{Code: code}})
}

// answer ends the command with a piece of our own text.
func (c *Command) answer(key, s string) {
	if c.json {
		c.printJSON(map[string]string{key: strings.TrimSpace(s)})
	} else {
		c.print(s)
	}
	c.exit(exitOK)
}

// fail ends the command before it has printed its answer.
func (c *Command) fail(err error) { c.failWith(err, exitFailed) }

// failWith is fail with another status, for all but wrong usage.
func (c *Command) failWith(err error, code int) {
	message, topic := err.Error(), "weft"
	if c.verb != nil {
		topic += " " + c.verb.name
	}
	if c.json && topic == "weft dry-run" {
		c.printJSON(newOutcome(hostabi.RunFailed, message))
	} else if c.json && topic == "weft run" {
		c.printJSON(noRun(message))
	} else if c.json {
		c.printJSON(map[string]string{"error": message})
	}
	if errors.As(err, new(usageError)) {
		message, code = message+"\nSee '"+topic+" --help'.", exitUsage
	}
	c.warn("weft: " + message + "\n")
	c.exit(code)
}

// indent puts prefix before each line of s, and a newline after the last.
func indent(prefix, s string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n"+prefix) + "\n"
}
