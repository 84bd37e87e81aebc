package parity

import (
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

func TestW15ToolDefinitionsAreSmall(t *testing.T) {
	for _, version := range []string{harness.V1, harness.V2} {
		world := harness.NewWorld(harness.Native{}, machine.NewMemory("/project", "/home").File, t.Fatalf)
		location := world.Boot(hostabi.Boot{Home: "/home"}).Open(hostabi.Open{Directory: "/project", HostVersion: version})
		world.Settle()
		size := 0
		for _, tool := range location.Surface.Tools {
			size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
		}
		if size == 0 || size > 6000 {
			t.Errorf("opencode %s gets %d bytes of tool definitions", version, size)
		}
	}
}
