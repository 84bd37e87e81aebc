package parity

import (
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

// launchIn runs a script to its end, and gives its result.
func launchIn(t *testing.T, world *harness.World, body string) string {
	defer world.Close()
	location := world.Boot(hostabi.Boot{Home: "/home"}).Open(hostabi.Open{Directory: "/project"})
	world.Settle()
	location.Tool("ses_main", "workflow", map[string]any{"script": meta + body})
	world.Settle()
	if len(world.Delivered) != 1 {
		t.Fatalf("%d notifications", len(world.Delivered))
	}
	return harness.Part(world.Delivered[0].Text, "result")
}

func TestW24CommandsThatEndTogetherShareAFingerprint(t *testing.T) {
	for body, want := range map[string]string{
		`await parallel(Array.from({ length: 200 }, () => () => shell(["true"])))`:    "F" + strings.Repeat("c", 200) + "F",
		`await shell(["true"]); await shell(["true"])`:                                "FcFcF",
		`await writeFile("a", "a"); await writeFile("b", "b"); await shell(["true"])`: "FFcFF", // the last is for weft diff, as files have changed
		`await readFile("a"); await now()`:                                            "F",
	} {
		world, got := harness.NewWorld(harness.Native{}, machine.NewMemory("/project", "/home").File, t.Fatalf), ""
		world.Exec = func(request hostabi.Exec) (hostabi.ExecResult, error) {
			if request.Argv[0] == "true" {
				got += "c"
			} else if slices.Contains(request.Argv, "write-tree") {
				got += "F"
			}
			return machine.Trees{}.Exec(request)
		}
		if launchIn(t, world, body); got != want {
			t.Errorf("%s\ngot %s, want %s", body, got, want)
		}
	}
}

func TestW25FilesAreReadNoFasterThanTheScriptTakesThem(t *testing.T) {
	disk := machine.NewMemory("/project", "/home")
	disk.File(hostabi.FileOp{Verb: hostabi.FileWrite, Path: "/project/big", Data: []byte(strings.Repeat("x", 1<<20))})
	ahead, most := 0, 0
	world := harness.NewWorld(harness.Native{}, func(op hostabi.FileOp) hostabi.FileResult {
		if op.Verb == hostabi.FileRead && op.Path == "/project/big" {
			ahead++
			most = max(most, ahead)
		}
		return disk.File(op)
	}, t.Fatalf)
	world.Heard = func(_ harness.Sandbox, encoded []byte, _ hostabi.SandboxResult) {
		var request hostabi.SandboxRequest
		if _, err := request.UnmarshalMsg(encoded); err == nil && request.Settle != nil {
			ahead -= len(request.Settle.Results)
		}
	}
	result := launchIn(t, world, `return (await parallel(Array.from({ length: 40 }, () => async () => (await readFile("big")).length))).reduce((a, b) => a + b)`)
	if result != "41943040" || most > 9 {
		t.Errorf("the result is %s, and %d MiB waited for the script", result, most)
	}
}
