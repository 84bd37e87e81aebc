package choose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

func TestCandidates(t *testing.T) {
	for _, c := range []struct{ model, fallbacks, from, want string }{
		{"", "", "", "fake/m1; 0 warnings"},
		{"", "fake/m2 other/m3", "", "fake/m1 fake/m2 other/m3; 0 warnings"},
		{"fake/m2", "m2 inherit", "", "fake/m2 fake/m1; 0 warnings"},
		{"nobody/none", "nothing fake/m2", "", "fake/m2; 2 warnings"},
		{"nothing", "nobody/none", "", "fake/m1; 0 warnings"},
		{"nobody/none", "nobody/else", "", `unknown model "nobody/none"`},
		{"", "inherit fake/m2 other/m3", "fake/m2", "fake/m2 other/m3; 0 warnings"},
		{"", "", "other/m3", "other/m3; 0 warnings"},
	} {
		s := setting(t, nil, "fake/m1", "fake/m2", "other/m3")
		found, warnings, err := s.Candidates(hostabi.AgentOptions{Model: c.model, FallbackModels: strings.Fields(c.fallbacks)}, c.from)
		var models []string
		for _, candidate := range found {
			models = append(models, candidate.Model.String())
		}
		got := fmt.Sprintf("%s; %d warnings", strings.Join(models, " "), len(warnings))
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
