package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/textfile"
)

// access is the session whose permissions apply to what the engine does for a script.
type access struct {
	session   string
	request   *call // its tool call, while that is pending
	rules     []hostabi.Rule
	unchecked bool // a dry run reads what its user can
	// asking, if set, is told how to withdraw each question.
	asking func(withdraw func(error))
}

// describe asks the host what a session is. A tool call knows its agent better than the session does.
func (l *location) describe(session, agent string, done func(*hostabi.Parent, error)) {
	l.call(hostabi.Effect{Describe: &hostabi.Describe{Session: session}}, func(reply hostabi.Reply) {
		if reply.Parent == nil {
			done(nil, fmt.Errorf("the calling session could not be read: %s", reply.Error))
			return
		}
		reply.Parent.Agent = cmp.Or(agent, reply.Parent.Agent)
		done(reply.Parent, nil)
	})
}

// ask puts a question to the user. In a tool call it waits as long as the call
// does; otherwise for permissionWaitMs. withdraw ends it with the given reason.
func (l *location) ask(who access, question hostabi.Ask, done func(error)) (withdraw func(error)) {
	var id int
	var timer *loop.Timer
	settled := false
	settle := func(err error) {
		if !settled {
			settled = true
			timer.Stop()
			done(err)
		}
	}
	withdraw = func(reason error) {
		if !settled {
			l.emit(hostabi.Effect{Withdraw: &hostabi.Withdraw{Ask: id}})
			settle(reason)
		}
	}
	if question.Session = who.session; who.request.pending() {
		question.Request = who.request.id
		who.request.onAbort = func() { withdraw(errors.New("the call was cancelled")) }
	} else if wait := l.options.PermissionWaitMs; wait > 0 {
		timer = l.loop.After(wait, func() { withdraw(fmt.Errorf("nobody answered within %d ms (permissionWaitMs)", wait)) })
	}
	id = l.call(hostabi.Effect{Ask: &question}, func(reply hostabi.Reply) {
		if reply.Error != "" {
			settle(errors.New(reply.Error))
		} else {
			settle(nil)
		}
	})
	if who.asking != nil {
		who.asking(withdraw)
	}
	return withdraw
}

// readScript reads a script file if the session may read it.
func (l *location) readScript(who access, asWritten string, done func(hostabi.Source, error)) {
	refuse := func(err error) { done(hostabi.Source{}, fmt.Errorf("scriptPath %s: %w", asWritten, err)) }
	if err := permit.CheckPath(asWritten); err != nil {
		refuse(err)
		return
	}
	file := asWritten
	if rest, home := strings.CutPrefix(file, "~/"); home {
		file = l.boot.Home + "/" + rest
	}
	real, err := l.disk.RealPath(disk.Resolve(l.directory, file))
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("file not found")
	}
	var needs []permit.Need
	if err == nil && !who.unchecked {
		trusted := []string{l.real(l.store.SessionDir(who.session)), l.real(l.options.ConfigDir + "/workflows")}
		needs, err = permit.ToRead(who.rules, l.host.dialect, l.real(l.project), l.real(l.directory), trusted, real)
	}
	var next func(error)
	next = func(err error) {
		if err != nil {
			refuse(err)
		} else if len(needs) > 0 {
			need := needs[0]
			needs = needs[1:]
			l.ask(who, hostabi.Ask{Action: need.Action, Resources: []string{need.Resource}, Detail: "Read the workflow script " + real}, next)
		} else if script, err := textfile.Read(l.disk, real, hostabi.MaxScriptBytes); err != nil {
			refuse(err)
		} else {
			done(hostabi.Source{File: asWritten, Text: script}, nil)
		}
	}
	next(err)
}

// real resolves the links in a folder's path. One that does not exist holds no file to compare.
func (l *location) real(dir string) string {
	if resolved, err := l.disk.RealPath(dir); err == nil {
		return resolved
	}
	return dir
}

// shellVerdict applies shell rules to a command line: the strictest verdict over
// the line and each command in it. Quotes are not honoured, which can only make it stricter.
func shellVerdict(rules []hostabi.Rule, action, line string) (verdict hostabi.Verdict, unapproved []string) {
	if permit.Evaluate(rules, action, line) == hostabi.Deny {
		return hostabi.Deny, nil
	}
	line = strings.NewReplacer("2>&1", "", ">&2", "").Replace(line)
	for _, command := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(";&|\n\r`(){}", r) }) {
		words := strings.Fields(command)
		bare := words
		for len(bare) > 0 && (strings.Contains(bare[0], "=") || slices.Contains(shellKeywords, bare[0])) {
			bare = bare[1:]
		}
		if len(words) == 0 {
			continue
		}
		command = strings.Join(words, " ")
		verdict = permit.Evaluate(rules, action, command)
		if verdict == hostabi.Deny || len(bare) > 0 && permit.Evaluate(rules, action, strings.Join(bare, " ")) == hostabi.Deny {
			return hostabi.Deny, nil
		}
		if verdict == hostabi.AskUser {
			unapproved = append(unapproved, command)
		}
	}
	if len(unapproved) > 0 {
		return hostabi.AskUser, unapproved
	}
	return hostabi.Allow, nil
}

var shellKeywords = []string{"if", "then", "elif", "else", "while", "until", "do", "time", "!"}
