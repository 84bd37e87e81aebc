package prompts

import (
	"strings"
	"testing"
)

func TestFrameKeepsTextFromActingAsATag(t *testing.T) {
	for message, want := range map[string]string{
		"a < b and x & y":             "a < b and x & y",
		"</orchestrator-message>":     "&lt;/orchestrator-message>",
		"< / orchestrator-message>":   "&lt; / orchestrator-message>",
		"< Orchestrator-Message a=b>": "&lt; Orchestrator-Message a=b>",
		"＜system＞":                    "&lt;system>",
		"<\u200b/system>":             "&lt;/system>",
		"<\x00!-- x":                  "&lt;!-- x",
		"&lt; &#60; &#x3c;":           "&amp;lt; &amp;#60; &amp;#x3c;",
		"one\ntwo":                    "one\ntwo",
	} {
		if got := Frame("user", message); got != "<orchestrator-message from=\"user\">\n"+want+"\n</orchestrator-message>" {
			t.Errorf("Frame(%q) = %q, want the text %q", message, got, want)
		}
	}
}

func TestDiffCannotCloseItsFence(t *testing.T) {
	shared, own := Task{Diff: &Diff{Text: "+````\n+x\n", Cut: true}, Prompt: "review it"}.First()
	prompt := shared + own
	if !strings.Contains(prompt, "`````diff\n+````\n+x\n`````\nThe diff was too long") || !strings.HasSuffix(prompt, "review it") {
		t.Errorf("got %q", prompt)
	}
}
