package permit

import (
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
	"github.com/opencode-weft/weft/wasm/internal/shell"
)

func verdictOf(asks []Need, err error) hostabi.Verdict {
	switch {
	case err != nil:
		return hostabi.Deny
	case len(asks) > 0:
		return hostabi.AskUser
	}
	return hostabi.Allow
}

func session(d Dialect, effects ...[3]string) Session {
	s := Session{Rules: parse("* * allow"), Dialect: d, Disk: machine.NewMemory("/p", "/etc").File, Project: "/p", Directory: "/p", Home: "/home"}
	for _, rule := range effects {
		s.Rules = append(s.Rules, hostabi.Rule{Action: rule[0], Resource: rule[1], Effect: hostabi.Verdict(rule[2])})
	}
	return s
}

func TestAShellRuleHoldsUnderEverySpelling(t *testing.T) {
	for _, line := range []string{
		"touch f", "touch", "true && touch ${PWD}/f", "A=1 touch f", `A="a b" touch f`, "time touch f", "! touch f", "${X}touch f", "$X touch f",
		`"$X"touch f`, "t${X}ouch f", "${X:-touch} f", `"touch" f`, `to\uch f`, `$'\x74ouch' f`, "/usr/bin/touch f", "touch\tf", "touch \\\nf",
		">out touch f", "env -u B A=1 touch f", "command touch f", "timeout 5s nice -n 3 touch f", "echo f | xargs touch", "echo $(touch f)",
		"echo `touch f`", `echo "${X:-$(touch f)}"`, "cat <(touch f)", "cat <<E\n$(touch f)\nE", "if true; then touch f; fi", "f() { touch f; }",
		"for a in 1; do touch $a; done", "case a in a) touch f;; esac", "sh -c 'touch f'", `bash -ec "eval 'touch f'"`, "sh <<E\ntouch f\nE",
		"trap 'touch f' EXIT", "export A=$(touch f)", "true\r\ntouch f", "coproc touch f",
	} {
		for _, effect := range []hostabi.Verdict{hostabi.Deny, hostabi.AskUser} {
			if got := verdictOf(session(v2, [3]string{"shell", "touch *", string(effect)}).ToRun(line)); got != effect {
				t.Errorf("%q is %s under a rule that says %s", line, got, effect)
			}
		}
	}
}

func TestToRun(t *testing.T) {
	listed := [][3]string{{"shell", "*", "ask"}, {"shell", "npm *", "allow"}, {"shell", "./bin/jest *", "allow"}, {"shell", "rm *", "deny"}}
	excepted := [][3]string{{"shell", "python *", "deny"}, {"shell", "venv/python *", "allow"}}
	outside := [][3]string{{"external_directory", "/etc/*", "deny"}, {"external_directory", "/home/*", "ask"}}
	for _, c := range []struct {
		dialect Dialect
		rules   [][3]string
		line    string
		want    hostabi.Verdict
	}{
		{v2, listed, "npm test 2>&1 | npm run report", hostabi.Allow},
		{v2, listed, `npm test -- "a|b" ${X}`, hostabi.Allow},
		{v2, listed, "./bin/jest", hostabi.Allow},
		{v2, listed, "npm test $(make)", hostabi.AskUser},
		{v2, listed, "CI=1 npm test", hostabi.AskUser},
		{v2, listed, "npm test; > f", hostabi.AskUser},
		{v2, listed, `npm exec "true; rm x"`, hostabi.Deny},
		{v2, listed, "rm x; echo '", hostabi.Deny},
		{v2, excepted, "venv/python -m unittest", hostabi.Allow},
		{v2, excepted, "/usr/bin/python -m unittest", hostabi.Deny},
		{v2, excepted, "command -v python", hostabi.Allow},
		{v2, excepted, "alias p=python", hostabi.AskUser},
		{v2, nil, "alias p=python", hostabi.Allow},
		{v2, nil, "echo 'open", hostabi.AskUser},
		{v2, nil, strings.Repeat("$(", 20_000) + strings.Repeat(")", 20_000), hostabi.AskUser},
		{v2, nil, strings.Repeat("true && ", 10_000) + "true", hostabi.AskUser},
		{v2, outside, "cd ../etc && ls", hostabi.Deny},
		{v2, outside, "cd ~", hostabi.AskUser},
		{v2, outside, "cd sub && cat /etc/passwd", hostabi.Allow},
		{v1, outside, "cat /etc/pass*", hostabi.Deny},
		{v1, outside, "rm */../../etc/a", hostabi.Deny},
		{v1, outside, "rm */../a", hostabi.Allow},
	} {
		if got := verdictOf(session(c.dialect, c.rules...).ToRun(c.line)); got != c.want {
			t.Errorf("%.60q is %s, want %s", c.line, got, c.want)
		}
	}
}

func TestToRunWith(t *testing.T) {
	type env = map[string]string
	listed := [][3]string{{"bash", "*", "ask"}, {"bash", "npm *", "allow"}, {"bash", "CI=1 npm *", "allow"}}
	denied := [][3]string{{"bash", "touch *", "deny"}, {"external_directory", "/etc/*", "deny"}}
	for _, c := range []struct {
		rules   [][3]string
		command Command
		want    hostabi.Verdict
	}{
		{listed, Command{Line: "npm ci && npm test", Env: env{"CI": "1"}}, hostabi.Allow},
		{listed, Command{Line: "npm test", Env: env{"PATH": "/tmp"}}, hostabi.AskUser},
		{listed, Command{Line: "npm test", Env: env{"CI": "1 npm x", "Z": "z"}}, hostabi.AskUser},
		{listed, Command{Line: "# nothing", Env: env{"A": "1"}}, hostabi.AskUser},
		{listed, Command{Line: shell.Quote([]string{"npm", "test", "--grep=a", "a b; ls"})}, hostabi.Allow},
		{listed, Command{Line: shell.Quote([]string{"npm test"})}, hostabi.AskUser},
		{listed, Command{Line: shell.Quote([]string{"CI=1", "npm", "test"})}, hostabi.AskUser},
		{denied, Command{Line: "touch f", Env: env{"A": "1"}}, hostabi.Deny},
		{denied, Command{Line: "true", Env: env{"A": "touch f"}}, hostabi.Allow},
		{denied, Command{Line: "true", Env: env{"BASH_ENV": "$(touch f)"}}, hostabi.AskUser},
		{denied, Command{Line: "true", Env: env{"PS4": "$(touch f)"}}, hostabi.AskUser},
		{denied, Command{Line: "env bash -s", Stdin: "true\ntouch f"}, hostabi.Deny},
		{denied, Command{Line: "cat", Stdin: "touch f"}, hostabi.Allow},
		{denied, Command{Line: "sh", Stdin: strings.Repeat("true\n", 30_000) + "touch f"}, hostabi.AskUser},
		{denied, Command{Line: "ls", Dir: "/etc"}, hostabi.Deny},
		{denied, Command{Line: "rm ../etc/a", Dir: "/p/sub"}, hostabi.Allow},
		{denied, Command{Line: "rm ../../etc/a", Dir: "/p/sub"}, hostabi.Deny},
	} {
		if got := verdictOf(session(v1, c.rules...).ToRunWith(c.command)); got != c.want {
			t.Errorf("%.40q with %v in %q is %s, want %s", c.command.Line, c.command.Env, c.command.Dir, got, c.want)
		}
	}
}

func FuzzToRun(f *testing.F) {
	f.Add("A=1 sh -c \"echo `a \\`b\\``\" <<E >f\n$(x)\nE")
	f.Fuzz(func(t *testing.T, line string) {
		if _, err := session(v1, [3]string{"bash", "touch *", "deny"}).ToRun("touch f\n" + line); err == nil {
			t.Errorf("%q hides the command before it", line)
		}
		_, _ = session(v1).ToRun(line) // it must not panic
	})
}
