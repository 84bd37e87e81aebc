package harness

import (
	"encoding/json"
	"strings"
)

// Launched is the output of the workflow tool.
type Launched struct{ RunID, TranscriptDir, ScriptPath, Error string }

// Launched reads the response to a call of the workflow tool. Error is set if it started no run.
func (c *Call) Launched() (output Launched) {
	if c.Response == nil {
		return Launched{Error: "the call has had no response"}
	}
	if json.Unmarshal([]byte(c.Response.Text), &output) != nil {
		output.Error = c.Response.Error
	}
	return output
}

// Part gives what a notification holds in one tag.
func Part(notification, tag string) string {
	_, rest, _ := strings.Cut(notification, "<"+tag+">")
	part, _, _ := strings.Cut(rest, "</"+tag+">")
	return part
}
