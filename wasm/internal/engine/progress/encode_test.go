package progress

import (
	"encoding/json"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

func TestViewsPutInPlaceEqualTheEncodersOwn(t *testing.T) {
	agents := []hostabi.AgentView{{Label: `"},{"`}, {Index: 1, Label: "a\nb\\ é"}, {Index: 2}}
	for count := range len(agents) + 1 {
		delta := hostabi.Delta{Seq: 7, Epoch: `e"}`, Runs: []hostabi.RunView{{Name: "}"}}, Agents: agents[:count]}
		views, byIndex, want := [][]byte{}, map[int][]byte{}, "a log\n"
		for i := range delta.Agents {
			byIndex[i] = encodeView(&agents[i])
			views = append(views, byIndex[i])
			line, _ := json.Marshal(hostabi.FeedLine{Type: store.FeedAgent, Agent: &agents[i]})
			want += string(line) + "\n"
		}
		if got := string(appendAgentLines([]byte("a log\n"), byIndex)); got != want {
			t.Errorf("the feed has\n%swant\n%s", got, want)
		}
		if got := encodeDelta(deltaHead{delta.Seq, delta.Epoch, delta.Runs}, views); got != store.JSON(delta) {
			t.Errorf("the delta is\n%s\nwant\n%s", got, store.JSON(delta))
		}
	}
}
