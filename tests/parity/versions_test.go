package parity

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/opencode-weft/weft/tests/harness"
)

// host is a major version of opencode. Every scenario runs as each.
type host struct {
	name, version           string
	shellTool, subagentTool string
}

var (
	v1    = host{"v1", harness.V1, "bash", "task"}
	v2    = host{"v2", harness.V2, "shell", "subagent"}
	hosts = []host{v1, v2}
)

// host gives the one that opencode passes for now, which "host version=" can change.
func (s *scenario) host() host {
	if strings.HasPrefix(s.open.HostVersion+".", "1.") {
		return v1
	}
	return v2
}

// needV2 keeps a scenario from passing as v1 through something that only v2 has.
func (s *scenario) needV2(feature string) {
	if s.host() == v1 {
		s.Fatalf("v1 has no %s: put [v2] before the line, or skip the scenario with that reason", feature)
	}
}

func (h host) nameTools(setenv func(name, value string)) {
	setenv("SHELL_TOOL", h.shellTool)
	setenv("SUBAGENT_TOOL", h.subagentTool)
}

// condition refuses a name that it does not know, since a misspelt one would leave its line out on every host.
func (h host) condition(name string) (bool, error) {
	switch name {
	case v1.name, v2.name:
		return name == h.name, nil
	case "native":
		return *native, nil
	}
	return false, fmt.Errorf("there is no condition %q", name)
}

// hostT names each subtest FILE/HOST, and fails one that is skipped without a reason.
type hostT struct {
	*testing.T
	host string
}

func (t hostT) Run(name string, run func(testscript.T)) {
	t.T.Run(name+"/"+t.host, func(sub *testing.T) { run(hostT{sub, t.host}) })
}

func (t hostT) Skip(reason ...any) {
	if strings.TrimSpace(fmt.Sprint(reason...)) == "" {
		t.Fatal("a skip needs a reason, as in: [v1] skip 'v1 has no plugin RPC'")
	}
	t.T.Skip(reason...)
}

func (hostT) Verbose() bool { return testing.Verbose() }
