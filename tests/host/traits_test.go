package host

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

// A host that states only its version gets what the adapters state, which traits.test.mjs checks against the same file.
func TestTraitsOfAVersion(t *testing.T) {
	var hosts []struct {
		Versions []string
		Traits   hostabi.Traits
	}
	file, err := os.ReadFile("testdata/traits.json")
	if err == nil {
		err = json.Unmarshal(file, &hosts)
	}
	if err != nil || len(hosts) == 0 {
		t.Fatalf("no hosts: %v", err)
	}
	for _, host := range hosts {
		for _, version := range host.Versions {
			if got := (&hostabi.Open{HostVersion: version}).HostTraits(); got != host.Traits {
				t.Errorf("%s: got %+v, want %+v", version, got, host.Traits)
			}
		}
	}
}

func TestStatedTraitsOverruleTheVersion(t *testing.T) {
	stated := hostabi.Traits{Family: 9, ShellTool: "sh"}
	if got := (&hostabi.Open{HostVersion: "1", Traits: &stated}).HostTraits(); got != stated {
		t.Errorf("got %+v", got)
	}
}
