// Package program picks what engine.wasm is: opencode's engine or the weft command.
package program

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/cli"
	"github.com/opencode-weft/weft/wasm/internal/engine"
)

// New returns the handler of every batch. The first batch's Boot event decides.
func New(host hostabi.Host) func(hostabi.Batch) {
	var handle func(hostabi.Batch)
	return func(batch hostabi.Batch) {
		switch {
		case handle != nil:
		case len(batch.Events) > 0 && batch.Events[0].Boot != nil && batch.Events[0].Boot.Terminal != nil:
			handle = cli.New(host).Handle
		default:
			handle = engine.New(host).Handle
		}
		handle(batch)
	}
}
