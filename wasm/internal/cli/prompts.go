package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/terminal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// readingMs is how long a prompt has to have been shown for a line to be its answer. One that comes sooner was typed
// ahead, or for the prompt before, and must not allow what nobody has read.
const readingMs = 150

// prompts puts permission requests and questions to the user of a terminal, one at a time.
type prompts struct {
	display *display
	loop    *loop.Loop
	send    func(terminal.Order)

	shown    *terminal.Prompt
	shownAt  int64
	answered int // the ID of the last that was
	reading  bool
	ended    bool // the input has
}

// show has this prompt on the screen, or none.
func (p *prompts) show(prompt *terminal.Prompt) {
	if p.shown != nil && (prompt == nil || prompt.ID != p.shown.ID) {
		p.display.hold("(withdrawn)\n")
		p.shown = nil
		p.display.release()
	}
	if prompt == nil || p.shown != nil || prompt.ID <= p.answered {
		return
	}
	p.shown, p.shownAt = prompt, p.loop.Now()
	if p.ended {
		p.nobody()
		return
	}
	p.display.hold("\n" + p.display.colours.paint(bold, margined(prompt.Text)) + "\n" + text.Clean(choices(prompt)+cue(prompt)))
	p.read()
}

func choices(prompt *terminal.Prompt) (out string) {
	for i, option := range prompt.Options {
		out += fmt.Sprintf("  %d) %s\n", i+1, option)
	}
	return out
}

func cue(prompt *terminal.Prompt) string {
	switch {
	case prompt.Action != "":
		return fmt.Sprintf("Allow? y: yes, n: no, a: yes to every %s request of this run > ", text.Line(prompt.Action, 60))
	case prompt.Default != nil:
		return fmt.Sprintf("Answer [%s] > ", *prompt.Default)
	}
	return "Answer > "
}

func (p *prompts) read() {
	if p.reading {
		return
	}
	p.reading = true
	p.loop.Call(hostabi.Effect{ReadLine: &hostabi.ReadLine{}}, func(reply hostabi.Reply) {
		p.reading, p.ended = false, reply.Dismissed || reply.Error != ""
		switch {
		case p.shown == nil:
		case p.ended:
			p.display.hold("\n")
			p.nobody()
		default:
			p.typed(strings.TrimSpace(reply.Answer))
		}
	})
}

func (p *prompts) typed(line string) {
	answer, understood := interpret(p.shown, line)
	if early := p.shown.Action != "" && p.loop.Now()-p.shownAt < readingMs; early || !understood {
		p.display.hold(text.Clean(cue(p.shown)))
		p.read()
		return
	}
	p.settle(terminal.Order{Answer: &answer})
}

// nobody deals with a prompt after the end of the input, as if there were no terminal.
func (p *prompts) nobody() {
	if p.shown.Action == "" && p.shown.Default == nil {
		p.settle(terminal.Order{Stop: terminal.Unanswered + p.shown.Text})
	} else {
		p.settle(terminal.Order{Answer: &terminal.Answer{Prompt: p.shown.ID}})
	}
}

func (p *prompts) settle(order terminal.Order) {
	p.answered, p.shown = p.shown.ID, nil
	p.display.release()
	p.send(order)
}

func interpret(prompt *terminal.Prompt, line string) (answer terminal.Answer, understood bool) {
	answer.Prompt = prompt.ID
	if prompt.Action != "" {
		is := func(words ...string) bool { return slices.Contains(words, strings.ToLower(line)) }
		answer.Always = is("a", "all", "always")
		answer.Allow = answer.Always || is("y", "yes")
		return answer, answer.Allow || is("n", "no")
	}
	answer.Text = line
	if n, err := strconv.Atoi(line); err == nil && n >= 1 && n <= len(prompt.Options) && !slices.Contains(prompt.Options, line) {
		answer.Text = prompt.Options[n-1]
	}
	return answer, line != "" || prompt.Default != nil
}
