package launch

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/choose"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/library"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// ForSession plans a launch under the rules of the session that asks for it.
func ForSession(at *host.Location, scripts *library.Library, find Find, request Request, done func(*Plan, error)) {
	l := &launch{plan: Plan{Request: request, Sandbox: at.NewSandbox()}, at: at, done: done}
	l.plan.Sandbox.Open() // it is compiled while opencode describes the session
	access.Describe(at, request.Session, request.Agent, request.Call, func(who access.Session, err error) {
		if err == nil && request.Terminal != nil {
			err = choose.Start(who.Parent, &at.Options, request.Terminal.Model)
		}
		if err != nil {
			l.fail(err)
			return
		}
		l.plan.Who = who
		l.prepare(find, func() {
			l.findScript(scripts, func() {
				l.read(true, func() { l.plan.identify(scripts, l.authorize) })
			})
		})
	})
}

func (l *launch) findScript(scripts *library.Library, next func()) {
	p := &l.plan
	found := func(script library.Script, err error) {
		if err != nil {
			l.fail(err)
			return
		}
		p.Source, p.Workflow = script.Source, script.Workflow
		next()
	}
	switch inline := len(p.Source.Text) > 0; {
	case p.Path != "" || p.Name != "" && !inline:
		scripts.Find(p.Who, p.Name, p.Path, found)
	case inline:
		next()
	case p.Resumed != nil:
		source, err := p.Resumed.Script()
		found(library.Script{Source: source}, err)
	default:
		l.fail(errors.New("give one of script, name or scriptPath, or resumeFromRunId to resume a run"))
	}
}

// identify works out which workflow a launch is, once its meta is known. A resumed
// run's script can be edited, so it is the saved workflow only while its bytes are.
// So is a file that `weft run` has read.
func (p *Plan) identify(scripts *library.Library, next func()) {
	w := &p.Workflow
	w.Claimed = slices.Insert(w.Claimed, 0, p.Meta.Name)
	earlier := &store.Run{}
	if p.Resumed != nil {
		earlier = p.Resumed.Record
	} else if p.Terminal == nil {
		next()
		return
	}
	w.Claimed = append(w.Claimed, earlier.Saved...)
	switch {
	case len(w.Saved) > 0:
		next()
	case earlier.SavedDigest == digestOf(p.Source.Text):
		w.Saved = earlier.Saved
		next()
	default:
		scripts.NamesOfText(p.Source.Text, p.Meta.Name, func(names []string) {
			w.Saved = names
			next()
		})
	}
}

// Saved gives the names and the digest of the saved workflow that the run, or one that it resumes, is launched as.
func (p *Plan) Saved() (names []string, digest string) {
	switch {
	case len(p.Workflow.Saved) > 0:
		return p.Workflow.Saved, digestOf(p.Source.Text)
	case p.Resumed != nil:
		return p.Resumed.Record.Saved, p.Resumed.Record.SavedDigest
	}
	return nil, ""
}

func digestOf(script []byte) string {
	sum := sha256.Sum256(script)
	return hex.EncodeToString(sum[:])
}

// authorize applies the session's rules for the workflow tool.
func (l *launch) authorize() {
	p := &l.plan
	needs, err := p.Who.Permits().ToLaunch(p.Workflow)
	if err != nil {
		l.fail(err)
		return
	}
	if len(needs) > 0 {
		l.at.Show(p.Session, p.outline())
	}
	p.Who.Approve(needs, p.outline(), func(err error) {
		p.Approved = needs
		switch {
		case err != nil:
			l.fail(fmt.Errorf("the workflow was not approved, and nothing ran: %w", err))
		case p.Resumed != nil: // as late as can be, since the user may edit until then
			l.at.Process.Tasks.Go(func() { p.Resumed.Examine(p.Who.Permits()) }, l.conclude)
		default:
			l.conclude()
		}
	})
}

func (l *launch) conclude() {
	switch {
	case l.at.Closing():
		l.fail(host.ErrClosed)
	case l.plan.Call.Aborted():
		l.fail(errors.New("the call was cancelled, and nothing ran"))
	default:
		l.done(&l.plan, nil)
	}
}

func (p *Plan) outline() string {
	outline := fmt.Sprintf("Workflow %s: %s", text.Line(p.Meta.Name, text.NameWidth), text.Line(p.Meta.Description, text.ReasonWidth))
	var titles []string
	for _, phase := range p.Meta.Phases {
		titles = append(titles, phase.Title)
	}
	if len(titles) > 0 {
		outline += "\nPhases: " + text.Line(strings.Join(titles, " → "), 1000)
	}
	return outline
}
