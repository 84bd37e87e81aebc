// Package parity tests each row of the specification. docs/testing.md explains the scenario files.
package parity

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

var native = flag.Bool("native", false, "run the scenarios on the native code in place of the wasm, and skip those that need the meter")

// scenario is the state of one file's run.
type scenario struct {
	*testscript.TestScript
	world    *harness.World
	location *harness.Location // nil until a command needs opencode, and after a crash
	boot     hostabi.Boot
	open     hostabi.Open
	session  string
	environ  []string

	slow, auto bool
	refused    *regexp.Regexp
	refusal    hostabi.Fault
	full       string // writes to files with this in their path fail
	pending    *harness.Call
	read, paid int // how many notifications and children have been looked at
	published  int
}

type command func(s *scenario, neg bool, args []string)

type scenarioKey struct{}

func TestScenarios(t *testing.T) {
	var code harness.Code = harness.Native{}
	if !*native {
		wasm, err := harness.LoadWasm()
		if err != nil {
			t.Fatal(err)
		}
		code = wasm
	}
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for _, group := range []map[string]command{hostCommands, parentCommands, childCommands} {
		for name, run := range group {
			commands[name] = func(ts *testscript.TestScript, neg bool, args []string) {
				s := ts.Value(scenarioKey{}).(*scenario)
				s.TestScript = ts
				s.printf("") // so that stdout is this command's alone
				defer s.explainPanic(name)
				run(s, neg, args)
				s.world.Settle()
			}
		}
	}
	for _, h := range hosts {
		testscript.RunT(hostT{t, h.name}, testscript.Params{
			Dir: ".", Cmds: commands, Condition: h.condition,
			Setup: func(env *testscript.Env) error { return setUp(env, code, h) },
		})
	}
}

func setUp(env *testscript.Env, code harness.Code, h host) error {
	home, project := env.WorkDir+"/home", env.WorkDir+"/project"
	s := &scenario{
		boot: hostabi.Boot{Home: home, Env: map[string]string{}}, session: "ses_main",
		open: hostabi.Open{Directory: project, Project: project, HostVersion: h.version},
	}
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		return err
	}
	for name, value := range map[string]string{
		"EXAMPLES": examples, "HOME": home, "DATA": home + "/.local/share/opencode-weft", "GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": env.WorkDir,
	} {
		env.Setenv(name, value)
	}
	h.nameTools(env.Setenv)
	s.environ = env.Vars
	s.world = harness.NewWorld(code, s.file, func(format string, args ...any) { s.Fatalf(format, args...) })
	s.world.Exec = s.exec
	s.world.Model = func(c *harness.Child) {
		if s.refused != nil && s.refused.MatchString(c.Label()) {
			c.Fail(s.refusal)
		} else if s.auto {
			c.Reply(c.Label() + " done")
		} else if !s.slow {
			c.Begin()
		}
	}
	env.Values[scenarioKey{}] = s
	env.Defer(s.world.Close)
	if err := os.MkdirAll(home, 0o777); err != nil {
		return err
	}
	return os.MkdirAll(project, 0o777)
}

func (s *scenario) file(op hostabi.FileOp) hostabi.FileResult {
	if len(op.Data) > 0 && s.full != "" && strings.Contains(op.Path, s.full) {
		return machine.Failure(op, syscall.ENOSPC)
	}
	return machine.File(op)
}

// exec takes the shell command "hang" to run until its time limit.
func (s *scenario) exec(request hostabi.Exec) (hostabi.ExecResult, error) {
	if request.Argv[len(request.Argv)-1] == "hang" && request.TimeoutMs > 0 {
		return hostabi.ExecResult{Code: -1, TimedOut: true}, nil
	}
	return machine.Exec(request, s.environ)
}

// explainPanic fails one scenario, and not all of them, for a command that lacks an argument.
func (s *scenario) explainPanic(name string) {
	cause := recover()
	if err, ok := cause.(runtime.Error); ok {
		s.Fatalf("%s may lack an argument: %v\n%s", name, err, debug.Stack())
	} else if cause != nil {
		panic(cause)
	}
}

// opencode gives the running plugin instance, and starts one if there is none.
func (s *scenario) opencode() *harness.Location {
	if s.location == nil {
		s.location = s.world.Boot(s.boot).Open(s.open)
		s.world.Settle()
	}
	s.adoptRules()
	return s.location
}

// adoptRules ends the rules of each of the session's agents with those of the surface, as the adapter for v1 does.
func (s *scenario) adoptRules() {
	agents := s.location.Session(s.session).Agents
	for i := range agents {
		for _, rule := range s.location.Surface.Rules {
			if !slices.Contains(agents[i].Rules, rule) {
				agents[i].Rules = append(agents[i].Rules, rule)
			}
		}
	}
}

func (s *scenario) printf(format string, args ...any) { fmt.Fprintf(s.Stdout(), format, args...) }

// expect fails unless a command went as its "!" says.
func (s *scenario) expect(neg, ok bool, format string, args ...any) {
	if ok && neg {
		s.Fatalf("unexpected success")
	} else if !ok && !neg {
		s.Fatalf(format, args...)
	}
}

func (s *scenario) same(got, want string) {
	if got != want {
		s.Fatalf("got  %.2000s\nwant %.2000s", got, want)
	}
}

// text gives an argument, or for @name that file's content.
func (s *scenario) text(arg string) string {
	if name, ok := strings.CutPrefix(arg, "@"); ok && filepath.Ext(name) != "" {
		return s.ReadFile(name)
	}
	return arg
}
