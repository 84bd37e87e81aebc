// Package question puts a run's questions to its user: those of ask(), and whether a
// call with the option once may begin again.
//
// It owns the questions that are open. It must not know which call asks, and must
// take an answer from nobody but the user.
package question

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	// maxShown is how many questions are before the user at once. A fan-out's others wait their turn.
	maxShown = 8
	// maxTextLen is how much of a question the views carry. Its record has all of it.
	maxTextLen = 8000
	yes, no    = "Yes", "No"
)

// Unanswered, with the question, is the reason of a run that stops because nobody is there.
const Unanswered = "nobody is there to answer its question: "

// Desk is one run's.
type Desk struct {
	// Consents, if set, stands in for the user of a dry run, and answers at once what Consent would ask.
	Consents func(row *roster.Row, question string) bool

	at   *host.Location
	run  *hostabi.RunView
	feed *progress.Feed
	open []*question // oldest first
}

type question struct {
	row      *roster.Row
	ask      hostabi.AskCall
	done     func(answer *string)
	shown    bool
	form     int // the effect, while opencode shows it
	patience *loop.Timer
}

// NewDesk has no question open.
func NewDesk(at *host.Location, run *hostabi.RunView, feed *progress.Feed) *Desk {
	return &Desk{at: at, run: run, feed: feed}
}

// Ask gives done the answer; or the default, which may be nil, if the question is dismissed or runs out of time.
// With nobody there done gets the default at once. If there is none it is never called, and the question is Unanswerable.
// It is not called after withdraw either.
func (d *Desk) Ask(row *roster.Row, ask hostabi.AskCall, done func(answer *string)) (withdraw func()) {
	q := &question{row: row, ask: ask, done: done}
	if answer := d.atOnce(q); answer != nil {
		done(answer)
		return func() {}
	}
	row.Place.Journal.Note(journal.TypeAsked, "")
	row.View(true).Waiting = "your answer"
	if ask.TimeoutMs > 0 && d.at.Attended() {
		q.patience = d.at.Loop.After(ask.TimeoutMs, func() {
			row.Warn(fmt.Sprintf("nobody answered within %d ms (timeoutMs)", ask.TimeoutMs))
			d.settle(q, ask.Default)
		})
	}
	d.open = append(d.open, q)
	d.show()
	return func() { d.close(q) }
}

// atOnce gives the answer that the user has left for a question, or its default if nobody is there.
func (d *Desk) atOnce(q *question) *string {
	if d.at.Terminal != nil {
		if answer, left := d.at.Terminal.NextAnswer(q.ask.Question); left {
			return new(q.spell(answer))
		}
	}
	if d.at.Attended() {
		return nil
	}
	return q.ask.Default
}

// Consent asks whether a call with the option once may begin in spite of a doubt, such as call.Journal.Doubt gives.
// Only the user's yes grants it. Ask says when done is not called.
func (d *Desk) Consent(row *roster.Row, doubt string, done func(granted bool)) (withdraw func()) {
	ask := hostabi.AskCall{Question: fmt.Sprintf("Run %s? It is marked once, and %s.", row.Name(), doubt), Options: []string{no, yes}}
	if d.Consents != nil {
		done(d.Consents(row, ask.Question))
		return func() {}
	}
	return d.Ask(row, ask, func(answer *string) {
		done(answer != nil && slices.Contains([]string{"yes", "y"}, strings.ToLower(*answer)))
	})
}

// Unanswerable gives the oldest question that waits although nobody is there, or "".
func (d *Desk) Unanswerable() string {
	if d.at.Attended() || len(d.open) == 0 {
		return ""
	}
	return d.open[0].ask.Question
}

// Answer takes the user's answer, or with nil their dismissal, and says what it did.
// target is a question's index, or "" for the oldest.
func (d *Desk) Answer(target string, answer *string) (string, error) {
	q, err := d.find(target)
	switch {
	case err != nil:
		return "", err
	case answer == nil:
		d.settle(q, q.ask.Default)
		return "Dismissed: " + text.Line(q.ask.Question, text.PreviewWidth), nil
	case strings.TrimSpace(*answer) == "":
		return "", errors.New("give the text of the answer")
	case len(*answer) > hostabi.MaxValueBytes:
		return "", fmt.Errorf("the answer is larger than the limit of %d MiB", hostabi.MaxValueBytes>>20)
	}
	taken := q.spell(*answer)
	d.settle(q, &taken)
	return fmt.Sprintf("Answered %q to: %s", text.Line(taken, text.PreviewWidth), text.Line(q.ask.Question, text.PreviewWidth)), nil
}

func (d *Desk) find(target string) (*question, error) {
	if len(d.open) == 0 {
		return nil, fmt.Errorf("run %s has no question open", d.run.RunID)
	}
	for _, q := range d.open {
		if target == "" || strings.TrimPrefix(target, "#") == strconv.Itoa(q.row.Place.Index) {
			return q, nil
		}
	}
	return nil, fmt.Errorf("%s has no question open; /workflows %s lists those that are", text.Line(target, 80), d.run.RunID)
}

// spell gives the option that an answer is, in whatever letter case, as the script wrote it.
func (q *question) spell(answer string) string {
	if slices.Contains(q.ask.Options, answer) {
		return answer
	}
	answer = strings.TrimSpace(answer)
	for _, option := range q.ask.Options {
		if strings.EqualFold(answer, strings.TrimSpace(option)) || answer == text.Line(option, maxTextLen) {
			return option
		}
	}
	return answer
}

func (d *Desk) settle(q *question, answer *string) {
	if d.close(q) {
		q.done(answer)
	}
}

// close reports whether the question was open.
func (d *Desk) close(q *question) bool {
	at := slices.Index(d.open, q)
	if at < 0 {
		return false
	}
	d.open = slices.Delete(d.open, at, at+1)
	q.patience.Stop()
	q.row.View(true).Waiting = ""
	if q.form != 0 {
		d.at.Emit(hostabi.Effect{Withdraw: &hostabi.Withdraw{Ask: q.form}})
	}
	d.show()
	return true
}

// show puts the oldest questions in the run's view, and before the user those that are new there.
func (d *Desk) show() {
	d.run.Questions = nil
	d.feed.Touch()
	if !d.run.Status.Active() {
		return
	}
	for _, q := range d.open[:min(len(d.open), maxShown)] {
		view := hostabi.QuestionView{Index: q.row.Place.Index, Text: text.Clean(text.Clip(q.ask.Question, maxTextLen))}
		for _, option := range q.ask.Options {
			view.Options = append(view.Options, text.Line(option, maxTextLen))
		}
		if given := q.ask.Default; given != nil {
			view.Default = new(text.Line(*given, text.PreviewWidth))
		}
		d.run.Questions = append(d.run.Questions, view)
		if !q.shown && d.at.Attended() {
			q.shown = true
			d.present(q, view)
		}
	}
}

func (d *Desk) present(q *question, view hostabi.QuestionView) {
	if !d.at.Traits.Forms {
		d.announce(view)
		return
	}
	form := &hostabi.Form{Session: d.run.ParentSessionID, Header: d.run.Name, Question: view.Text, Options: view.Options, Default: view.Default}
	q.form = d.at.Call(hostabi.Effect{Form: form}, func(reply hostabi.Reply) {
		q.form = 0
		switch {
		case !slices.Contains(d.open, q):
		case reply.Dropped && !d.at.Closing():
			d.present(q, view)
		case reply.Dismissed:
			d.settle(q, q.ask.Default)
		case strings.TrimSpace(reply.Answer) != "":
			d.settle(q, new(q.spell(text.Clip(reply.Answer, hostabi.MaxValueBytes/4))))
		default: // the form could not be shown, or came back blank
			d.announce(view)
		}
	})
}

// announce is for where there is no form. The command names the question, so that it cannot answer a later one.
func (d *Desk) announce(view hostabi.QuestionView) {
	choices := cmp.Or(strings.Join(view.Options, " | "), "text")
	d.at.Show(d.run.ParentSessionID, fmt.Sprintf("Workflow %q asks: %s\nAnswer with /workflows answer %s #%d <%s>", d.run.Name, view.Text, d.run.RunID, view.Index, choices))
}
