package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/dryrun"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// defaultTokens is what a stand-in spends unless its rule says otherwise, so that a budget runs out.
const defaultTokens = 100

type rule struct {
	prompt, match *string
	shell, ask    *string // a part of the command or question that it answers, in place of an agent
	standIn       dryrun.StandIn
	replies       []json.RawMessage // in place of the stand-in's Reply
	turn          int               // of its replies, in this run
	used          bool
}

// next gives the stand-in of one more call. The last of its replies repeats.
func (r *rule) next() dryrun.StandIn {
	part := r.standIn
	if len(r.replies) > 0 {
		part.Reply = r.replies[min(r.turn, len(r.replies)-1)]
	}
	r.turn, r.used = r.turn+1, true
	return part
}

// mock is the rules of a --mock file.
type mock []rule

func (m mock) answer(prompt string) dryrun.StandIn {
	for i := range m {
		if r := &m[i]; r.shell == nil && r.ask == nil && (r.prompt == nil || *r.prompt == prompt) && (r.match == nil || strings.Contains(prompt, *r.match)) {
			return r.next()
		}
	}
	return dryrun.StandIn{Tokens: defaultTokens}
}

func (m mock) errand(kind hostabi.ErrandKind, subject string) dryrun.StandIn {
	for i := range m {
		part := m[i].ask
		if kind == hostabi.ErrandShell {
			part = m[i].shell
		}
		if part != nil && strings.Contains(subject, *part) {
			return m[i].next()
		}
	}
	return dryrun.StandIn{}
}

func (m mock) rewind() {
	for i := range m {
		m[i].turn = 0
	}
}

// unused gives the numbers of the rules that answered nothing.
func (m mock) unused() (numbers []string) {
	for i, r := range m {
		if !r.used {
			numbers = append(numbers, fmt.Sprint(i+1))
		}
	}
	return numbers
}

func (c *Command) readMock(file string) (mock, error) {
	content, err := c.readText(file, 8*hostabi.MaxValueBytes)
	if err != nil {
		return nil, misuse("--mock: %v", err)
	}
	rules, err := parseMock(content)
	if err != nil {
		return nil, misuse("--mock: %s: %v", file, err)
	}
	return rules, nil
}

func parseMock(content string) (mock, error) {
	const example = `such as [{"match": "Review", "reply": "fine"}]`
	if strings.TrimSpace(content) == "" {
		return nil, errors.New("the file is empty; it must hold a JSON array of rules, " + example)
	} else if err := checkJSON(content); err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	var items []json.RawMessage
	if json.Unmarshal([]byte(content), &items) != nil || items == nil {
		return nil, errors.New("it must hold a JSON array of rules, " + example)
	}
	rules := make(mock, len(items))
	for i, item := range items {
		if err := rules[i].parse(item); err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	return rules, nil
}

func (r *rule) parse(item json.RawMessage) error {
	var given map[string]json.RawMessage
	if json.Unmarshal(item, &given) != nil || given == nil {
		return fmt.Errorf("%s is not an object", text.Line(string(item), 60))
	}
	r.standIn.Tokens = defaultTokens
	fields := map[string]struct {
		into any
		want string
	}{
		"prompt":  {&r.prompt, "a string"},
		"match":   {&r.match, "a string"},
		"shell":   {&r.shell, "a string, a part of the command"},
		"ask":     {&r.ask, "a string, a part of the question"},
		"reply":   {&r.standIn.Reply, "JSON"},
		"replies": {&r.replies, "an array, with a reply for each call in turn"},
		"fail":    {&r.standIn.Fail, "a string, the error's message"},
		"wrote":   {&r.standIn.Wrote, "true or false"},
		"delayMs": {(*amount)(&r.standIn.DelayMs), "a number from 0 to 1e12"},
		"tokens":  {(*amount)(&r.standIn.Tokens), "a number from 0 to 1e12"},
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		field, known := fields[name]
		if names := slices.Sorted(maps.Keys(fields)); !known {
			return fmt.Errorf("unknown field %q.%s The fields are %s", text.Line(name, 60), text.Suggest(name, names), strings.Join(names, ", "))
		} else if json.Unmarshal(given[name], field.into) != nil {
			return fmt.Errorf("%s must be %s, not %s", name, field.want, text.Line(string(given[name]), 60))
		}
	}
	switch replies := r.standIn.Reply != nil && string(r.standIn.Reply) != "null"; {
	case replies && r.standIn.Fail != nil:
		return errors.New("it has both reply and fail; keep one")
	case r.replies == nil:
	case len(r.replies) == 0:
		return errors.New("replies is empty; give it a reply for each call in turn")
	case replies:
		return errors.New("it has both reply and replies; keep one")
	case r.standIn.Fail != nil:
		return errors.New("it has both replies and fail; keep one. Among replies, null makes an agent fail")
	}
	if err := r.checkErrand(r.standIn.Reply); err != nil {
		return err
	}
	for i, reply := range r.replies {
		if err := r.checkErrand(reply); err != nil {
			return fmt.Errorf("reply %d: %w", i+1, err)
		}
	}
	return nil
}

func (r *rule) checkErrand(reply json.RawMessage) error {
	switch {
	case r.shell == nil && r.ask == nil:
	case r.shell != nil && r.ask != nil || r.prompt != nil || r.match != nil:
		return errors.New("it answers one of a command (shell), a question (ask) or an agent (prompt, match); keep one")
	case r.shell != nil:
		if _, err := dryrun.CommandReply(reply); err != nil {
			return fmt.Errorf(`a command's reply must be its stdout, or an object such as {"exitCode": 1, "stdout": "", "stderr": ""}, not %s`, text.Line(string(reply), 60))
		}
	case reply != nil:
		if _, err := dryrun.AnswerReply(reply); err != nil {
			return fmt.Errorf("a question's reply must be a string, or null to dismiss it, not %s", text.Line(string(reply), 60))
		}
	}
	return nil
}

// amount is a count that JSON may also write as 1e3 or 2.0.
type amount int64

func (a *amount) UnmarshalJSON(data []byte) error {
	n := float64(*a)
	if err := json.Unmarshal(data, &n); err != nil || n < 0 || n > 1e12 {
		return errors.New("out of range")
	}
	*a = amount(math.Round(n))
	return nil
}
