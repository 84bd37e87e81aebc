package control

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/live"
	"github.com/opencode-weft/weft/wasm/internal/manual"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// relaunchForUser serves the user's resume of a run that has ended. A host that cannot force a prompt has none
// at all in a session that has called no tool, so there a script that will need one is resumed by the model.
func (c *Control) relaunchForUser(request *host.Request, f found, o order, show func(string, error)) {
	script, _ := c.at.Disk.Read(f.dir.File(store.ScriptFile), hostabi.MaxScriptBytes) // the launch reports a failure
	runs, writes := bytes.Contains(script, []byte("shell(")), bytes.Contains(script, []byte("writeFile("))
	if c.at.Traits.ForcesPrompts || c.called[request.Session] || o.MaxCost > 0 || !runs && !writes {
		c.relaunch(request.Session, o, show)
		return
	}
	access.Describe(c.at, request.Session, "", nil, func(who access.Session, err error) {
		if err == nil && (runs && who.Permits().Asks(c.at.Dialect.Shell) || writes && who.Permits().Asks("edit")) {
			request.Respond(hostabi.Response{Prompt: manual.Resume(f.record.RunID)})
		} else {
			c.relaunch(request.Session, o, show)
		}
	})
}

func (c *Control) relaunch(session string, o order, show func(string, error)) {
	c.launcher.Relaunch(launch.Request{Session: session, Resume: o.RunID, MaxCost: o.MaxCost, Granted: o.MaxCost}, func(r *live.Run, err error) {
		if err != nil {
			show("", err)
			return
		}
		resumes := fmt.Sprintf("Run %s resumes %s, and reuses its finished agents.", r.Record.RunID, r.Record.ResumedFrom)
		show(strings.Join(append([]string{resumes}, r.Advice...), "\n"), nil)
	})
}
