package child

import (
	"cmp"
	"flag"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

var update = flag.Bool("update", false, "rewrite the effects in testdata/table.txt")

const tableFile = "testdata/table.txt"

// arrow is a step from one phase to another.
type arrow struct{ from, to Phase }

func phaseNamed(name string) Phase { return Phase(strings.TrimPrefix(name, "unopened")) }

// play tells a story, and gives what its last event did.
func play(t *testing.T, row string, arrows map[arrow]bool) (s *story, effects []string) {
	s = newStory()
	for _, word := range words(row) {
		if set := settings[word]; set != nil {
			set(s)
			continue
		} else if eventNamed(word) == nil {
			t.Fatalf("%s: there is no event %q", row, word)
		}
		before, was := s.State, show(reflect.ValueOf(s.State))
		effects = nil
		for _, effect := range s.take(word) {
			effects = append(effects, showEffect(effect))
		}
		if show(reflect.ValueOf(before)) != was {
			t.Errorf("%s: %s changes the state that it was given", row, word)
		}
		if before.Phase != s.Phase {
			arrows[arrow{before.Phase, s.Phase}] = true
		}
	}
	return s, effects
}

// kept is what the agent's record and its orders see of a child.
func (s *story) kept() (facts []string) {
	for _, message := range s.Messages {
		facts = append(facts, message.Status)
	}
	if refusal := s.Refusal(); refusal != "" && s.Phase != Closed {
		facts = append(facts, "refuses: "+refusal)
	}
	if s.Busy() {
		facts = append(facts, "busy")
	}
	if s.LastText != "" {
		facts = append(facts, "last text "+s.LastText)
	}
	if s.Submission.Refused != "" {
		facts = append(facts, "attempt "+s.Submission.Refused)
	}
	return facts
}

func TestTable(t *testing.T) {
	table, err := os.ReadFile(tableFile)
	if err != nil {
		t.Fatal(err)
	}
	var played strings.Builder
	arrows, lines := map[arrow]bool{}, slices.Collect(strings.Lines(string(table)))
	for i, line := range lines {
		if strings.HasPrefix(line, "\t") {
			continue
		}
		played.WriteString(line)
		row, want, isRow := strings.Cut(strings.TrimSpace(line), " => ")
		if !isRow || strings.HasPrefix(line, "#") {
			continue
		}
		s, effects := play(t, row, arrows)
		got := "\t" + cmp.Or(strings.Join(effects, " "), "nothing")
		if facts := s.kept(); len(facts) > 0 {
			got += " | " + strings.Join(facts, ", ")
		}
		played.WriteString(got + "\n")
		if s.Phase != phaseNamed(want) {
			t.Errorf("%s:%d: it is %q, want %s", tableFile, i+1, s.Phase, want)
		} else if !*update && (i+1 == len(lines) || strings.TrimRight(lines[i+1], "\r\n") != got) {
			t.Errorf("%s:%d: %s does\n%s", tableFile, i+1, row, got)
		}
	}
	steps, untaken := readDrawing(t)
	for taken := range arrows {
		if steps[taken] == nil {
			t.Errorf("docs/architecture.md draws no way from %q to %q", taken.from, taken.to)
		}
		untaken = slices.DeleteFunc(untaken, func(line string) bool { return slices.Contains(steps[taken], line) })
	}
	if len(untaken) > 0 {
		t.Errorf("no row takes these arrows of docs/architecture.md: %q", untaken)
	}
	if *update {
		if err := os.WriteFile(tableFile, []byte(played.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// readDrawing gives the steps that the diagram allows, each with the lines that it takes, and all its lines.
// A name in capitals is no phase: a step goes on through it.
func readDrawing(t *testing.T) (steps map[arrow][]string, lines []string) {
	doc, err := os.ReadFile("../../../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	drawn := regexp.MustCompile(`(\w+) --> (\w+)`).FindAllStringSubmatch(string(doc), -1)
	steps = map[arrow][]string{}
	var follow func(from, to string, taken []string)
	follow = func(from, to string, taken []string) {
		if to != strings.ToUpper(to) {
			step := arrow{phaseNamed(from), phaseNamed(to)}
			steps[step] = append(steps[step], taken...)
			return
		}
		for _, line := range drawn {
			if line[1] == to {
				follow(from, line[2], with(taken, line[0]))
			}
		}
	}
	for _, line := range drawn {
		lines = append(lines, line[0])
		follow(line[1], line[2], line[:1])
	}
	return steps, lines
}

func TestMessagesAndRepliesHaveLimits(t *testing.T) {
	for message, want := range map[string]string{" \n": "empty", strings.Repeat("é", 4000): "", strings.Repeat("é", 4001): "4001 characters"} {
		if err := CheckMessage(message); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.10q: %v, want %q", message, err, want)
		}
	}
	for size, want := range map[int]hostabi.AgentStatus{0: hostabi.AgentFailed, hostabi.MaxValueBytes: hostabi.AgentCompleted, hostabi.MaxValueBytes + 1: hostabi.AgentFailed} {
		if got := TextOutcome(strings.Repeat("a", size)).Status; got != want {
			t.Errorf("a reply of %d bytes: %s", size, got)
		}
	}
}

func TestAReceiptSaysWhenTheMessageIsRead(t *testing.T) {
	for _, c := range []struct {
		story  string
		urgent bool
		want   string
	}{{"waiting", true, "next prompt"}, {"working", false, "next step"}, {"working", true, "now"}} {
		if s, _ := play(t, c.story, map[arrow]bool{}); !strings.HasSuffix(s.Receipt(c.urgent), c.want) {
			t.Errorf("%+v: %s", c, s.Receipt(c.urgent))
		}
	}
}
