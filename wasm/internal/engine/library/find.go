package library

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/textfile"
)

// Script is what a name or a path stands for, and what workflow rules see of it.
type Script struct {
	Source   hostabi.Source
	Workflow permit.Workflow
}

// Find gives a session a script by its path, if it may read that, or else by its name.
// Launches and nested workflows both go through it.
func (l *Library) Find(who access.Session, name, path string, done func(Script, error)) {
	if path == "" {
		l.byName(name, done)
		return
	}
	file, needs, err := l.locate(who.Permits, who.ID, path)
	if err != nil {
		done(Script{}, pathError(path, err))
		return
	}
	who.Approve(needs, "Read the workflow script "+file, func(err error) {
		var script []byte
		if err == nil {
			script, err = textfile.Read(l.at.Disk, file, hostabi.MaxScriptBytes)
		}
		if err != nil {
			done(Script{}, pathError(path, err))
			return
		}
		l.catalog.NamesOf(file, func(names []string) {
			done(Script{hostabi.Source{File: path, Text: script}, permit.Workflow{Saved: names}}, nil)
		})
	})
}

// FindAny is Find for the user of a terminal, who may read whatever the system lets them.
func (l *Library) FindAny(name, path string, done func(hostabi.Source, error)) {
	if path == "" {
		l.byName(name, func(found Script, err error) { done(found.Source, err) })
		return
	}
	everything := func() permit.Session {
		return access.PermitsAt(l.at, []hostabi.Rule{{Action: "*", Resource: "*", Effect: hostabi.Allow}})
	}
	var script []byte
	file, _, err := l.locate(everything, "", path)
	if err == nil {
		script, err = textfile.Read(l.at.Disk, file, hostabi.MaxScriptBytes)
	}
	if err != nil {
		done(hostabi.Source{}, pathError(path, err))
		return
	}
	done(hostabi.Source{File: path, Text: script}, nil)
}

// NamesOfText gives the names of a saved workflow that is this script, byte for byte, if there is one.
func (l *Library) NamesOfText(script []byte, metaName string, done func(names []string)) {
	l.catalog.NamesOfText(script, metaName, done)
}

func (l *Library) byName(name string, done func(Script, error)) {
	l.catalog.Load(name, func(source hostabi.Source, names []string, err error) {
		done(Script{source, permit.Workflow{Saved: names, Claimed: []string{strings.TrimSpace(name)}}}, err)
	})
}

// locate gives a script's file with its links resolved, and what reading it needs. A refused path never reaches the disk.
func (l *Library) locate(permits func() permit.Session, session, asWritten string) (file string, needs []permit.Need, err error) {
	if err := permit.CheckPath(asWritten); err != nil {
		return "", nil, err
	}
	file, needs, err = permits().ToRead(asWritten, l.at.Store.SessionDir(session), l.at.Options.ConfigDir+"/workflows")
	if _, missing := l.at.Disk.Stat(file); errors.Is(missing, fs.ErrNotExist) {
		err = errors.New("file not found")
	}
	return file, needs, err
}

func pathError(path string, err error) error { return fmt.Errorf("scriptPath %s: %w", path, err) }
