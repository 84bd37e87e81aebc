package cli

import (
	"strings"
	"testing"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, v := range verbs() {
		if !strings.Contains(v.help, "\n  weft "+v.name+" ") {
			t.Errorf("the help of %s has no example", v.name)
		}
	}
}
