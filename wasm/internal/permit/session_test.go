package permit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

// outcome gives "allow", the denial, or what is asked for, with "!" after what is forced.
func outcome(asks []Need, err error) string {
	if err != nil {
		return strings.TrimPrefix(err.Error(), "this session's ")
	} else if len(asks) == 0 {
		return "allow"
	}
	var needs []string
	for _, need := range asks {
		needs = append(needs, need.Action+" "+need.Resource+map[bool]string{true: "!"}[need.Force])
	}
	return "ask " + strings.Join(needs, ", ")
}

// linked is a session in /p/sub of the project /p. /p/sub/out links to /etc, and /in to /p/sub.
func linked(d Dialect, rules string) Session {
	memory := machine.NewMemory("/p/sub", "/etc/ssl", "/home/u")
	links := strings.NewReplacer("^/p/sub/out", "/etc", "^/in", "/p/sub", "^", "")
	return Session{
		Rules: parse("* * allow; external_directory * ask;" + rules), Dialect: d, Project: "/p", Directory: "/p/sub", Home: "/home/u",
		Disk: func(op hostabi.FileOp) hostabi.FileResult {
			if op.Verb == hostabi.FileRealPath {
				op.Path = links.Replace("^" + op.Path)
			}
			return memory.File(op)
		},
	}
}

func TestToWrite(t *testing.T) {
	for _, c := range []struct{ rules, path, file, want string }{
		{"read * deny", "a", "/p/sub/a", "allow"},
		{"", "~/a", "/home/u/a", "ask external_directory /home/u/*"},
		{"", "~a", "/p/sub/~a", "allow"},
		{"", "out/a", "/etc/a", "ask external_directory /etc/*"},
		{"", "/in/a", "/p/sub/a", "allow"},
		{"edit out/* deny", "out/a", "/etc/a", "edit permission denies out/a"},
		{"edit sub/* deny", "a", "/p/sub/a", "edit permission denies sub/a"},
		{"edit /p/* deny", "a", "/p/sub/a", "edit permission denies /p/sub/a"},
		{"edit /p/* deny; edit a allow", "a", "/p/sub/a", "allow"},
		{"edit ../* deny", "/etc/a", "/etc/a", "ask external_directory /etc/*"},
		{"edit * deny; external_directory * deny", "/etc/a", "/etc/a", "external_directory permission denies /etc/*"},
	} {
		if file, asks, err := linked(v2, c.rules).ToWrite(c.path); file != c.file || outcome(asks, err) != c.want {
			t.Errorf("%s under %q: %s, %s", c.path, c.rules, file, outcome(asks, err))
		}
	}
}

func TestMayRead(t *testing.T) {
	for file, want := range map[string]bool{"/p/a": true, "/p/sub/out": true, "/p/a.env": false, "/p/secret/a": false, "/etc/a": false} {
		if got := linked(v2, "read *.env ask; read secret/* deny").MayRead(file); got != want {
			t.Errorf("%s: got %v", file, got)
		}
	}
}

func TestOutsideGitOnlyTheDirectoryIsInside(t *testing.T) {
	s := linked(v2, "")
	if s.Project = "/"; !s.MayRead("/p/sub/a") || s.MayRead("/p/a") {
		t.Errorf("its own file: %v; one above: %v", s.MayRead("/p/sub/a"), s.MayRead("/p/a"))
	}
}

func TestWhatACommandLineAsksFor(t *testing.T) {
	const external = "ask external_directory "
	for _, c := range []struct {
		dialect           Dialect
		rules, line, want string
	}{
		{v2, "", "cd .. && cd /in", "allow"},
		{v2, "", "cd /etc; cd /etc", external + "/etc/*"},
		{v2, "", "cd /etc/new", external + "/etc/new/*"},
		{v1, "", "cd /etc/new", external + "/etc/*"},
		{v1, "", "cat /etc/passwd", external + "/etc/*"},
		{v1, "", "rm -r /etc/ssl", external + "/etc/ssl/*"},
		{v1, "", "rm /etc/ssl/*/a", external + "/etc/ssl/*"},
		{v1, "", "ls /etc", "allow"},
		{v1, "", "rm out", "allow"},
		{v2, "shell * ask; shell A=1 * allow", "A=1 make", "ask shell make"},
		{v2, "shell * ask; shell sh * allow", "sh -c make", "allow"},
		{v2, "", "echo 'open", "ask shell echo 'open!"},
		{v2, "edit * deny", "alias a=b", "allow"},
		{v2, "shell rm * deny; shell ls * allow", "alias a=b", "ask shell alias a=b!"},
	} {
		if got := outcome(linked(c.dialect, c.rules).ToRun(c.line)); got != c.want {
			t.Errorf("%s under %q: got %q, want %q", c.line, c.rules, got, c.want)
		}
	}
}

func TestOnWindowsALineThatBashCannotReadIsAskedAboutOnlyUnderARule(t *testing.T) {
	for rules, want := range map[string]hostabi.Verdict{"": hostabi.Allow, "shell rm * deny": hostabi.AskUser} {
		s := linked(v2, rules)
		s.Windows = true
		if got := verdictOf(s.ToRun("if (Test-Path a) { dir }")); got != want {
			t.Errorf("under %q it is %s", rules, got)
		}
	}
}

func TestForNames(t *testing.T) {
	for rules, want := range map[string]string{
		"":                                  "ask a false",
		"x * deny":                          "deny a false",
		"x b allow":                         "allow b true",
		"x * deny; x b allow":               "allow b true",
		"x b deny; x * allow":               "allow a false",
		"x a allow; x b deny; x c ask":      "deny b true",
		"x a ask; x b ask; x c allow":       "ask a true",
		"x * allow; x ** deny; x ? allow":   "allow a true",
		"x * allow; y b deny; x other deny": "allow a false",
	} {
		verdict, name, named := ForNames(parse(rules), "x", "a", "", "b", "c")
		if got := fmt.Sprintf("%s %s %v", verdict, name, named); got != want {
			t.Errorf("%q gives %s, want %s", rules, got, want)
		}
	}
}
