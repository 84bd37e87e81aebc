// Command standbygen prints what spares a first start the engine: its own hostabi.Standby for the default
// options on a machine with no saved workflow, in which names such as /<data> stand for the folders.
//
//	standbygen standby.json | SKILL.md
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// built is read by plugin-js/adapter/standbys.ts.
type built struct {
	// Options and Variables are the settings under which the engine's Standby is another.
	Options   []string        `json:"options"`
	Variables []string        `json:"variables"`
	V1        json.RawMessage `json:"v1"`
	V2        json.RawMessage `json:"v2"`
}

const shippedSkill = "/<dist>/skill/SKILL.md"

// machine has no file but the skill that ships. It takes the one that the engine writes for that.
type machine struct {
	standby *hostabi.Standby
	skill   []byte
}

func (m *machine) File(op hostabi.FileOp) hostabi.FileResult {
	switch {
	case op.Verb == hostabi.FileWrite:
		m.skill = op.Data
	case op.Path == shippedSkill:
		return hostabi.FileResult{Data: m.skill}
	case op.Verb != hostabi.FileMkdir:
		return hostabi.FileResult{Code: "ENOENT"}
	}
	return hostabi.FileResult{}
}

func (m *machine) Emit(effect hostabi.Effect) {
	if effect.Standby != nil {
		m.standby = effect.Standby
	}
}

func newMachine() *machine {
	m := &machine{}
	m.open("1", "")
	return m
}

func (m *machine) open(version, pluginOptions string) *hostabi.Standby {
	boot := &hostabi.Boot{Rests: true, Skill: shippedSkill, Home: "/<home>", Env: map[string]string{"XDG_DATA_HOME": "/<data>", "XDG_CONFIG_HOME": "/<config>"}}
	request := &hostabi.Request{ID: 1, Location: 1, Open: &hostabi.Open{Directory: "/<ancestor>", HostVersion: version, Options: pluginOptions}}
	engine.New(m).Handle(hostabi.Batch{Events: []hostabi.Event{{Boot: boot}, {Request: request}}})
	return m.standby
}

// asJSON gives a Standby as a host would get it.
func asJSON(standby *hostabi.Standby) json.RawMessage {
	var out bytes.Buffer
	packed, _ := standby.MarshalMsg(nil) // appending to a slice cannot fail
	if _, err := msgp.UnmarshalAsJSON(&out, packed); err != nil {
		log.Fatal(err)
	}
	return out.Bytes()
}

func main() {
	log.SetFlags(0)
	m := newMachine()
	switch strings.Join(os.Args[1:], " ") {
	case "standby.json":
		names, variables := options.AtStart()
		os.Stdout.Write(store.Encode(built{names, append(variables, host.PrivateVariable), asJSON(m.open("1", "")), asJSON(m.open("2", ""))}))
	case "SKILL.md":
		os.Stdout.Write(m.skill)
	default:
		log.Fatal("usage: standbygen standby.json | SKILL.md")
	}
}
