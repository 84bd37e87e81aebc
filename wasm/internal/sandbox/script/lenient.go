package script

import (
	"fmt"
	"math"
	"strings"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
)

const (
	maxRounds    = 10 // of retries, and of repair
	maxFallbacks = 10
)

// lenient is set for the options that journals of format 1 know only as ignored ones. Scripts may
// use these names for ends of their own, so a value that does not fit is ignored and stays in the key.
func (o *options) lenient(name string, value goja.Value) any {
	written := o.asJSON(name, value)
	if taken := take(&o.AgentOptions, name, value, o.run.warn); !taken || name == "thread" || name == "fork" {
		return written
	}
	if written != nil {
		o.unkeyed[name] = written
	}
	return nil
}

// OptionWarning gives what a run would warn of for a known option with a literal value, or "".
func OptionWarning(caller, name string, literal any) (warning string) {
	value, warn := goja.New().ToValue(literal), func(message string) { warning = message }
	switch {
	case compat.Absent(value) || isFalse(value):
	case name == "maxConcurrency":
		inFlight(caller, value, warn)
	case caller == "agent":
		take(&hostabi.AgentOptions{}, name, value, warn)
	}
	return warning
}

// take sets a lenient option, or warns of what it must be.
func take(o *hostabi.AgentOptions, name string, value goja.Value, warn func(string)) (taken bool) {
	expected := ""
	switch name {
	case "thread":
		expected = threadName(value, &o.Thread)
	case "fork":
		expected = threadName(value, &o.Fork)
	case "retries":
		expected = rounds(name, value, &o.Retries, warn)
	case "repair":
		expected = rounds(name, value, &o.Repair, warn)
	case "setup":
		expected = setup(value, &o.Setup)
	case "fallbackModels":
		expected = fallbacks(value, &o.FallbackModels, warn)
	case "timeoutMs":
		expected = aDuration
		if isDuration(value) {
			expected, o.TimeoutMs = "", timeout(value)
		}
	case "once":
		// To ignore `once: "yes"` could repeat an outward effect.
		o.Once = value.ToBoolean()
		if !o.Once {
			expected = "true or false"
		}
	case "detail":
		o.Detail = isBoolean(value)
		if !o.Detail {
			expected = "true or false"
		}
	}
	if expected != "" {
		warn(ignoredOption("agent", name, expected, value))
	}
	return expected == ""
}

// shortName gives a string that is not blank and has at most limit characters, or "".
func shortName(value goja.Value, limit int) string {
	if s, ok := value.(goja.String); ok && s.Length() <= limit && !isBlank(s.String()) {
		return s.String()
	}
	return ""
}

func threadName(value goja.Value, into *string) (expected string) {
	*into = shortName(value, maxTitleLen)
	if *into == "" {
		return fmt.Sprintf("a thread's name, as a string of at most %d characters", maxTitleLen)
	}
	return ""
}

func setup(value goja.Value, into *string) (expected string) {
	command := shortName(value, maxOptionLen)
	if command == "" || strings.Contains(command, "\x00") {
		return fmt.Sprintf("a command, as a string of at most %d characters with no NUL", maxOptionLen)
	}
	*into = command
	return ""
}

func rounds(name string, value goja.Value, into *int, warn func(string)) (expected string) {
	if !goja.IsNumber(value) || value.ToFloat() < 0 || value.ToFloat() != math.Floor(value.ToFloat()) {
		return "a whole number, 0 or more"
	}
	if value.ToFloat() > maxRounds {
		warn(fmt.Sprintf("agent()'s option %s is lowered to its limit of %d.", name, maxRounds))
	}
	*into = int(min(value.ToFloat(), maxRounds))
	return ""
}

func fallbacks(value goja.Value, into *[]string, warn func(string)) (expected string) {
	expected = "an array that holds only model names"
	list := array(value)
	if list == nil {
		return expected
	}
	var models []string
	count := list.Get("length").ToInteger()
	for i := range min(count, maxFallbacks) {
		model := shortName(list.GetIdx(i), maxTitleLen)
		if model == "" {
			return expected
		}
		models = append(models, model)
	}
	if count > maxFallbacks {
		warn(fmt.Sprintf("agent()'s option fallbackModels is cut to its limit of %d entries.", maxFallbacks))
	}
	*into = models
	return ""
}
