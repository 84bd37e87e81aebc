// Package program, in this form, replaces the engine's in tests of the host. Each tool call is an order.
package program

import (
	"encoding/json"

	"github.com/opencode-weft/weft/hostabi"
)

type puppet struct {
	hostabi.Host
	seed    string
	alarm   int // the request that waits for it
	batches [][]*hostabi.Activity
}

func New(host hostabi.Host) *puppet { return &puppet{Host: host} }

func (p *puppet) answer(id int, value any) {
	text, _ := json.Marshal(value)
	p.Emit(hostabi.Effect{Response: &hostabi.Response{ID: id, Text: string(text)}})
}

func (p *puppet) Handle(batch hostabi.Batch) {
	if len(batch.Events) == 0 {
		p.answer(p.alarm, batch.Now)
	}
	var activities []*hostabi.Activity
	for _, event := range batch.Events {
		switch {
		case event.Boot != nil:
			p.seed = event.Boot.Seed
		case event.Reply != nil:
			p.answer(event.Reply.ID, event.Reply)
		case event.Activity != nil:
			activities = append(activities, event.Activity)
		case event.Request != nil:
			p.serve(event.Request)
		}
	}
	if activities != nil {
		p.batches = append(p.batches, activities)
	}
}

func (p *puppet) serve(r *hostabi.Request) {
	switch {
	case r.Open != nil && r.Open.Options == "trap":
		panic("cannot open")
	case r.Open != nil:
		p.Emit(hostabi.Effect{Response: &hostabi.Response{ID: r.ID, Surface: &hostabi.Surface{DataDir: p.seed}}})
	case r.Tool == nil:
		p.answer(r.ID, nil)
	case r.Tool.Name == "trap":
		panic("on purpose")
	case r.Tool.Name == "activities":
		p.answer(r.ID, p.batches)
	case r.Tool.Name == "file":
		p.answer(r.ID, p.File(parse[hostabi.FileOp](r.Tool.Input)))
	case r.Tool.Name == "alarm":
		p.alarm = r.ID
		p.Emit(hostabi.Effect{Alarm: &hostabi.Alarm{At: parse[int64](r.Tool.Input)}})
	case r.Tool.Name == "effect":
		effect := parse[hostabi.Effect](r.Tool.Input)
		effect.ID, effect.Location = r.ID, r.Location
		p.Emit(effect)
	}
}

func parse[T any](text string) (value T) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(err)
	}
	return value
}
