package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/textfile"
)

// resolved is the script that a name or a path stands for, and what workflow rules see of it.
type resolved struct {
	source hostabi.Source
	permit.Workflow
}

// resolve finds a script by its path, or else by its name. Launches and nested workflows both go through it.
func (l *location) resolve(who access, name, path string, done func(resolved, error)) {
	if path == "" {
		l.catalog.Load(name, func(source hostabi.Source, names []string, err error) {
			done(resolved{source, permit.Workflow{Saved: names, Claimed: []string{strings.TrimSpace(name)}}}, err)
		})
		return
	}
	l.readScript(who, path, func(file string, script []byte, err error) {
		found := resolved{source: hostabi.Source{File: path, Text: script}}
		switch {
		case err != nil:
			done(resolved{}, fmt.Errorf("scriptPath %s: %w", path, err))
		case who.unchecked:
			done(found, nil)
		default:
			l.catalog.NamesOf(file, func(names []string) {
				found.Saved = names
				done(found, nil)
			})
		}
	})
}

// readScript reads a script file if the session may read it, and gives it with its links resolved.
func (l *location) readScript(who access, asWritten string, done func(file string, script []byte, err error)) {
	if err := permit.CheckPath(asWritten); err != nil {
		done("", nil, err)
		return
	}
	file, needs, err := l.permits(who).ToRead(asWritten, l.store.SessionDir(who.session), l.options.ConfigDir+"/workflows")
	if who.unchecked {
		needs, err = nil, nil
	}
	if _, missing := l.disk.Stat(file); errors.Is(missing, fs.ErrNotExist) {
		err = errors.New("file not found")
	}
	if err != nil {
		done("", nil, err)
		return
	}
	l.approve(who, needs, "Read the workflow script "+file, func(err error) {
		var script []byte
		if err == nil {
			script, err = textfile.Read(l.disk, file, hostabi.MaxScriptBytes)
		}
		done(file, script, err)
	})
}

// identify works out which workflow a launch is, once its meta is known. A resumed
// run's script can be edited, so it is the saved workflow only while its bytes are.
func (p *launch) identify(done func()) {
	w := &p.workflow
	if w.Claimed = slices.Insert(w.Claimed, 0, p.meta.Name); p.resumed == nil || p.rehearsal != nil {
		done()
		return
	}
	earlier := p.resumed.record
	w.Claimed = append(w.Claimed, earlier.Saved...)
	switch {
	case len(w.Saved) > 0:
		done()
	case earlier.SavedDigest == digestOf(p.source.Text):
		w.Saved = earlier.Saved
		done()
	default:
		p.catalog.NamesOfText(p.source.Text, p.meta.Name, func(names []string) {
			w.Saved = names
			done()
		})
	}
}

func digestOf(script []byte) string {
	sum := sha256.Sum256(script)
	return hex.EncodeToString(sum[:])
}

// resolveNested gives a nested workflow's script if the session's rules let it run.
func (r *run) resolveNested(load *hostabi.Load, done func(hostabi.Source, error)) {
	who := r.access
	who.asking = func(withdraw func(error)) { r.cancelLoad = withdraw }
	r.resolve(who, load.Name, load.Path, func(found resolved, err error) {
		if err != nil || who.unchecked || !r.permits(who).RestrictsWorkflows() {
			done(found.source, err)
			return
		}
		judge := func() { r.approveNested(who, found.Workflow, func(err error) { done(found.source, err) }) }
		if len(found.Saved) > 0 {
			judge()
			return
		}
		r.inspect(found.source, func(read *hostabi.Inspection, err error) {
			if err != nil {
				done(found.source, err)
				return
			}
			if read.Meta != nil { // without one it cannot run
				found.Claimed = []string{read.Meta.Name}
			}
			judge()
		})
	})
}

// approveNested asks for each workflow at most once in a run.
func (r *run) approveNested(who access, workflow permit.Workflow, done func(error)) {
	needs, err := r.permits(who).ToNest(workflow)
	if err != nil || len(needs) == 0 || r.approved[needs[0].Resource] || r.over {
		done(err)
		return
	}
	name := needs[0].Resource
	detail := fmt.Sprintf("Workflow %q calls the workflow %q", r.record.Name, name)
	r.emit(hostabi.Effect{Show: &hostabi.Show{Session: who.session, Text: detail}})
	r.approve(who, needs, detail, func(err error) {
		if r.approved[name] = err == nil; err != nil {
			err = fmt.Errorf("the workflow %q was not approved: %w", name, err)
		}
		done(err)
	})
}
