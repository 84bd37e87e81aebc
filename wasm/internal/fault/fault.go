// Package fault says what a provider's error means for a run, and puts it in words.
package fault

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Class is what an error calls for. docs/agents.md has what the user sees of each.
type Class string

// The classes.
const (
	SlowDown    Class = "slow down"
	WaitForUser Class = "wait for the user"
	Outage      Class = "outage"
	ThisAgent   Class = "this agent only"
)

const (
	// longestBackoffMs is the most that a rate limit may ask for. A longer wait is the user's to decide on.
	longestBackoffMs = 15 * 60_000
	readLength       = 4000 // of a message and of a body
)

// Verdict is an error's class.
type Verdict struct {
	Class Class
	// Cause is a clause about the provider, or for ThisAgent about the agent. There it may be empty.
	Cause string
	// Unsure says that the error does not show whether it is about this request or about all.
	Unsure       bool
	RetryAfterMs int64
}

// FromHost reports whether the error is opencode's own, as far as can be told.
func (v Verdict) FromHost() bool { return v.Class == ThisAgent && v.Cause == "" && !v.Unsure }

// Classify reads an error's status, code, headers and wording.
func Classify(fault *hostabi.Fault) Verdict {
	e := read(fault)
	for _, rule := range table {
		if (e.status != 0 || aboutProvider(e)) && rule.test(e) {
			rule.RetryAfterMs = e.retryAfterMs
			return rule.Verdict
		}
	}
	return Verdict{Class: ThisAgent}
}

// evidence is an error, made ready for the table.
type evidence struct {
	kind         string
	status       int
	words        string
	bare         bool // v1 tells of a retry with the message alone
	retryAfterMs int64
	saysWhen     bool // that wait is in its wording
}

var (
	link         = regexp.MustCompile(`https?://[^\s"]+`)
	statusInBody = regexp.MustCompile(`"code": ?"?([45]\d\d)\b`)
	waitInWords  = regexp.MustCompile(`(?i)(?:retry|try again) (?:in|after) (\d+(?:\.\d+)?) ?(ms|mil|[smhd])`)
	unitMs       = map[string]float64{"ms": 1, "mil": 1, "s": 1000, "m": 60_000, "h": 3600_000, "d": 86_400_000}
)

func read(fault *hostabi.Fault) *evidence {
	said := text.Middle(fault.Message, readLength) + " " + text.Clip(fault.Body, readLength)
	e := &evidence{kind: strings.ToLower(fault.Type), status: fault.Status, bare: fault.Type == "retry"}
	if found := statusInBody.FindStringSubmatch(said); found != nil && e.status < 400 { // an error in mid-stream
		e.status, _ = strconv.Atoi(found[1])
	}
	e.words = plain(link.ReplaceAllString(said, " ")+" "+header(fault, "x-amzn-errortype")) + " "
	if found := waitInWords.FindStringSubmatch(said); found != nil {
		e.retryAfterMs, e.saysWhen = duration(found[1], unitMs[strings.ToLower(found[2])]), true
	}
	e.retryAfterMs = max(e.retryAfterMs, cmp.Or(duration(header(fault, "retry-after-ms"), 1), duration(header(fault, "retry-after"), 1000)))
	return e
}

func (e *evidence) has(phrase string) bool { return strings.Contains(e.words, phrase) }

func (e *evidence) refuses() bool { return e.status < 500 }

// plain gives the words of a text in lower case, one space apart.
func plain(s string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
}

func header(fault *hostabi.Fault, name string) string {
	for line := range strings.Lines(fault.Headers) {
		if key, value, _ := strings.Cut(line, ":"); strings.EqualFold(key, name) {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func duration(number string, unitMs float64) int64 {
	if n, err := strconv.ParseFloat(number, 64); err == nil && n > 0 {
		return int64(min(n*unitMs, 1<<40))
	}
	return 0
}

// Describe gives an error with its cause on the first line, which is all that a list shows.
func Describe(fault *hostabi.Fault) string {
	message := cmp.Or(fault.Message, fault.Type, "unknown error")
	// A router's own message only says that its provider failed.
	var routed struct {
		Error struct{ Metadata struct{ Raw string } }
	}
	if !text.TooDeep(fault.Body) && json.Unmarshal([]byte(fault.Body), &routed) == nil && !strings.Contains(message, routed.Error.Metadata.Raw) {
		message += ": " + routed.Error.Metadata.Raw
	}
	first, rest, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if strings.HasSuffix(strings.TrimSpace(first), ":") || strings.HasSuffix(strings.TrimSpace(first), "{") { // it only leads in
		first, rest = message, ""
	}
	first = text.Middle(first, readLength)
	if fault.Status >= 400 {
		first += fmt.Sprintf(" (HTTP %d)", fault.Status)
	}
	return strings.TrimSpace(first + "\n" + text.Clip(rest, readLength))
}

// Likeness is the same for errors that differ only in their figures and IDs.
func Likeness(fault *hostabi.Fault) string {
	likeness := []string{strconv.Itoa(fault.Status)}
	for word := range strings.FieldsSeq(plain(text.Clip(fault.Message, readLength))) {
		if !strings.ContainsFunc(word, unicode.IsDigit) {
			likeness = append(likeness, word)
		}
	}
	return strings.Join(likeness, " ")
}
