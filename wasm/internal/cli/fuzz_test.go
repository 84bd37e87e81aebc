package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/dryrun"
)

func FuzzMock(f *testing.F) {
	f.Add(`[{"match": "a", "reply": {"v": 1}, "delayMs": 1e3, "tokens": 5}, {"fail": "down", "wrote": true}]`, "a")
	f.Add(`[{"shell": "test", "replies": [{"exitCode": 1}, "ok"]}, {"ask": "", "reply": null}, {"prompt": "b", "replies": [null, 2]}]`, "npm test")
	f.Fuzz(func(t *testing.T, content, subject string) {
		rules, err := parseMock(content)
		if err != nil && strings.ContainsAny(err.Error(), "\n\x1b") {
			t.Errorf("not a line of text: %q", err)
		}
		for range 3 {
			command := rules.errand(hostabi.ErrandShell, subject)
			if _, err := dryrun.CommandReply(command.Reply); err != nil {
				t.Errorf("a command's reply was accepted, and cannot be used: %v", err)
			}
			for _, part := range []dryrun.StandIn{command, rules.answer(subject), rules.errand(hostabi.ErrandAsk, subject)} {
				if part.DelayMs < 0 || part.Tokens < 0 || part.Reply != nil && !json.Valid(part.Reply) {
					t.Errorf("the stand-in is %+v", part)
				}
			}
		}
	})
}
