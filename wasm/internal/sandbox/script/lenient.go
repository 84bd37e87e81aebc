package script

import (
	"fmt"
	"math"

	"github.com/dop251/goja"
)

const (
	maxRetries   = 10
	maxFallbacks = 10
)

// lenient is set for the options that journals of format 1 know only as ignored ones. Scripts may
// use these names for ends of their own, so a value that does not fit is ignored and stays in the key.
func (o *options) lenient(name string, value goja.Value) any {
	written := o.asJSON(name, value)
	if expected := o.take(name, value); expected != "" {
		o.run.warn(ignoredOption("agent", name, expected, value))
		return written
	}
	if name == "thread" || name == "fork" {
		return written
	}
	if written != nil {
		o.unkeyed[name] = written
	}
	return nil
}

// take sets an option, or says what it must be.
func (o *options) take(name string, value goja.Value) (expected string) {
	switch name {
	case "thread":
		return threadName(value, &o.Thread)
	case "fork":
		return threadName(value, &o.Fork)
	case "retries":
		return o.retries(value)
	case "fallbackModels":
		return o.fallbacks(value)
	case "timeoutMs":
		if !isDuration(value) {
			return aDuration
		}
		o.TimeoutMs = timeout(value)
	case "once":
		// To ignore `once: "yes"` could repeat an outward effect.
		if o.Once = value.ToBoolean(); !o.Once {
			return "true or false"
		}
	case "detail":
		if o.Detail = isBoolean(value); !o.Detail {
			return "true or false"
		}
	}
	return ""
}

// shortName gives a string that is not blank and has at most limit characters, or "".
func shortName(value goja.Value, limit int) string {
	if s, ok := value.(goja.String); ok && s.Length() <= limit && !isBlank(s.String()) {
		return s.String()
	}
	return ""
}

func threadName(value goja.Value, into *string) (expected string) {
	if *into = shortName(value, maxTitleLen); *into == "" {
		return fmt.Sprintf("a thread's name, as a string of at most %d characters", maxTitleLen)
	}
	return ""
}

func (o *options) retries(value goja.Value) (expected string) {
	if !goja.IsNumber(value) || value.ToFloat() < 0 || value.ToFloat() != math.Floor(value.ToFloat()) {
		return "a whole number, 0 or more"
	}
	if value.ToFloat() > maxRetries {
		o.run.warn(fmt.Sprintf("agent()'s option retries is lowered to its limit of %d.", maxRetries))
	}
	o.Retries = int(min(value.ToFloat(), maxRetries))
	return ""
}

func (o *options) fallbacks(value goja.Value) (expected string) {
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
		o.run.warn(fmt.Sprintf("agent()'s option fallbackModels is cut to its limit of %d entries.", maxFallbacks))
	}
	o.FallbackModels = models
	return ""
}
