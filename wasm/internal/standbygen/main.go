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
	"path"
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

// machine has no files. It keeps the one that is written, which is the skill.
type machine struct {
	standby *hostabi.Standby
	skill   []byte
}

func (m *machine) File(op hostabi.FileOp) hostabi.FileResult {
	switch op.Verb {
	case hostabi.FileWrite:
		m.skill = op.Data
	case hostabi.FileMkdir:
	default:
		return hostabi.FileResult{Code: "ENOENT"}
	}
	return hostabi.FileResult{}
}

func (m *machine) Emit(effect hostabi.Effect) {
	if effect.Standby != nil {
		m.standby = effect.Standby
	}
}

func open(version, pluginOptions string) *machine {
	m := &machine{}
	boot := &hostabi.Boot{Rests: true, Home: "/<home>", Env: map[string]string{"XDG_DATA_HOME": "/<data>", "XDG_CONFIG_HOME": "/<config>"}}
	request := &hostabi.Request{ID: 1, Location: 1, Open: &hostabi.Open{Directory: "/<ancestor>", HostVersion: version, Options: pluginOptions}}
	engine.New(m).Handle(hostabi.Batch{Events: []hostabi.Event{{Boot: boot}, {Request: request}}})
	return m
}

// shipped gives the Standby as a host would get it, but with the skill in the package and not in the data directory.
func (m *machine) shipped() json.RawMessage {
	standby := *m.standby
	for i, skill := range standby.Surface.Skills {
		if skill.Path != "" {
			standby.Surface.Skills[i].Path, standby.Surface.Skills[i].Content = "/<dist>/skill/"+path.Base(skill.Path), ""
			standby.Looks = standby.Looks[:len(standby.Looks)-1]
		}
	}
	var out bytes.Buffer
	packed, _ := standby.MarshalMsg(nil) // appending to a slice cannot fail
	if _, err := msgp.UnmarshalAsJSON(&out, packed); err != nil {
		log.Fatal(err)
	}
	return []byte(strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(out.String()))
}

func main() {
	log.SetFlags(0)
	switch strings.Join(os.Args[1:], " ") {
	case "standby.json":
		names, variables := options.AtStart()
		os.Stdout.Write(store.Encode(built{names, append(variables, host.PrivateVariable), open("1", "").shipped(), open("2", "").shipped()}))
	case "SKILL.md":
		os.Stdout.Write(open("1", "").skill)
	default:
		log.Fatal("usage: standbygen standby.json | SKILL.md")
	}
}
