package permit

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

// every lists all strings of up to n letters.
func every(letters string, n int) []string {
	all := []string{""}
	for i := 0; len(all[i]) < n; i++ {
		for _, letter := range letters {
			all = append(all, all[i]+string(letter))
		}
	}
	return all
}

// TestMatchAgreesWithARegexp holds match against opencode's definition of a pattern.
func TestMatchAgreesWithARegexp(t *testing.T) {
	values := every(`a /\`, 4)
	for _, pattern := range every(`a *?\`, 4) {
		source := strings.NewReplacer("*", ".*", "?", ".", `\`, "/").Replace(pattern)
		if bare, ok := strings.CutSuffix(source, " .*"); ok {
			source = bare + "( .*)?"
		}
		model := regexp.MustCompile("(?s)^" + source + "$")
		for _, value := range values {
			if want := model.MatchString(strings.ReplaceAll(value, `\`, "/")); match(pattern, value) != want {
				t.Fatalf("match(%q, %q) should be %v", pattern, value, want)
			}
		}
	}
}

func TestIntersectionsAreExact(t *testing.T) {
	patterns, values := every("a *?", 3), every("ab ", 4)
	for _, a := range patterns {
		for _, b := range patterns {
			parts, exact := intersect(a, b)
			for _, value := range values {
				inParts := slices.ContainsFunc(parts, func(part string) bool { return match(part, value) })
				if !exact || inParts != (match(a, value) && match(b, value)) {
					t.Fatalf("%q and %q give %q (%v), which is wrong for %q", a, b, parts, exact, value)
				}
			}
		}
	}
}

func randomRules(r *rand.Rand, letters string, length int) []hostabi.Rule {
	rules := make([]hostabi.Rule, r.IntN(6))
	for i := range rules {
		resource := make([]byte, r.IntN(length+1))
		for j := range resource {
			resource[j] = letters[r.IntN(len(letters))]
		}
		rules[i] = hostabi.Rule{
			Action:   []string{"*", "*", "shell", "edit", "e*", "*l"}[r.IntN(6)],
			Resource: []string{"*", string(resource), string(resource)}[r.IntN(3)],
			Effect:   []hostabi.Verdict{hostabi.Allow, hostabi.Allow, hostabi.AskUser, hostabi.Deny}[r.IntN(4)],
		}
	}
	return rules
}

func checkProduct(t *testing.T, seeds uint64, letters string, length int, values []string, exact bool) {
	for seed := range seeds {
		r := rand.New(rand.NewPCG(seed, 0))
		own, chosen, beneath := randomRules(r, letters, length), randomRules(r, letters, length), randomRules(r, letters, length)
		parent := &hostabi.Parent{Agent: "own", Agents: []hostabi.AgentInfo{{ID: "own", Rules: own}, {ID: "chosen", Rules: chosen}}}
		child := slices.Concat(beneath, ForChild(v2, parent, Child{Agent: "chosen"}))
		for _, action := range []string{"shell", "edit", "email", "other"} {
			if action != "email" && action != "other" && (hides(own, action) || hides(chosen, action)) && !hides(child, action) {
				t.Fatalf("seed %d: %s is offered by %v\nof %v\nand %v", seed, action, child, own, chosen)
			}
			for _, value := range values {
				got, want := Evaluate(child, action, value), stricter(Evaluate(own, action, value), Evaluate(chosen, action, value))
				if stricter(got, want) != got || exact && got != want {
					t.Fatalf("seed %d: %s %q is %s, want %s, by %v\nof %v\nand %v", seed, action, value, got, want, child, own, chosen)
				}
			}
		}
	}
}

func TestChildGetsExactlyTheStricterVerdict(t *testing.T) {
	checkProduct(t, 1000, "ab *?", 4, every("ab ", 3), true)
}

func TestChildNeverGetsMoreWithTangledPatterns(t *testing.T) {
	if _, exact := intersect("*a*b*c*d*", "*e*f*g*h*"); exact {
		t.Fatal("these patterns should be too tangled to intersect")
	}
	checkProduct(t, 200, "abc***", 14, slices.Concat(every("abc", 3), []string{"abcabcabc", "cbacbacba", "aabbccaabbcc", "ccbbaa"}), false)
}

func BenchmarkForChild(b *testing.B) {
	rules := parse("* * allow; shell * ask; shell *--force* deny")
	for i := range 100 {
		rules = append(rules, hostabi.Rule{Action: "shell", Resource: fmt.Sprintf("tool%d *", i), Effect: hostabi.Allow})
	}
	parent := &hostabi.Parent{Agent: "a", Agents: []hostabi.AgentInfo{{ID: "a", Rules: rules}, {ID: "b", Rules: rules}}}
	for b.Loop() {
		ForChild(v2, parent, Child{Agent: "b", ToolLists: [][]string{{"Read", "Bash"}}})
	}
}
