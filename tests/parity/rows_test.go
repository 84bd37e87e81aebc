package parity

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// rows are the IDs of the specification, as ranges.
var rows = []struct {
	series      string
	first, last int
}{{"P", 1, 6}, {"P", 10, 16}, {"P", 20, 37}, {"P", 40, 44}, {"P", 50, 63}, {"P", 70, 79}, {"X", 1, 21}, {"D", 1, 15}, {"W", 1, 49}}

// testNames finds the row that a test's name starts with, by the kind of file.
var testNames = map[string]*regexp.Regexp{
	"_test.go": regexp.MustCompile(`(?m)^func Test([PXDW]\d\d)`),
	".e2e.mjs": regexp.MustCompile("\\btest\\(\\s*[\"`]([PXDW]\\d\\d) "),
}

func TestEveryRowHasATest(t *testing.T) {
	files, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	tested := map[string]bool{}
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".txtar") {
			id, _, _ := strings.Cut(file.Name(), "-")
			tested[id] = true
		}
		for suffix, names := range testNames {
			if !strings.HasSuffix(file.Name(), suffix) {
				continue
			}
			source, err := os.ReadFile(file.Name())
			if err != nil {
				t.Fatal(err)
			}
			for _, found := range names.FindAllSubmatch(source, -1) {
				tested[string(found[1])] = true
			}
		}
	}
	for _, r := range rows {
		for n := r.first; n <= r.last; n++ {
			id := fmt.Sprintf("%s%02d", r.series, n)
			if !tested[id] {
				t.Errorf("no test is named after %s", id)
			}
			delete(tested, id)
		}
	}
	for id := range tested {
		t.Errorf("a test is named after %s, which is not a row", id)
	}
}
