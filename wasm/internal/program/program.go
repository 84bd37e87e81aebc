// Package program picks what engine.wasm is: opencode's engine or the weft command.
package program

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/cli"
	"github.com/opencode-weft/weft/wasm/internal/engine"
)

// Program handles every batch. The first batch's Boot event decides what it is.
type Program struct {
	host   hostabi.Host
	handle func(hostabi.Batch)
	engine *engine.Engine
}

// New returns a program that acts through host.
func New(host hostabi.Host) *Program { return &Program{host: host} }

// Handle takes in a batch.
func (p *Program) Handle(batch hostabi.Batch) {
	switch {
	case p.handle != nil:
	case len(batch.Events) > 0 && batch.Events[0].Boot != nil && batch.Events[0].Boot.Terminal != nil:
		p.handle = cli.New(p.host).Handle
	default:
		p.engine = engine.New(p.host)
		p.handle = p.engine.Handle
	}
	p.handle(batch)
}

// Close frees what a program that will get no more batches still waits with.
func (p *Program) Close() {
	if p.engine != nil {
		p.engine.Close()
	}
}
