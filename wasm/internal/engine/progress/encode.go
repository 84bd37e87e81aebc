package progress

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// An agent's view is encoded once, for the file and for the delta. encoding/json would scan it again
// inside each, and to encode it twice makes a fan-out a tenth slower. So it is put in place as it is.

func encodeView(agent *hostabi.AgentView) []byte {
	encoded, _ := json.Marshal(agent) // a view holds nothing that could fail
	return encoded
}

// openField appends an encoded object that is not empty, left open for the value of one more field.
func openField(out []byte, object, name string) []byte {
	out = append(append(out, object[:len(object)-1]...), ',')
	return append(strconv.AppendQuote(out, name), ':')
}

// appendAgentLines adds a hostabi.FeedLine for each view, in the order of their indexes.
func appendAgentLines(lines []byte, views map[int][]byte) []byte {
	head, size := store.JSON(hostabi.FeedLine{Type: store.FeedAgent}), 0
	for _, view := range views {
		size += 2*len(head) + len(view)
	}
	lines = slices.Grow(lines, size)
	for _, index := range slices.Sorted(maps.Keys(views)) {
		lines = append(append(openField(lines, head, "agent"), views[index]...), "}\n"...)
	}
	return lines
}

// deltaHead is a hostabi.Delta without its agents.
type deltaHead struct {
	Seq   int               `json:"seq"`
	Epoch string            `json:"epoch"`
	Runs  []hostabi.RunView `json:"runs"`
}

func encodeDelta(head deltaHead, views [][]byte) string {
	opening := openField(nil, store.JSON(head), "agents")
	size := len(opening) + len("[]}")
	for _, view := range views {
		size += len(view) + len(",")
	}
	var delta strings.Builder
	delta.Grow(size)
	delta.Write(opening)
	delta.WriteByte('[')
	for i, view := range views {
		if i > 0 {
			delta.WriteByte(',')
		}
		delta.Write(view)
	}
	delta.WriteString("]}")
	return delta.String()
}
