package parity

import (
	"cmp"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-weft/weft/hostabi"
)

// hostCommands act as the machine, opencode and its user.
var hostCommands = map[string]command{
	// host KEY=VALUE...: configure opencode. An upper-case key is a variable for its next start.
	"host": func(s *scenario, _ bool, args []string) {
		for _, arg := range args {
			key, value, _ := strings.Cut(arg, "=")
			s.configure(key, value)
		}
	},
	// options KEY=VALUE...: the plugin options from its next start on.
	"options": func(s *scenario, _ bool, args []string) { s.open.Options = s.encode(s.input(args)) },
	// rule ACTION RESOURCE VERDICT: add a permission rule to the session.
	"rule": func(s *scenario, _ bool, args []string) {
		session := s.opencode().Session(s.session)
		session.Rules = append(session.Rules, hostabi.Rule{Action: args[0], Resource: args[1], Effect: hostabi.Verdict(args[2])})
	},
	// repo: make the project a git repository, with its files committed.
	"repo": func(s *scenario, _ bool, _ []string) {
		s.Check(s.Exec("sh", "-c", "cd project && git init -q -b main && git add . && git -c user.name=u -c user.email=u@example.com commit -q --allow-empty -m first"))
	},
	// write FILE PART...: write the parts, each a Go string without its quotes, and repeated if it starts with COUNT*.
	"write": func(s *scenario, _ bool, args []string) {
		var content strings.Builder
		for _, part := range args[1:] {
			prefix, rest, _ := strings.Cut(part, "*")
			count, err := strconv.Atoi(prefix)
			if err != nil || rest == "" {
				count, rest = 1, part
			}
			text, err := strconv.Unquote(`"` + strings.ReplaceAll(rest, `"`, `\"`) + `"`)
			s.Check(err)
			content.WriteString(strings.Repeat(text, count))
		}
		s.write(s.MkAbs(args[0]), content.String())
	},
	// sleep DURATION: let virtual time pass.
	"sleep": func(s *scenario, _ bool, args []string) {
		duration, err := time.ParseDuration(args[0])
		s.Check(err)
		s.world.Sleep(duration)
	},
	// shuffle SEED: from now on, opencode picks at random wherever an order is open.
	"shuffle": func(s *scenario, _ bool, args []string) {
		s.world.Random = rand.New(rand.NewPCG(uint64(s.number(args[0])), 0))
	},
	// suspend DURATION: the machine sleeps.
	"suspend": func(s *scenario, _ bool, args []string) {
		duration, err := time.ParseDuration(args[0])
		s.Check(err)
		s.world.Suspend(duration)
	},
	// delete SESSION [quietly]: the user deletes a session; quietly, in another process.
	"delete": func(s *scenario, _ bool, args []string) {
		if s.world.Deleted[args[0]] = true; len(args) == 1 {
			s.opencode().Request(hostabi.Request{Session: args[0], Deleted: &hostabi.Deleted{}})
		}
	},
	// start: start opencode, and leave any earlier process running.
	"start": func(s *scenario, _ bool, _ []string) {
		s.location = nil
		s.opencode()
	},
	// open: load another plugin instance into the same process, and leave the earlier one.
	"open": func(s *scenario, _ bool, _ []string) { s.location = s.opencode().Process.Open(s.open) },
	// crash: kill opencode.
	"crash": func(s *scenario, _ bool, _ []string) {
		s.opencode().Process.Kill()
		s.location = nil
	},
	// quit: shut opencode down in good order.
	"quit": func(s *scenario, neg bool, _ []string) {
		s.answered(neg, s.opencode().Request(hostabi.Request{Close: &hostabi.Close{Exiting: true}}))
		s.location.Process.Kill()
		s.location = nil
	},
	// reload: close the plugin instance, with no hand-over, and load another into the same process.
	"reload": func(s *scenario, neg bool, _ []string) {
		s.answered(neg, s.opencode().Request(hostabi.Request{Close: &hostabi.Close{}}))
		s.location = s.location.Process.Open(s.open)
	},
	// leave [rebuild]: opencode takes the plugin instance away to reload it; with rebuild, the whole location.
	"leave": func(s *scenario, _ bool, args []string) { s.opencode().Leave(len(args) > 0) },
	// replace [none]: opencode loads the instance that follows the one that has left, or none.
	"replace": func(s *scenario, neg bool, args []string) {
		old := s.opencode()
		if len(args) == 0 {
			s.location = old.Process.Open(s.open)
		}
		s.answered(neg, old.Request(hostabi.Request{Close: &hostabi.Close{Removed: true}}))
	},
	// dispose: dispose of the plugin instance, which later commands still reach.
	"dispose": func(s *scenario, neg bool, _ []string) {
		s.answered(neg, s.opencode().Request(hostabi.Request{Close: &hostabi.Close{}}))
	},
	// sandboxes COUNT: check how many are open.
	"sandboxes": func(s *scenario, _ bool, args []string) {
		s.same(strconv.Itoa(s.opencode().Process.Sandboxes()), args[0])
	},
	// surface: print what the session's next model request is offered.
	"surface": func(s *scenario, _ bool, _ []string) {
		s.opencode().Request(hostabi.Request{Session: s.session, Step: &hostabi.Step{}})
		s.world.Settle()
		for _, tool := range s.location.Surface.Tools {
			s.printf("tool %s: %s\nschema of %[1]s: %[3]s\n", tool.Name, oneLine(tool.Description), oneLine(tool.Schema))
		}
		for _, command := range s.location.Surface.Commands {
			s.printf("command %s: %s\n", command.Name, oneLine(command.Description))
		}
		for _, skill := range s.location.Surface.Skills {
			s.printf("skill %s: %s\n", skill.Name, oneLine(skill.Content))
		}
	},
	// prompted: print the permission prompts on the user's screen.
	"prompted": func(s *scenario, neg bool, _ []string) {
		for _, prompt := range s.world.Prompts {
			s.printf("%s: %s %s: %s\n", prompt.Session, prompt.Action, strings.Join(prompt.Resources, " "), prompt.Detail)
		}
		s.expect(neg, len(s.world.Prompts) > 0, "the user sees no prompt")
	},
	// approve, reject: answer the oldest prompt.
	"approve": func(s *scenario, _ bool, _ []string) { s.decide(true) },
	"reject":  func(s *scenario, _ bool, _ []string) { s.decide(false) },
	// forms: print the questions that opencode's own form shows.
	"forms": func(s *scenario, neg bool, _ []string) {
		for _, form := range s.world.Forms {
			s.printf("%s: %s %q\n", form.Header, form.Question, form.Options)
		}
		s.expect(neg, len(s.world.Forms) > 0, "the user sees no form")
	},
	// fill TEXT: answer the oldest form, or with no text dismiss it.
	"fill": func(s *scenario, _ bool, args []string) {
		s.needV2("form")
		s.world.Forms[0].Answer(strings.Join(args, " "))
	},
	// shown: print and forget what was put before the user without a turn.
	"shown": func(s *scenario, neg bool, _ []string) {
		for _, show := range s.world.Shown {
			s.printf("%s\n", show.Text)
		}
		s.expect(neg, len(s.world.Shown) > 0, "nothing was shown")
		s.world.Shown = nil
	},
	// events: print the RPC events since the last time.
	"events": func(s *scenario, _ bool, _ []string) {
		s.needV2("plugin RPC")
		for _, event := range s.world.Published[s.published:] {
			s.printf("%s %s\n", event.Event, strings.TrimSpace(event.Data))
		}
		s.published = len(s.world.Published)
	},
	// weft ARG...: run the weft command in the work folder.
	"weft": func(s *scenario, neg bool, args []string) {
		boot := s.boot
		boot.Terminal = &hostabi.Terminal{Args: args, Directory: s.MkAbs("."), Version: "0.0.0"}
		p := s.world.Boot(boot)
		if s.world.Sleep(time.Second); p.Exit == nil {
			s.Fatalf("weft did not exit")
		}
		s.printf("%s%s", &p.Stdout, &p.Stderr)
		s.Setenv("CODE", strconv.Itoa(p.Exit.Code))
		s.Setenv("RUN", cmp.Or(runID.FindString(p.Stdout.String()), s.Getenv("RUN")))
		s.expect(neg, p.Exit.Code == 0, "exit code %d", p.Exit.Code)
	},
	// equal A B: compare two words.
	"equal": func(s *scenario, neg bool, args []string) {
		s.expect(neg, args[0] == args[1], "%s is not %s", args[0], args[1])
	},
}

func (s *scenario) configure(key, value string) {
	switch key {
	case "version":
		s.open.HostVersion = value
		s.host().nameTools(s.Setenv)
	case "oneshot":
		s.open.OneShot = value == "true"
	case "project":
		s.open.Project, s.open.Directory = s.MkAbs(value), s.MkAbs(value)
	case "directory":
		s.open.Directory = s.MkAbs(value)
	case "cpus":
		s.boot.CPUs = s.number(value)
	case "pid":
		s.boot.PID = s.number(value)
	case "session":
		s.session = value
	case "agent":
		s.opencode().Session(s.session).Agent = value
	case "slow": // a model's response begins only when the scenario says so
		s.slow = value == "true"
	case "busy":
		s.opencode().Process.Busy = value == "true"
	case "full":
		s.full = value
	default:
		if key != strings.ToUpper(key) {
			s.Fatalf("host has no setting %q", key)
		}
		if s.boot.Env[key] = value; value == "" {
			delete(s.boot.Env, key)
		}
	}
}

func (s *scenario) decide(allow bool) {
	if len(s.world.Prompts) == 0 {
		s.Fatalf("the user sees no prompt")
	}
	s.world.Prompts[0].Decide(allow)
}

func (s *scenario) number(text string) int {
	n, err := strconv.Atoi(text)
	s.Check(err)
	return n
}

func (s *scenario) write(file, content string) {
	s.Check(os.MkdirAll(filepath.Dir(file), 0o777))
	s.Check(os.WriteFile(file, []byte(content), 0o666))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
